#include "comparison/view.h"

#include "comparison/view_parts.h"
#include "input/json_fields.h"
#include "output/file.h"
#include "output/quantity.h"
#include "output/template.h"

#include <sys/stat.h>

static const char *const pages[] = { "compare.junit.xml", "compare.md", "compare.html" };

static json_t *worse_machines(const json_t *fleet)
{
	const json_t *odd = json_object_get(fleet, "odd");
	size_t machines = json_array_size(json_object_get(fleet, "all"));
	size_t worse = 0;

	while (string_is(json_array_get(odd, worse), "tone", "fail"))
		worse++;
	if (worse == 1)
		return json_sprintf("The odd machine out is %s",
				    string_at(json_array_get(odd, 0), "label"));
	if (2 * worse >= machines)
		return json_sprintf("%zu of %zu machines are at fault", worse, machines);
	return json_sprintf("%zu machines are worse than the rest", worse);
}

static size_t count_unverified(const json_t *rows)
{
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(rows); i++)
		count += row_is_unverified(json_array_get(rows, i));
	return count;
}

static json_t *why_no_pass(const json_t *document)
{
	size_t checks = count_unverified(json_object_get(document, "statuses"));
	size_t figures = count_unverified(json_object_get(document, "metrics"));

	if (checks)
		return json_sprintf(
			"No regression found, but %zu check%s that passed reached no verdict",
			checks, plural(checks));
	if (figures)
		return json_sprintf("Not decided: %zu figure%s may have regressed", figures,
				    plural(figures));
	return json_string("Not decided: the files cannot show that nothing regressed");
}

/* @unclear counts the comparisons that could not tell, and do not keep the whole from passing. */
static json_t *headline(const json_t *document, const json_t *fleet, size_t unclear)
{
	size_t regressions = number_at(json_object_get(document, "summary"), "regression");
	size_t odd = json_array_size(json_object_get(fleet, "odd"));

	if (string_is(document, "verdict", "nothing-compared"))
		return json_string("Nothing was measured on both sides, so nothing was compared");
	if (regressions && fleet)
		return worse_machines(fleet);
	if (regressions)
		return json_sprintf("%zu regression%s", regressions, plural(regressions));
	if (string_is(document, "verdict", "inconclusive"))
		return why_no_pass(document);
	if (odd)
		return json_sprintf(
			"No machine was found worse than the rest, but %zu %s otherwise", odd,
			odd == 1 ? "is set up" : "are set up");
	if (unclear)
		return json_sprintf("No regression found; %zu comparison%s could not rule one out",
				    unclear, plural(unclear));
	return json_string(fleet ? "No machine is worse than the rest" : "No regression");
}

static json_t *describe_scope(const json_t *document)
{
	size_t count = json_array_size(json_object_get(document, "inputs"));
	const char *first = input_label(document, 0);
	const char *last = input_label(document, count - 1);
	const char *why = string_at(document, "mode_reason");
	AUTOFREE char *guess = *why ? xasprintf(" (read so since %s; see --as)", why) : xstrdup("");

	if (string_is(document, "mode", "fleet"))
		return json_sprintf("Each of %zu machines against the others%s", count, guess);
	if (string_is(document, "mode", "trend"))
		return json_sprintf("The trend over %zu runs, from %s to %s%s", count, first, last,
				    guess);
	return json_sprintf("%s against %s", count == 2 ? last : "Each profiler", first);
}

static json_t *describe_rule(const json_t *document)
{
	return json_sprintf(
		"A change counts if it is above %g%% and its interval excludes zero; "
		"the intervals of all that can regress hold together with %g%% confidence",
		number_at(document, "threshold") * 100, number_at(document, "confidence") * 100);
}

static void warn_of_origins(json_t *warnings, const json_t *document)
{
	const json_t *input, *first = NULL;
	size_t count = 0, i;

	json_array_foreach(json_object_get(document, "inputs"), i, input) {
		if (*string_at(input, "origin") && !string_is(input, "origin", "live")) {
			first = first ?: input;
			count++;
		}
	}
	if (count)
		json_array_append_new(
			warnings,
			json_sprintf("%s is not a live measurement: its origin is '%s'",
				     string_at(first, "label"), string_at(first, "origin")));
	if (count > 1)
		json_array_append_new(warnings,
				      json_sprintf("The same goes for %zu more", count - 1));
}

static json_t *list_warnings(const json_t *document)
{
	json_t *warnings = json_copy(json_object_get(document, "doubts"));

	json_array_extend(warnings, json_object_get(document, "warnings"));
	warn_of_origins(warnings, document);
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

static json_t *shown_inputs(const json_t *document, const json_t *inputs)
{
	json_t *shown = json_array();

	for (size_t i = number_at(document, "first_shown"); i < json_array_size(inputs); i++)
		json_array_append(shown, json_array_get(inputs, i));
	return shown;
}

static const char *tone_of(const json_t *document, size_t unclear)
{
	if (string_is(document, "verdict", "regression"))
		return "fail";
	return string_is(document, "verdict", "no-regression") && !unclear ? "pass" : "warn";
}

json_t *comparison_view(const json_t *document)
{
	json_auto_t *rows = sorted_rows(document);
	json_t *fleet = string_is(document, "mode", "fleet") ? fleet_view(document, rows) : NULL;
	json_t *view = json_copy((json_t *)document);
	json_t *tests = tests_view(document, rows);
	json_t *inputs = numbered_inputs(document);
	size_t unclear = number_at(tests, "skipped");

	json_object_set_new(view, "title", json_string("compare"));
	json_object_set_new(view, "headline", headline(document, fleet, unclear));
	json_object_set_new(view, "fleet", fleet ?: json_null());
	json_object_set_new(view, "tone", json_string(tone_of(document, unclear)));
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
	json_object_set_new(view, "inputs", inputs);
	json_object_set_new(view, "shown_inputs", shown_inputs(document, inputs));
	json_object_set_new(view, "trends", trends_view(document));
	json_object_set_new(view, "band", threshold_band(number_at(document, "threshold")));
	return view;
}

int write_comparison(const char *folder, const json_t *document, const json_t *view,
		     struct lm_error *err)
{
	AUTOFREE char *json_path = xasprintf("%s/compare.json", folder);
	int ret = write_json_file(json_path, document, err);

	for (size_t i = 0; !ret && i < ARRAY_SIZE(pages); i++) {
		AUTOFREE char *path = xasprintf("%s/%s", folder, pages[i]);

		ret = template_write(path, pages[i], view, err);
	}
	return ret;
}

static void remove_own_file(const char *folder, const char *name)
{
	AUTOFREE char *path = xasprintf("%s/%s", folder, name);
	struct lm_output_options options = result_file_options(path);
	struct stat status;

	if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
	    lm_output_check(path, &options, NULL) == 0)
		unlink(path);
}

void remove_baseline_comparison(const char *folder)
{
	AUTOFREE char *path = xasprintf("%s/compare.json", folder);
	struct stat status;
	json_auto_t *earlier = stat(path, &status) == 0 && S_ISREG(status.st_mode)
				       ? json_load_file(path, 0, NULL)
				       : NULL;

	if (!string_is(earlier, "mode", "baseline"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		remove_own_file(folder, pages[i]);
	remove_own_file(folder, "compare.json");
}
