/* Each judged status and figure in words, with its place on a plot; in groups, and as tests. */
#include "comparison/view_parts.h"

#include "input/json_fields.h"
#include "output/quantity.h"

#include <math.h>
#include <string.h>

/* Rows past these are folded away: the larger for statuses and for what decides the outcome. */
#define BRIEF_ROWS 12
#define GRAVE_ROWS 200

json_t *figure_text(double value, const char *unit)
{
	/* The units that probes and bench state. Any other is only a word. */
	static const struct {
		const char *unit;
		const char *shown_as;
		double factor;
	} scaled[] = {
		{ "ns", "seconds", 1e-9 }, { "s", "seconds", 1 },   { "seconds", "seconds", 1 },
		{ "bytes", "bytes", 1 },   { "ratio", "ratio", 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(scaled); i++)
		if (strcmp(unit, scaled[i].unit) == 0)
			return json_string(
				format_quantity(value * scaled[i].factor, scaled[i].shown_as).text);
	return json_sprintf("%s%s%s", format_quantity(value, "number").text, *unit ? " " : "",
			    unit);
}

const char *input_label(const json_t *document, size_t index)
{
	return string_at(json_array_get(json_object_get(document, "inputs"), index),
			 string_is(document, "mode", "trend") ? "name" : "label");
}

/* Changes are drawn on a scale that is linear near zero and never runs out. */
static double position_of(double change, double threshold)
{
	return 0.5 + atan(change / fmax(4 * threshold, 0.04)) / M_PI;
}

json_t *threshold_band(double threshold)
{
	double edge = position_of(-threshold, threshold);

	return json_pack("{sf sf}", "left", edge, "width", 1 - 2 * edge);
}

static void describe_change(json_t *view, const json_t *row, double threshold)
{
	const json_t *change = json_object_get(row, "change");
	double value = number_at(change, "value");
	double low = number_at(change, "low");
	double high = number_at(change, "high");

	json_object_set_new(view, "from",
			    figure_text(number_at(row, "from"), string_at(row, "unit")));
	json_object_set_new(view, "to", figure_text(number_at(row, "to"), string_at(row, "unit")));
	if (isnan(value))
		return;
	json_object_set_new(view, "change", json_string(format_quantity(value, "change").text));
	json_object_set_new(view, "point", json_real(position_of(value, threshold)));
	if (isnan(low) || isnan(high) || low == high)
		return;
	json_object_set_new(
		view, "interval",
		json_sprintf("%s to %s", format_quantity(low, "change").text,
			     high > 100 ? "over 100x" : format_quantity(high, "change").text));
	json_object_set_new(view, "left", json_real(position_of(low, threshold)));
	json_object_set_new(view, "width",
			    json_real(position_of(high, threshold) - position_of(low, threshold)));
}

/* Which inputs the row is about, where that is not plain. */
static json_t *describe_place(const json_t *document, const json_t *row)
{
	if (string_is(document, "mode", "trend"))
		return json_sprintf("since %s",
				    input_label(document, number_at(row, "base_input")));
	if (string_is(document, "mode", "pair") ||
	    (string_is(document, "mode", "fleet") && string_is(row, "verdict", "unchanged")))
		return json_null();
	return json_sprintf("in %s", input_label(document, number_at(row, "input")));
}

static json_t *row_view(const json_t *document, const json_t *row)
{
	const char *note = string_at(row, "note");
	const char *reason = string_at(row, "reason");
	json_t *view = json_copy((json_t *)row);

	json_object_del(view, "change");
	json_object_set_new(view, "place", describe_place(document, row));
	json_object_set_new(view, "note",
			    json_sprintf("%s%s%s", note, *note && *reason ? ": " : "", reason));
	if (json_object_get(row, "metric"))
		describe_change(view, row, number_at(document, "threshold"));
	return view;
}

bool row_is_of_fact(const json_t *row)
{
	return !json_object_get(row, "metric") && !json_object_get(row, "reason");
}

/* Facts and statuses first, then figures that can regress, each by the size of its change. */
static double prominence(const json_t *row)
{
	double change = number_at(json_object_get(row, "change"), "value");

	if (!json_object_get(row, "metric"))
		return 8 + row_is_of_fact(row);
	return (row_is_unverified(row) ? 2 : 0) + (*string_at(row, "better") ? 2 : 0) +
	       atan(isnan(change) ? INFINITY : fabs(change));
}

static int by_prominence(const void *first, const void *second)
{
	const json_t *a = *(json_t *const *)first;
	const json_t *b = *(json_t *const *)second;

	return COMPARE(prominence(b), prominence(a))		  ?:
	       strcmp(string_at(a, "name"), string_at(b, "name")) ?:
	       COMPARE(number_at(a, "input"), number_at(b, "input"));
}

json_t *sorted_rows(const json_t *document)
{
	static const char *const lists[] = { "facts", "statuses", "metrics" };
	AUTOFREE json_t **rows = NULL;
	json_t *sorted = json_array(), *row;
	size_t count = 0, i;

	for (size_t list = 0; list < ARRAY_SIZE(lists); list++)
		json_array_foreach(json_object_get(document, lists[list]), i, row)
			*APPEND(rows, count) = row;
	sort_array(rows, count, sizeof(*rows), by_prominence);
	for (i = 0; i < count; i++)
		json_array_append(sorted, rows[i]);
	return sorted;
}

json_t *group_view(const json_t *document, const json_t *rows, enum change_verdict verdict,
		   const char *heading)
{
	json_t *first = json_array();
	json_t *rest = json_array();
	const json_t *row;
	bool figures = false;
	size_t count = 0;
	size_t i;

	json_array_foreach(rows, i, row) {
		bool grave = verdict == CHANGE_REGRESSION || row_is_unverified(row) ||
			     !json_object_get(row, "metric");
		bool shown = verdict != CHANGE_NONE && count < (grave ? GRAVE_ROWS : BRIEF_ROWS);

		if (!string_is(row, "verdict", change_verdict_name(verdict)))
			continue;
		count++;
		figures |= json_object_get(row, "metric") != NULL;
		json_array_append_new(shown ? first : rest, row_view(document, row));
	}
	return json_pack("{ss ss sb sI so s{so sI}}", "heading", heading, "tone",
			 change_verdict_name(verdict), "figures", figures, "count",
			 (json_int_t)count, "rows", first, "rest", "rows", rest, "count",
			 (json_int_t)json_array_size(rest));
}

json_t *tests_view(const json_t *document, const json_t *rows)
{
	json_t *cases = json_array();
	json_int_t failures = 0;
	json_int_t errors = 0;
	json_int_t skipped = 0;
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		bool failed = string_is(row, "verdict", "regression");
		bool unclear = string_is(row, "verdict", "inconclusive") && !row_is_unverified(row);
		json_t *view;

		if (json_object_get(row, "metric") && !*string_at(row, "better"))
			continue;
		view = row_view(document, row);
		/* A test's name must not change from one run to the next. */
		if (string_is(document, "mode", "trend"))
			json_object_del(view, "place");
		json_object_update_new(view,
				       json_pack("{sb sb}", "failed", failed, "unclear", unclear));
		json_array_append_new(cases, view);
		failures += failed;
		errors += row_is_unverified(row);
		skipped += unclear;
	}
	return json_pack("{so sI sI sI sI sb}", "cases", cases, "count",
			 (json_int_t)json_array_size(cases), "failures", failures, "errors", errors,
			 "skipped", skipped, "empty",
			 string_is(document, "verdict", "nothing-compared"));
}
