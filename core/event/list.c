#include "event/list.h"

#include "base/array.h"
#include "base/error.h"
#include "event/modifiers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int lm_event_list_new(const struct lm_context *context, struct lm_event_list **list,
		      struct lm_error *err)
{
	*list = calloc(1, sizeof(**list));
	if (!*list)
		return LM_FAIL_MEMORY(err);
	(*list)->context = context;
	return 0;
}

static void lm_event_entry_free(struct lm_event_entry *entry)
{
	if (!entry)
		return;
	free(entry->name);
	free(entry->unit);
	lm_cpu_map_free(entry->cpus);
	free(entry);
}

DEFINE_AUTO(lm_event_entry);

void lm_event_list_truncate(struct lm_event_list *list, size_t count)
{
	while (list->count > count)
		lm_event_entry_free(list->entries[--list->count]);
}

void lm_event_list_free(struct lm_event_list *list)
{
	while (list) {
		struct lm_event_list *defined = list->defined;

		lm_event_list_truncate(list, 0);
		lm_pmu_list_free(list->pmus);
		free(list->entries);
		free(list);
		list = defined;
	}
}

struct lm_event_entry *lm_event_list_append(struct lm_event_list *list,
					    const struct lm_event *event)
{
	AUTO(lm_event_entry) *entry = calloc(1, sizeof(*entry));

	if (!entry ||
	    lm_array_reserve(&list->entries, &list->capacity, list->count + 1, sizeof(entry)))
		return NULL;
	lm_wide_attr_copy(entry->attr_words, event->attr);
	entry->name = strdup(event->name);
	entry->unit = strdup(event->unit ?: "");
	if (!entry->name || !entry->unit ||
	    (event->cpus && lm_cpu_map_copy(event->cpus, &entry->cpus, NULL)))
		return NULL;
	entry->event = *event;
	entry->event.name = entry->name;
	entry->event.attr = &entry->attr;
	entry->event.cpus = entry->cpus;
	entry->event.unit = entry->unit;
	entry->event.scale = event->scale != 0 ? event->scale : 1;
	entry->event.leader = list->count;
	entry->event.origin = list->count ? list->entries[list->count - 1]->event.origin + 1 : 0;
	return list->entries[list->count++] = TAKE(entry);
}

int lm_event_list_add(struct lm_event_list *list, const struct lm_event *event,
		      struct lm_error *err)
{
	if (!event->name || !event->attr)
		return LM_FAIL(err, -EINVAL, "an event needs a name and attributes");
	return lm_event_list_append(list, event) ? 0 : LM_FAIL_MEMORY(err);
}

int lm_event_list_define(struct lm_event_list *list, const struct lm_event *event,
			 struct lm_error *err)
{
	int ret = list->defined ? 0 : lm_event_list_new(list->context, &list->defined, err);

	return ret ?: lm_event_list_add(list->defined, event, err);
}

size_t lm_event_list_count(const struct lm_event_list *list)
{
	return list->count;
}

const struct lm_event *lm_event_list_at(const struct lm_event_list *list, size_t index)
{
	return index < list->count ? &list->entries[index]->event : NULL;
}

int lm_event_list_pmus(struct lm_event_list *list, struct lm_pmu_list **pmus, struct lm_error *err)
{
	int ret = list->pmus ? 0 : lm_pmu_list_load(list->context, &list->pmus, err);

	*pmus = list->pmus;
	return ret;
}

int lm_event_entry_rename(struct lm_event_entry *entry, const char *format, ...)
{
	va_list arguments;
	char *name;
	int length;

	va_start(arguments, format);
	length = vasprintf(&name, format, arguments);
	va_end(arguments);
	if (length < 0)
		return -ENOMEM;
	free(entry->name);
	entry->event.name = entry->name = name;
	return 0;
}

int lm_event_entry_add_to_name(struct lm_event_entry *entry, const char *modifiers)
{
	const char *slash = strrchr(entry->name, '/'), *colon = strrchr(entry->name, ':');
	bool joins = (slash && (!slash[1] || lm_is_modifiers(slash + 1))) ||
		     (colon && lm_is_modifiers(colon + 1));

	if (!*modifiers)
		return 0;
	return lm_event_entry_rename(entry, "%s%s%s", entry->name, joins ? "" : ":", modifiers);
}

int lm_event_entry_set_unit(struct lm_event_entry *entry, const char *unit, double scale)
{
	char *copy = strdup(unit);

	if (!copy)
		return -ENOMEM;
	free(entry->unit);
	entry->event.unit = entry->unit = copy;
	entry->event.scale = scale;
	return 0;
}
