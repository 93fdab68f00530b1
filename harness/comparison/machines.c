#include "comparison/machines.h"

#include "base/escape.h"
#include "input/json_fields.h"

#include <string.h>

/* Enters the leaves of @value in @table, which maps a dotted key to one value for each set. */
static void tabulate(json_t *table, size_t set, size_t count, const char *prefix, json_t *value)
{
	json_t *values = json_object_get(table, prefix);
	const char *key;
	json_t *inner;

	json_object_foreach(value, key, inner) {
		AUTOFREE char *dotted = xasprintf("%s%s%s", prefix, *prefix ? "." : "", key);

		tabulate(table, set, count, dotted, inner);
	}
	if (!value || json_is_object(value))
		return;
	if (!values) {
		values = json_array();
		while (json_array_size(values) < count)
			json_array_append_new(values, json_null());
		json_object_set_new(table, prefix, values);
	}
	json_array_set(values, set, value);
}

static void tabulate_set(json_t *table, const struct comparison *comparison, size_t set)
{
	json_t *document = comparison->sets[set]->document;
	const json_t *profiler;
	size_t i;

	tabulate(table, set, comparison->count, "", json_object_get(document, "machine"));
	tabulate(table, set, comparison->count, "linesman", json_object_get(document, "linesman"));
	json_array_foreach(json_object_get(document, "profilers"), i, profiler) {
		AUTOFREE char *key = xasprintf("profilers.%s", string_at(profiler, "name"));

		tabulate(table, set, comparison->count, key, json_object_get(profiler, "version"));
	}
}

json_t *machine_differences(const struct comparison *comparison)
{
	json_auto_t *table = json_object();
	json_t *differences = json_array();
	const char *key;
	json_t *values;

	for (size_t i = 0; i < comparison->count; i++)
		tabulate_set(table, comparison, i);
	json_object_foreach(table, key, values) {
		bool differ = false;

		for (size_t i = 1; i < comparison->count; i++)
			differ |= !json_equal(json_array_get(values, 0), json_array_get(values, i));
		if (differ)
			json_array_append_new(differences,
					      json_pack("{ss sO}", "key", key, "values", values));
	}
	return differences;
}

/* How many different texts the sets have under @key, in the object @within or at the top. */
static size_t count_distinct(const struct comparison *comparison, const char *within,
			     const char *key)
{
	json_auto_t *seen = json_object();

	for (size_t i = 0; i < comparison->count; i++) {
		const json_t *document = comparison->sets[i]->document;
		const char *text =
			string_at(within ? json_object_get(document, within) : document, key);

		if (*text)
			json_object_set_new(seen, text, json_true());
	}
	return json_object_size(seen);
}

bool looks_like_fleet(const struct comparison *comparison)
{
	/* CI runners get a new host name for each job, so a new release each time says more. */
	return count_distinct(comparison, "machine", "hostname") != 1 &&
	       count_distinct(comparison, "machine", "kernel") < comparison->count &&
	       count_distinct(comparison, NULL, "linesman") < comparison->count;
}

json_t *describe_inputs(const struct comparison *comparison)
{
	json_t *inputs = json_array();

	for (size_t i = 0; i < comparison->count; i++) {
		const json_t *document = comparison->sets[i]->document;
		const json_t *machine = json_object_get(document, "machine");

		json_array_append_new(inputs, json_pack("{so ss ss ss ss sb}", "label",
							json_text(comparison->sets[i]->label),
							"hostname", string_at(machine, "hostname"),
							"kernel", string_at(machine, "kernel"),
							"started", string_at(document, "started"),
							"origin", string_at(document, "origin"),
							"complete", comparison->sets[i]->complete));
	}
	return inputs;
}
