/* The results.json of `check`. Only the keys that every release writes are required. */
#include "comparison/readers.h"
#include "input/json_fields.h"

#include <errno.h>
#include <string.h>

static enum direction direction_of(const json_t *information)
{
	const char *better = string_at(information, "better");

	if (strcmp(better, direction_name(LOWER_IS_BETTER)) == 0)
		return LOWER_IS_BETTER;
	return strcmp(better, direction_name(HIGHER_IS_BETTER)) == 0 ? HIGHER_IS_BETTER
								     : DIRECTION_NONE;
}

static void read_metrics(struct entry *entry, const json_t *check)
{
	const char *name;
	json_t *value;

	json_object_foreach(json_object_get(check, "metrics"), name, value) {
		const json_t *information =
			json_object_get(json_object_get(check, "metric_info"), name);
		const json_t *samples = json_object_get(json_object_get(check, "samples"), name);
		struct figure figure = {
			.name = name,
			.unit = string_at(information, "unit"),
			.direction = direction_of(information),
			.runs = runs_from_json(json_array_size(samples) > 1 ? samples : value),
		};

		entry_add(entry, figure);
	}
}

int read_check_results(struct result_set *set, struct lm_error *err)
{
	static const char *const statuses[] = { "pass",		"fail",	 "skip",
						"inconclusive", "error", NULL };
	const json_t *checks = json_object_get(set->document, "checks");
	const json_t *check;
	size_t i;

	if (!json_is_array(checks))
		return LM_FAIL(err, -EINVAL, "it has no list of \"checks\"");
	set->complete = !json_is_false(json_object_get(set->document, "complete"));
	json_array_foreach(checks, i, check) {
		AUTOFREE char *name =
			xasprintf("%s/%s", string_at(check, "suite"), string_at(check, "name"));
		struct entry *entry;

		if (!*string_at(check, "suite") || !*string_at(check, "name"))
			return LM_FAIL(err, -EINVAL, "checks[%zu] lacks a \"suite\" or a \"name\"",
				       i);
		if (result_set_add(set, name, check, statuses, &entry, err))
			return -EINVAL;
		/* A check that is known to fail is not excused for skipping or breaking. */
		entry->known = json_is_string(json_object_get(check, "known")) &&
			       string_is(check, "status", "fail");
		entry->seconds = number_at(check, "seconds");
		read_metrics(entry, check);
	}
	return 0;
}
