/* What differs between the machines, by value, which stays short for a large fleet. */
#include "comparison/view_parts.h"

#include "input/json_fields.h"
#include "output/json_tables.h"

#include <string.h>

/* Free it with free(). */
static char *value_text(const json_t *value)
{
	if (json_is_null(value))
		return xstrdup("(absent)");
	if (json_is_string(value))
		return xstrdup(json_string_value(value));
	return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static json_t *first_and_more(const json_t *labels)
{
	const char *first = json_string_value(json_array_get(labels, 0));
	size_t more = json_array_size(labels) - 1;

	return more ? json_sprintf("%s and %zu more", first, more) : json_string(first);
}

/* Each distinct value, with the inputs that have it. */
static json_t *group_by_value(const json_t *document, const json_t *values)
{
	json_auto_t *by_text = json_object();
	json_t *groups = json_array();
	const json_t *value;
	const char *shown;
	json_t *labels;
	size_t i;

	json_array_foreach(values, i, value) {
		AUTOFREE char *text = value_text(value);

		json_array_append_new(table_find_or_add(by_text, text, json_array()),
				      json_string(input_label(document, i)));
	}
	json_object_foreach(by_text, shown, labels)
		json_array_append_new(groups, json_pack("{ss so}", "value", shown, "who",
							first_and_more(labels)));
	return groups;
}

json_t *machines_view(const json_t *document)
{
	json_t *view = json_array();
	const json_t *difference;
	size_t i;

	json_array_foreach(json_object_get(document, "machine_differences"), i, difference) {
		const char *key = string_at(difference, "key");
		const json_t *values = json_object_get(difference, "values");

		if (!string_is(document, "mode", "fleet") || strcmp(key, "hostname") != 0)
			json_array_append_new(view, json_pack("{ss so}", "key", key, "groups",
							      group_by_value(document, values)));
	}
	return view;
}
