/* The machines in words: what differs between them, and which of a fleet are odd and why. */
#include "comparison/view_parts.h"

#include "comparison/machines.h"
#include "input/json_fields.h"

#define REASONS_SHOWN 3

static json_t *first_and_more(const json_t *document, const json_t *inputs)
{
	const char *first = input_label(document, json_integer_value(json_array_get(inputs, 0)));
	size_t more = json_array_size(inputs) - 1;

	return more ? json_sprintf("%s and %zu more", first, more) : json_string(first);
}

json_t *machines_view(const json_t *document)
{
	json_t *view = json_array(), *group;
	const json_t *difference;
	size_t i, j;

	json_array_foreach(json_object_get(document, "machine_differences"), i, difference) {
		const char *key = string_at(difference, "key");
		json_auto_t *groups = group_by_value(difference);

		json_array_foreach(groups, j, group)
			json_object_set_new(
				group, "who",
				first_and_more(document, json_object_get(group, "inputs")));
		if (!string_is(document, "mode", "fleet") || strcmp(key, "hostname") != 0)
			json_array_append_new(view,
					      json_pack("{ss sO}", "key", key, "groups", groups));
	}
	return view;
}

static json_t *reason_of(const json_t *row)
{
	const char *unit = string_at(row, "unit");
	const char *why = *string_at(row, "reason") ? "reason" : "note";
	json_auto_t *own = figure_text(number_at(row, "to"), unit);
	json_auto_t *usual = figure_text(number_at(row, "from"), unit);

	if (row_is_of_fact(row))
		return json_string(string_at(row, "note"));
	if (json_object_get(row, "metric"))
		return json_sprintf("%s %s is %s, against a median of %s", string_at(row, "name"),
				    string_at(row, "metric"), json_string_value(own),
				    json_string_value(usual));
	return json_sprintf("%s: %s%s%s", string_at(row, "name"), string_at(row, "to"),
			    *string_at(row, why) ? "; " : "", string_at(row, why));
}

static void add_reason(json_t *machine, const json_t *row, const char *tone)
{
	json_t *reasons = json_object_get(machine, "reasons");

	if (string_is(machine, "tone", "pass"))
		json_object_set_new(machine, "tone", json_string(tone));
	if (json_array_size(reasons) < REASONS_SHOWN)
		json_array_append_new(reasons, reason_of(row));
	else
		json_object_set_new(
			machine, "more",
			json_integer(json_integer_value(json_object_get(machine, "more")) + 1));
}

/* NULL for a row that makes no machine odd. */
static const char *tone_of(const json_t *row)
{
	if (string_is(row, "verdict", "regression"))
		return "fail";
	if (row_is_unverified(row))
		return "warn";
	return row_is_of_fact(row) ? "neutral" : NULL;
}

json_t *fleet_view(const json_t *document, const json_t *rows)
{
	static const char *const tones[] = { "fail", "warn", "neutral" };
	json_t *all = json_array(), *odd = json_array(), *item;
	size_t i;

	json_array_foreach(json_object_get(document, "inputs"), i, item)
		json_array_append_new(all, json_pack("{sO sO ss s[] sn}", "name",
						     json_object_get(item, "name"), "label",
						     json_object_get(item, "label"), "tone", "pass",
						     "reasons", "more"));
	for (size_t rank = 0; rank < ARRAY_SIZE(tones); rank++) {
		json_array_foreach(rows, i, item)
			if (strcmp(tone_of(item) ?: "", tones[rank]) == 0)
				add_reason(json_array_get(all, number_at(item, "input")), item,
					   tones[rank]);
		json_array_foreach(all, i, item)
			if (string_is(item, "tone", tones[rank]))
				json_array_append(odd, item);
	}
	return json_pack("{so so}", "all", all, "odd", odd);
}
