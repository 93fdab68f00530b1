/* The view for the template check.html: the results, with lengths and colours worked out. */
#include "check/write/writers.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/results.h"
#include "input/json_fields.h"
#include "machine/description.h"
#include "output/json_tables.h"
#include "output/template.h"

#include <math.h>
#include <string.h>

static void scale_distribution(json_t *distribution)
{
	json_t *rows = json_object_get(distribution, "rows"), *row;
	double longest = 0;
	size_t index;

	json_array_foreach(rows, index, row)
		longest =
			fmax(longest, fmax(number_at(row, "expected"), number_at(row, "observed")));
	json_array_foreach(rows, index, row) {
		json_object_set_new(row, "expected_width",
				    json_measure(number_at(row, "expected") / longest));
		json_object_set_new(row, "observed_width",
				    json_measure(number_at(row, "observed") / longest));
	}
}

static int compare_labels(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* Each label's place in natural order, as an object from label to index. */
static json_t *order_labels(const json_t *cells, const char *key)
{
	size_t count = json_array_size(cells);
	AUTOFREE const char **labels = xcalloc(count, sizeof(*labels));
	json_t *places = json_object();

	for (size_t i = 0; i < count; i++)
		labels[i] = string_at(json_array_get(cells, i), key);
	qsort(labels, count, sizeof(*labels), compare_labels);
	for (size_t i = 0; i < count; i++)
		table_find_or_add(places, labels[i], json_integer(json_object_size(places)));
	return places;
}

static size_t place_of(const json_t *places, const json_t *cell, const char *key)
{
	return json_integer_value(json_object_get(places, string_at(cell, key)));
}

static void lay_out_matrix(json_t *matrix)
{
	const json_t *cells = json_object_get(matrix, "cells");
	json_auto_t *row_places = order_labels(cells, "row");
	json_auto_t *column_places = order_labels(cells, "column");
	json_auto_t *blank = json_pack("{s:n}", "heat");
	json_t *rows = table_rows(row_places), *item;
	double least = NAN, most = NAN;
	size_t index;

	json_array_foreach(rows, index, item) {
		json_t *line = json_array();

		while (json_array_size(line) < json_object_size(column_places))
			json_array_append(line, blank);
		json_object_set_new(item, "line", line);
	}
	json_array_foreach(cells, index, item) {
		least = fmin(least, number_at(item, "value"));
		most = fmax(most, number_at(item, "value"));
	}
	json_array_foreach(cells, index, item) {
		json_t *row = json_array_get(rows, place_of(row_places, item, "row"));
		/* Over a span of at least a quarter, so that noise does not look like structure. */
		double span = fmax(most - least, fabs(most) / 4) ?: 1;

		json_object_set_new(item, "heat",
				    json_measure((number_at(item, "value") - least) / span));
		json_array_set(json_object_get(row, "line"),
			       place_of(column_places, item, "column"), item);
	}
	json_object_set_new(matrix, "rows", rows);
	json_object_set_new(matrix, "columns", table_rows(column_places));
}

static json_t *view_of_check(const json_t *entry)
{
	AUTOFREE char *headline = entry_headline(entry);
	json_t *view = json_deep_copy(entry), *item;
	const json_t *missing = json_object_get(entry, "missing");
	json_t *metrics = table_rows(json_object_get(entry, "metrics"));
	size_t index;

	json_object_set_new(view, "headline",
			    json_text(missing ? string_at(missing, "cause") : headline));
	json_object_set_new(view, "failed", json_boolean(entry_status(entry) == STATUS_FAIL));
	json_array_foreach(metrics, index, item) {
		const char *name = string_at(item, "name");

		copy_member(item, json_object_get(json_object_get(entry, "metric_info"), name),
			    "unit");
	}
	json_object_set_new(view, "metrics", metrics);
	json_array_foreach(json_object_get(view, "distributions"), index, item)
		scale_distribution(item);
	json_array_foreach(json_object_get(view, "matrices"), index, item)
		lay_out_matrix(item);
	return view;
}

static void add_checks(json_t *view, const json_t *results)
{
	json_auto_t *entries = results_all_entries(results);
	json_auto_t *checks = json_array();
	json_auto_t *by_suite = NULL;
	json_t *wrong = json_array(), *drawn = json_array(), *entry;
	size_t index;

	json_array_foreach(entries, index, entry) {
		enum status status = entry_status(entry);
		json_t *check = view_of_check(entry);

		json_array_append_new(checks, check);
		if (status == STATUS_FAIL || status == STATUS_ERROR)
			json_array_append(wrong, check);
		else if (status == STATUS_PASS && (json_object_get(check, "distributions") ||
						   json_object_get(check, "matrices")))
			json_array_append(drawn, check);
	}
	by_suite = entries_by_suite(checks);
	json_object_set_new(view, "by_suite", table_rows(by_suite));
	json_object_set_new(view, "wrong", wrong);
	json_object_set_new(view, "drawn", drawn);
}

static json_t *view_of_counts(const json_t *summary)
{
	static const char *const counts[][3] = {
		{ "pass", "pass", "passed" },
		{ "fail", "fail", "failed" },
		{ "known", "warn", "of them known" },
		{ "unexpected_pass", "warn", "passed though known to fail" },
		{ "error", "error", "in error" },
		{ "inconclusive", "inconclusive", "inconclusive" },
		{ "skip", "skip", "skipped" },
		{ "not_run", "skip", "not run" },
	};
	json_t *tiles = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		if (number_at(summary, counts[i][0]) > 0)
			json_array_append_new(
				tiles, json_pack("{s:O, s:s, s:s}", "count",
						 json_object_get(summary, counts[i][0]), "tone",
						 counts[i][1], "label", counts[i][2]));
	}
	return tiles;
}

int write_check_page(const char *path, const json_t *results, struct lm_error *err)
{
	static const char *const tones[] = {
		[EXIT_FINE] = "pass", [EXIT_FAILED] = "fail", [EXIT_NOT_MEASURED] = "error"
	};
	json_t *machine = json_object_get(results, "machine");
	AUTOFREE char *subtitle =
		xasprintf("%s %s", string_at(machine, "hostname"), string_at(results, "started"));
	/* The run is kept apart, or a check would inherit the keys that it lacks. */
	json_auto_t *view = json_pack(
		"{s:s, s:o, s:O, s:s, s:s, s:s?}", "title", "check", "subtitle",
		json_text(subtitle), "run", results, "verdict", results_verdict(results), "tone",
		tones[results_exit_status(results, false)], "caveat", results_caveat(results));

	json_object_set_new(view, "facts", machine_rows(machine));
	json_object_set_new(view, "mitigations",
			    table_rows(json_object_get(machine, "mitigations")));
	json_object_set_new(view, "capabilities",
			    table_rows(json_object_get(results, "capabilities")));
	json_object_set_new(view, "counts", view_of_counts(json_object_get(results, "summary")));
	add_checks(view, results);
	return template_write(path, "check.html", view, err);
}
