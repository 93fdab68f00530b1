#include "check/results/requirement.h"

#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/tally.h"
#include "input/json_fields.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"
#define COMPARISON "<>=!"

/* Adds the capabilities that a valid @need asks for to the keys of @names; `not` stays in front. */
static void add_names(json_t *names, const char *need)
{
	AUTOFREE char *copy = xstrdup(need);
	bool negated = false;

	for (char *rest = copy; rest;) {
		char *word = strsep(&rest, BLANKS);
		AUTOFREE char *name = NULL;

		/* An event's terms hold = signs. */
		if (!strchr(word, ':'))
			word[strcspn(word, COMPARISON)] = '\0';
		if (!isalpha((unsigned char)word[0]) || strcmp(word, "or") == 0)
			continue;
		name = xasprintf("%s%s", negated ? "not " : "", word);
		negated = strcmp(word, "not") == 0;
		if (!negated)
			json_object_set_new_nocheck(names, name, json_true());
	}
}

/* The capabilities on which @entry rests, as keys. */
static json_t *capabilities_of(const json_t *entry)
{
	json_t *names = json_object(), *value;
	size_t index;

	json_array_foreach(json_object_get(entry, "needs"), index, value) {
		const char *need = json_string_value(value) ?: "";

		/* `not arch:aarch64 or hitm` holds on most machines without HITM. */
		if (!strstr(need, "not ") || !strstr(need, " or "))
			add_names(names, need);
		/* Checks name their tracepoints one by one, and `doctor` only the facility. */
		if (starts_with(need, "tracepoint:"))
			add_names(names, "tracepoints");
	}
	/* A check that only looks at the machine may need perf events, but does not verify them. */
	json_object_del(names, "perf-events");
	if (entry_uses_perf_events(entry))
		add_names(names, "perf-events");
	return names;
}

static bool rests_on(const json_t *entry, json_t *required)
{
	json_auto_t *needed = capabilities_of(entry);
	const char *name;
	json_t *value;

	json_object_foreach(required, name, value) {
		if (json_object_get(needed, name))
			return true;
	}
	return false;
}

char *requirement_problem(const json_t *requirement, const json_t *results)
{
	const char *need = string_at(requirement, "need");
	json_auto_t *required = json_object();
	struct status_tally own = { 0 };
	json_t *entry;
	size_t index;

	if (!json_is_true(json_object_get(requirement, "met")))
		return xasprintf("%s is required and missing: %s", need,
				 string_at(requirement, "reason"));
	if (json_array_size(json_object_get(results, "pending")))
		return xasprintf("%s is required, and not all checks have run", need);
	add_names(required, need);
	json_array_foreach(json_object_get(results, "checks"), index, entry) {
		if (rests_on(entry, required))
			tally_add(&own, entry);
	}
	if (own.statuses[STATUS_INCONCLUSIVE])
		return xasprintf("%s is required, and %zu of its checks did not reach a verdict",
				 need, own.statuses[STATUS_INCONCLUSIVE]);
	if (own.statuses[STATUS_PASS] || own.statuses[STATUS_FAIL])
		return NULL;
	if (own.checks)
		return xasprintf("%s is required, and no check of it reached a verdict", need);
	return xasprintf("%s is required, and no check that ran needs it", need);
}

json_t *requirement_as_entry(const json_t *requirement)
{
	json_t *entry = entry_new("require", string_at(requirement, "need"), "kernel");
	const char *problem = string_at(requirement, "problem");

	if (problem[0])
		entry_set_status(entry, STATUS_ERROR, "%s", problem);
	else
		entry_pass(entry);
	return entry;
}
