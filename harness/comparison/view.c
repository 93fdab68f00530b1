#include "comparison/view.h"

#include "comparison/view_parts.h"
#include "input/json_fields.h"
#include "output/file.h"
#include "output/quantity.h"
#include "output/template.h"

static json_t *odd_machines(const json_t *document, const json_t *rows)
{
	json_auto_t *labels = json_object();
	const char *first = NULL;
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		const char *label = input_label(document, number_at(row, "input"));

		if (!string_is(row, "verdict", "regression"))
			continue;
		first = first ?: label;
		json_object_set_new(labels, label, json_true());
	}
	if (json_object_size(labels) > 1)
		return json_sprintf("%zu machines are worse than the rest",
				    json_object_size(labels));
	return json_sprintf("The odd machine out is %s", first);
}

/* @doubts counts the comparisons that could not tell and might hide a regression. */
static json_t *headline(const json_t *document, const json_t *rows, size_t doubts)
{
	const json_t *summary = json_object_get(document, "summary");
	size_t regressions = number_at(summary, "regression");
	size_t unverified = number_at(summary, "unverified");
	bool fleet = string_is(document, "mode", "fleet");

	if (string_is(document, "verdict", "nothing-compared"))
		return json_string("Nothing was measured on both sides, so nothing was compared");
	if (regressions && fleet)
		return odd_machines(document, rows);
	if (regressions)
		return json_sprintf("%zu regression%s", regressions, plural(regressions));
	if (unverified)
		return json_sprintf(
			"No regression found, but %zu check%s that passed reached no verdict",
			unverified, plural(unverified));
	if (doubts)
		return json_sprintf("No regression found; %zu comparison%s could not rule one out",
				    doubts, plural(doubts));
	return json_string(fleet ? "No machine is worse than the rest" : "No regression");
}

static json_t *describe_scope(const json_t *document)
{
	size_t count = json_array_size(json_object_get(document, "inputs"));
	const char *first = input_label(document, 0);
	const char *last = input_label(document, count - 1);

	if (string_is(document, "mode", "fleet"))
		return json_sprintf("Each of %zu machines against the majority", count);
	if (string_is(document, "mode", "trend"))
		return json_sprintf("The trend over %zu runs, from %s to %s", count, first, last);
	return json_sprintf("%s against %s", count == 2 ? last : "Each profiler", first);
}

static json_t *describe_rule(const json_t *document)
{
	return json_sprintf(
		"A change counts if it is above %g%% and its interval excludes zero; "
		"the intervals of all that can regress hold together with %g%% confidence",
		number_at(document, "threshold") * 100, number_at(document, "confidence") * 100);
}

static json_t *list_warnings(const json_t *document)
{
	json_t *warnings = json_array();
	const json_t *input;
	size_t i;

	json_array_foreach(json_object_get(document, "inputs"), i, input) {
		if (json_is_false(json_object_get(input, "complete")))
			json_array_append_new(warnings,
					      json_sprintf("%s is from a run that did not finish.",
							   string_at(input, "label")));
		if (*string_at(input, "origin") && !string_is(input, "origin", "live"))
			json_array_append_new(
				warnings,
				json_sprintf("%s is not a live measurement: its origin is '%s'.",
					     string_at(input, "label"),
					     string_at(input, "origin")));
	}
	return warnings;
}

static json_t *numbered_inputs(const json_t *document)
{
	json_t *inputs = json_deep_copy(json_object_get(document, "inputs"));
	json_t *input;
	size_t i;

	json_array_foreach(inputs, i, input)
		json_object_set_new(input, "number", json_integer(i + 1));
	return inputs;
}

static const char *tone_of(const json_t *document, size_t doubts)
{
	if (string_is(document, "verdict", "regression"))
		return "fail";
	return string_is(document, "verdict", "no-regression") && !doubts ? "pass" : "warn";
}

json_t *comparison_view(const json_t *document)
{
	json_auto_t *rows = json_copy(json_object_get(document, "statuses"));
	json_t *view = json_copy((json_t *)document);
	json_t *tests;
	size_t doubts;

	json_array_extend(rows, json_object_get(document, "metrics"));
	tests = tests_view(document, rows);
	doubts = number_at(tests, "skipped");
	json_object_set_new(view, "title", json_string("compare"));
	json_object_set_new(view, "headline", headline(document, rows, doubts));
	json_object_set_new(view, "tone", json_string(tone_of(document, doubts)));
	json_object_set_new(view, "scope", describe_scope(document));
	json_object_set_new(view, "rule", describe_rule(document));
	json_object_set_new(view, "warnings", list_warnings(document));
	json_object_set_new(
		view, "groups",
		json_pack("[o o o o]", group_view(document, rows, CHANGE_REGRESSION, "Regressions"),
			  group_view(document, rows, CHANGE_INCONCLUSIVE, "Could not tell"),
			  group_view(document, rows, CHANGE_IMPROVEMENT, "Improvements"),
			  group_view(document, rows, CHANGE_NEUTRAL, "Other changes")));
	json_object_set_new(view, "unchanged",
			    group_view(document, rows, CHANGE_NONE, "Unchanged"));
	json_object_set_new(view, "tests", tests);
	json_object_set_new(view, "machines", machines_view(document));
	json_object_set_new(view, "inputs", numbered_inputs(document));
	json_object_set_new(view, "trends", trends_view(document));
	json_object_set_new(view, "band", threshold_band(number_at(document, "threshold")));
	return view;
}

int write_comparison(const char *folder, const json_t *document, struct lm_error *err)
{
	static const char *const pages[] = { "compare.junit.xml", "compare.md", "compare.html" };
	AUTOFREE char *json_path = xasprintf("%s/compare.json", folder);
	json_auto_t *view = comparison_view(document);
	int ret = make_folders(folder, err) ?: write_json_file(json_path, document, err);

	for (size_t i = 0; !ret && i < ARRAY_SIZE(pages); i++) {
		AUTOFREE char *path = xasprintf("%s/%s", folder, pages[i]);

		ret = template_write(path, pages[i], view, err);
	}
	return ret;
}
