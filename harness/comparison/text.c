#include "comparison/view.h"

#include "base/escape.h"
#include "input/json_fields.h"

#define BRIEF_TRENDS 20

/* Writes the text under @key between @before and @after, or nothing if there is none. */
static void put_part(FILE *out, const char *before, const json_t *object, const char *key,
		     const char *after)
{
	if (!*string_at(object, key))
		return;
	fputs(before, out);
	put_text(out, string_at(object, key));
	fputs(after, out);
}

static void print_group(FILE *out, const json_t *group)
{
	double more = number_at(json_object_get(group, "rest"), "count");
	const json_t *row;
	size_t i;

	if (json_array_size(json_object_get(group, "rows")))
		put_part(out, "\n", group, "heading", "\n");
	json_array_foreach(json_object_get(group, "rows"), i, row) {
		put_part(out, "  ", row, "name", "");
		put_part(out, " ", row, "metric", "");
		put_part(out, " ", row, "place", "");
		put_part(out, ": ", row, "from", "");
		put_part(out, " -> ", row, "to", "");
		put_part(out, ", ", row, "change", "");
		put_part(out, " (", row, "interval", ")");
		put_part(out, "; ", row, "note", "");
		fputc('\n', out);
	}
	if (more > 0)
		fprintf(out, "  and %.0f more, which --out and --json list\n", more);
}

static void print_trends(FILE *out, const json_t *view)
{
	const json_t *trends = json_object_get(view, "trends");
	const json_t *history = json_object_get(view, "history");
	const json_t *row;
	const json_t *point;
	size_t i;
	size_t j;

	if (!json_array_size(history) && !json_array_size(trends))
		return;
	fputs("\nTrends, over", out);
	json_array_foreach(json_object_get(view, "shown_inputs"), i, row)
		put_part(out, i ? ", " : " ", row, "name", "");
	json_array_foreach(history, i, row) {
		put_part(out, "\n  ", row, "name", ":");
		json_array_foreach(json_object_get(row, "statuses"), j, point)
			fprintf(out, "%s %s", j ? "," : "", json_string_value(point));
	}
	json_array_foreach(trends, i, row) {
		if (i == BRIEF_TRENDS) {
			fprintf(out, "\n  and %zu more", json_array_size(trends) - i);
			break;
		}
		put_part(out, "\n  ", row, "name", "");
		put_part(out, " ", row, "metric", ":");
		json_array_foreach(json_object_get(row, "points"), j, point)
			put_part(out, j ? " -> " : " ", point, "text", "");
	}
	fputc('\n', out);
}

static void print_machines(FILE *out, const json_t *view)
{
	const json_t *machines = json_object_get(view, "machines");
	bool many = json_array_size(json_object_get(view, "inputs")) > 2;
	const json_t *difference;
	const json_t *group;
	size_t i;
	size_t j;

	if (json_array_size(machines))
		fputs("\nWhat differs between the machines\n", out);
	json_array_foreach(machines, i, difference) {
		put_part(out, "  ", difference, "key", ": ");
		json_array_foreach(json_object_get(difference, "groups"), j, group) {
			fputs(!j ? "" : many ? "; " : " -> ", out);
			put_text(out, string_at(group, "text"));
			if (many)
				put_part(out, " (", group, "who", ")");
		}
		fputc('\n', out);
	}
}

static void print_odd_machines(FILE *out, const json_t *fleet)
{
	const json_t *machine, *reason;
	size_t i, j;

	json_array_foreach(json_object_get(fleet, "odd"), i, machine) {
		fputs(i ? "" : "\nOdd machines\n", out);
		json_array_foreach(json_object_get(machine, "reasons"), j, reason) {
			put_part(out, "  ", machine, "name", ": ");
			put_text(out, json_string_value(reason));
			if (j + 1 == json_array_size(json_object_get(machine, "reasons")) &&
			    number_at(machine, "more") > 0)
				fprintf(out, "; and %.0f more", number_at(machine, "more"));
			fputc('\n', out);
		}
	}
}

void print_comparison(FILE *out, const json_t *view)
{
	const json_t *summary = json_object_get(view, "summary");
	const json_t *item;
	size_t i;

	put_part(out, "", view, "scope", "\n");
	put_part(out, "", view, "headline", ".\n");
	json_array_foreach(json_object_get(view, "warnings"), i, item) {
		put_text(out, json_string_value(item));
		fputs(".\n", out);
	}
	print_odd_machines(out, json_object_get(view, "fleet"));
	json_array_foreach(json_object_get(view, "groups"), i, item)
		print_group(out, item);
	print_trends(out, view);
	print_machines(out, view);
	fprintf(out, "\n%.0f unchanged.\n", number_at(summary, "unchanged"));
	put_part(out, "", view, "rule", ".\n");
}
