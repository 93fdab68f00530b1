/* Splits a list into names and groups, and gives each PMU a group of its own. */
#include "base/error.h"
#include "event/modifiers.h"
#include "event/resolve.h"
#include "event/topdown.h"
#include "event/watchpoint.h"

#include <ctype.h>
#include <string.h>

#define LONGEST_NAME 1024

/* The length of the name at @text. Commas between slashes or quotes belong to it. */
static size_t name_length(const char *text)
{
	const char *length_slash = lm_watchpoint_length_slash(text);
	bool in_terms = false, quoted = false;
	const char *at;

	for (at = text; *at; at++) {
		if (in_terms && *at == '\'')
			quoted = !quoted;
		else if (quoted)
			continue;
		else if (*at == '/' && at != length_slash)
			in_terms = !in_terms;
		else if (!in_terms && strchr(",{}", *at))
			break;
	}
	return at - text;
}

static const char *skip_spaces(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* Copies the name at @text without the spaces around it, and steps over it. */
static int take_name(const char **text, char name[LONGEST_NAME + 1], struct lm_error *err)
{
	const char *start = skip_spaces(*text);
	size_t length = name_length(start);

	*text = start + length;
	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	if (length > LONGEST_NAME)
		return LM_FAIL(err, -EINVAL, "event '%.40s...' is longer than %d bytes", start,
			       LONGEST_NAME);
	memcpy(name, start, length);
	name[length] = '\0';
	return 0;
}

static int parse_event(struct lm_event_list *list, const char **text, size_t origin,
		       struct lm_error *err)
{
	char name[LONGEST_NAME + 1];
	size_t first = list->count;
	int ret = take_name(text, name, err);

	if (ret)
		return ret;
	if (!*name && **text == '{')
		return LM_FAIL(err, -EINVAL, "groups of events cannot be nested");
	if (!*name)
		return LM_FAIL(err, -EINVAL, "an event's name is missing %s%.40s%s",
			       **text ? "before '" : "at the end of the list", *text,
			       **text ? "'" : "");
	ret = lm_event_resolve(list, name, err);
	if (ret)
		lm_error_prefix(err, "event '%.200s'", name);
	for (size_t i = first; i < list->count; i++)
		list->entries[i]->event.origin = origin;
	return ret;
}

static void make_group(struct lm_event_list *list, size_t leader)
{
	for (size_t i = leader; i < list->count; i++) {
		struct lm_event_entry *entry = list->entries[i];

		entry->event.leader = leader;
		/* The kernel takes these two from the leader, and refuses them on a member. */
		if (i > leader)
			entry->attr.pinned = entry->attr.exclusive = 0;
	}
}

static int copy_group_for(struct lm_event_list *list, size_t first, size_t end,
			  const struct lm_pmu *pmu)
{
	size_t leader = list->count;

	for (size_t i = first; i < end; i++) {
		const struct lm_event_entry *member = list->entries[i];
		struct lm_event_entry *copy;

		if (member->pmu && member->pmu != pmu)
			continue;
		copy = lm_event_list_append(list, &member->event);
		if (!copy)
			return -ENOMEM;
		copy->per_core = member->per_core;
		copy->event.origin = member->event.origin;
	}
	make_group(list, leader);
	return 0;
}

/* Moves the events from @end on down to @first, in place of those that were there. */
static void replace_members(struct lm_event_list *list, size_t first, size_t end)
{
	size_t replaced = end - first, kept = list->count - end;

	for (size_t i = 0; i < kept; i++) {
		struct lm_event_entry *copy = list->entries[end + i];

		copy->event.leader -= replaced;
		list->entries[end + i] = list->entries[first + i];
		list->entries[first + i] = copy;
	}
	lm_event_list_truncate(list, first + kept);
}

static bool is_first_of_its_pmu(const struct lm_event_list *list, size_t first, size_t index)
{
	for (size_t i = first; i < index; i++)
		if (list->entries[i]->pmu == list->entries[index]->pmu)
			return false;
	return list->entries[index]->pmu;
}

/* A group cannot span hardware PMUs. Members that belong to none join each PMU's group. */
static int group_by_pmu(struct lm_event_list *list, size_t first, struct lm_error *err)
{
	size_t end = list->count, pmus = 0;

	for (size_t i = first; i < end; i++)
		pmus += is_first_of_its_pmu(list, first, i);
	if (pmus < 2) {
		make_group(list, first);
		return 0;
	}
	for (size_t i = first; i < end; i++)
		if (is_first_of_its_pmu(list, first, i) &&
		    copy_group_for(list, first, end, list->entries[i]->pmu))
			return LM_FAIL_MEMORY(err);
	replace_members(list, first, end);
	return 0;
}

/* From the opening brace to the end of the group's modifiers. */
static int parse_group(struct lm_event_list *list, const char **text, size_t *origin,
		       struct lm_error *err)
{
	const char *start = *text;
	char suffix[LONGEST_NAME + 1];
	size_t first = list->count;
	int ret;

	do {
		++*text;
		ret = parse_event(list, text, (*origin)++, err);
	} while (!ret && **text == ',');
	if (ret)
		return ret;
	if (**text != '}')
		return LM_FAIL(err, -EINVAL, "the group '%.200s' has no closing brace", start);
	++*text;
	ret = take_name(text, suffix, err);
	if (!ret && *suffix && *suffix != ':')
		return LM_FAIL(err, -EINVAL,
			       "'%.40s' follows a group; put a comma or a colon first", suffix);
	for (size_t i = first; !ret && *suffix && i < list->count; i++)
		ret = lm_modifiers_apply(list->entries[i], suffix + 1, err);
	return ret ?: group_by_pmu(list, first, err);
}

static size_t next_origin(const struct lm_event_list *list)
{
	size_t next = 0;

	for (size_t i = 0; i < list->count; i++)
		next = MAX(next, list->entries[i]->event.origin + 1);
	return next;
}

static int parse_list(struct lm_event_list *list, const char *text, struct lm_error *err)
{
	size_t origin = next_origin(list);

	for (;; text++) {
		int ret;

		text = skip_spaces(text);
		/* A group's name, as in "name{a,b}", is allowed and means nothing. */
		if (text[name_length(text)] == '{')
			text += strspn(text, "abcdefghijklmnopqrstuvwxyz_0123456789");
		if (*text == '{')
			ret = parse_group(list, &text, &origin, err);
		else
			ret = parse_event(list, &text, origin++, err);
		if (ret || !*text)
			return ret;
		if (*text != ',')
			return LM_FAIL(err, -EINVAL,
				       "a list of events has a stray brace at '%.40s'", text);
	}
}

int lm_event_list_parse(struct lm_event_list *list, const char *text, struct lm_error *err)
{
	size_t before = list->count;
	int ret = parse_list(list, text, err) ?: lm_topdown_regroup(list, before, err);

	if (ret)
		lm_event_list_truncate(list, before);
	return ret;
}
