#include "check/results/requirement.h"

#include "base/memory.h"
#include "check/results/entry.h"
#include "input/json_fields.h"

#include <ctype.h>
#include <string.h>

#define BLANKS " \t"
#define COMPARISON "<>=!"

/* Adds the capabilities that a valid @need names to the keys of @names. */
static void add_names(json_t *names, const char *need)
{
	AUTOFREE char *copy = xstrdup(need);

	for (char *rest = copy; rest;) {
		char *word = strsep(&rest, BLANKS);

		/* An event's terms hold = signs. */
		if (!strchr(word, ':'))
			word[strcspn(word, COMPARISON)] = '\0';
		if (isalpha((unsigned char)word[0]) && strcmp(word, "not") != 0 &&
		    strcmp(word, "or") != 0)
			json_object_set_new_nocheck(names, word, json_true());
	}
}

/* Whether a need of @entry names a capability among the keys of @required. */
static bool rests_on(const json_t *entry, const json_t *required)
{
	json_auto_t *needed = json_object();
	const char *name;
	json_t *value;
	size_t index;

	json_array_foreach(json_object_get(entry, "needs"), index, value)
		add_names(needed, json_string_value(value) ?: "");
	json_object_foreach(needed, name, value) {
		/* Checks name their tracepoints one by one, and `doctor` only the facility. */
		bool tracepoint = starts_with(name, "tracepoint:");

		if (json_object_get(required, name) ||
		    (tracepoint && json_object_get(required, "tracepoints")))
			return true;
	}
	return false;
}

char *requirement_problem(const json_t *requirement, const json_t *results)
{
	const char *need = string_at(requirement, "need");
	size_t counts[STATUS_COUNT] = { 0 }, index;
	json_auto_t *required = json_object();
	json_t *entry;

	if (!json_is_true(json_object_get(requirement, "met")))
		return xasprintf("%s is required and missing: %s", need,
				 string_at(requirement, "reason"));
	add_names(required, need);
	json_array_foreach(json_object_get(results, "checks"), index, entry)
		counts[entry_status(entry)] += rests_on(entry, required);
	if (counts[STATUS_INCONCLUSIVE])
		return xasprintf("%s is required, and %zu of its checks did not reach a verdict",
				 need, counts[STATUS_INCONCLUSIVE]);
	if (counts[STATUS_SKIP] && !counts[STATUS_PASS] && !counts[STATUS_FAIL] &&
	    !json_array_size(json_object_get(results, "pending")))
		return xasprintf("%s is required, and every check of it was skipped", need);
	return NULL;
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
