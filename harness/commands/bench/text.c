#include "commands/bench/report.h"

#include "base/escape.h"
#include "base/memory.h"
#include "comparison/view.h"
#include "input/json_fields.h"
#include "output/quantity.h"

#include <string.h>

#define CASES_NAMED 4

/* Pads by characters, which printf() cannot. A negative @width aligns to the left. */
static void put_cell(FILE *out, int width, const char *bytes)
{
	AUTOFREE char *text = escape_text(bytes);
	int padding = abs(width);

	for (const char *at = text; *at && padding; at++)
		padding -= (*at & 0xc0) != 0x80;
	fprintf(out, "  %*s%s%*s", width > 0 ? padding : 0, "", text, width < 0 ? padding : 0, "");
}

static void put_number(FILE *out, int width, const json_t *object, const char *key,
		       const char *unit)
{
	put_cell(out, width, format_quantity(number_at(object, key), unit).text);
}

static void print_row(FILE *out, const json_t *row, bool start_up, int name_width)
{
	const json_t *medians = json_object_get(row, "medians");

	put_cell(out, -12,
		 json_is_true(json_object_get(row, "new_mode")) ? string_at(row, "mode") : "");
	put_cell(out, -name_width, string_at(row, "name"));
	put_number(out, 8, json_object_get(row, "figure"), "value", start_up ? "seconds" : "ratio");
	put_cell(out, start_up ? -18 : -16, string_at(row, "interval"));
	if (!start_up)
		put_number(out, 7, medians, "seconds", "seconds");
	put_number(out, 8, medians, "peak_bytes", "bytes");
	put_number(out, 8, medians, "written_bytes", "bytes");
	if (!start_up) {
		put_number(out, 7, row, "samples", "number");
		put_number(out, 6, row, "lost", "number");
	}
	if (json_is_true(json_object_get(row, "unclocked")))
		fputs("  (with start-up)", out);
	fputc('\n', out);
}

static void print_group(FILE *out, const json_t *group)
{
	bool start_up = json_is_true(json_object_get(group, "start_up"));
	AUTOFREE char *name = escape_text(string_at(group, "name"));
	AUTOFREE char *description = escape_text(string_at(group, "description"));
	int name_width = strlen("profiler");
	const json_t *row;
	size_t i;

	json_array_foreach(json_object_get(group, "rows"), i, row)
		name_width = MAX(name_width, (int)strlen(string_at(row, "name")));
	fprintf(out, "%s: %s (bare: %s)\n  %-12s  %-*s  ", name, description,
		format_quantity(number_at(json_object_get(group, "bare"), "seconds"), "seconds")
			.text,
		"mode", name_width, "profiler");
	fputs(start_up ? "    time  95% interval          memory   written\n"
		       : "slowdown  95% interval        total    memory   written  samples    "
			 "lost\n",
	      out);
	json_array_foreach(json_object_get(group, "rows"), i, row)
		print_row(out, row, start_up, name_width);
	fputc('\n', out);
}

static void print_goal_case(FILE *out, const json_t *goal_case)
{
	const json_t *goal;
	size_t i;

	put_text(out, string_at(goal_case, "name"));
	fputs(": ", out);
	put_text(out, string_at(goal_case, "description"));
	json_array_foreach(json_object_get(goal_case, "goals"), i, goal) {
		const json_t *ratio = json_object_get(goal, "ratio");

		fputc('\n', out);
		put_cell(out, 0, string_at(goal, "outcome"));
		fputs(": ", out);
		put_text(out, string_at(goal, "goal"));
		if (!ratio)
			continue;
		fputs("\n  ", out);
		put_cell(out, 0, string_at(goal, "figures"));
		fprintf(out, " (medians); round by round, %s",
			format_quantity(number_at(ratio, "value"), "ratio").text);
		if (*string_at(goal, "interval"))
			fprintf(out, " (%s)", string_at(goal, "interval"));
	}
	fputs("\n\n", out);
}

static void print_problem(FILE *out, const json_t *problem)
{
	const json_t *cases = json_object_get(problem, "cases");

	fputs(string_is(problem, "status", "skip") ? "Skipped " : "ERROR from ", out);
	put_text(out, string_at(problem, "profiler"));
	for (size_t i = 0; i < MIN(json_array_size(cases), CASES_NAMED); i++) {
		fputs(i ? ", " : " in ", out);
		put_text(out, json_string_value(json_array_get(cases, i)) ?: "");
	}
	if (json_array_size(cases) > CASES_NAMED)
		fprintf(out, " and %zu more", json_array_size(cases) - CASES_NAMED);
	fputs(":\n", out);
	put_cell(out, 0, string_at(problem, "reason"));
	fputs("\n\n", out);
}

void print_bench(FILE *out, const json_t *view)
{
	const json_t *comparison = json_object_get(view, "comparison");
	const json_t *item;
	size_t i;

	json_array_foreach(json_object_get(view, "groups"), i, item)
		print_group(out, item);
	json_array_foreach(json_object_get(view, "goal_cases"), i, item)
		print_goal_case(out, item);
	json_array_foreach(json_object_get(view, "problems"), i, item)
		print_problem(out, item);
	if (json_is_object(comparison))
		print_comparison(out, comparison);
	if (!string_is(comparison, "headline", string_at(view, "headline"))) {
		put_text(out, string_at(view, "headline"));
		fputs(".\n", out);
	}
}
