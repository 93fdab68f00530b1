#include "check/run/series.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/suite/metric_names.h"
#include "input/json_fields.h"
#include "output/json_tables.h"

#include <math.h>

double median_of_numbers(const json_t *values)
{
	AUTOFREE double *numbers = xcalloc(json_array_size(values), sizeof(*numbers));

	for (size_t i = 0; i < json_array_size(values); i++)
		numbers[i] = json_number_value(json_array_get(values, i));
	return lm_quantile(numbers, json_array_size(values), 0.5);
}

static json_t *cell_name(const char *title, const char *row, const char *column)
{
	AUTOFREE char *name = xasprintf("%s[%s,%s]", title, row, column);

	return json_text(name);
}

/* NULL unless the words from @first on are one or more finite numbers. */
static json_t *numbers_from(const struct truth_line *line, size_t first)
{
	json_auto_t *values = json_array();

	for (size_t i = first; i < line->word_count; i++) {
		char *end;
		double value = strtod(line->words[i], &end);

		if (*end || !isfinite(value))
			return NULL;
		json_array_append_new(values, json_measure(value));
	}
	return json_array_size(values) ? TAKE(values) : NULL;
}

static int add_line(struct evaluation *evaluation, const struct truth_line *line, bool is_cell,
		    struct lm_error *err)
{
	json_t *series = table_find_or_add(evaluation->findings, "series", json_object());
	json_auto_t *values = numbers_from(line, is_cell ? 4 : 2);
	char *const *words = line->words;
	AUTOFREE char *metric = NULL;
	json_auto_t *name = NULL;

	if (!values)
		return LM_FAIL(err, -EINVAL, "the ground truth says '%.200s', not '%s NUMBER...'",
			       line->text, is_cell ? "cell MATRIX ROW COLUMN" : "series NAME");
	metric = xasprintf(TRUTH_PREFIX "%s", words[1]);
	name = is_cell ? cell_name(words[1], words[2], words[3]) : json_text(metric);
	if (json_object_get(series, json_string_value(name)))
		return LM_FAIL(
			err, -EINVAL,
			"the ground truth states %.200s twice; put all its samples on one line",
			json_string_value(name));
	json_object_set(series, json_string_value(name), values);
	if (is_cell)
		evaluation_matrix(evaluation, words[1], "ns", words[2], words[3],
				  median_of_numbers(values));
	else
		evaluation_metric(evaluation, median_of_numbers(values), "%s", metric);
	return 0;
}

int evaluate_series(struct evaluation *evaluation, struct lm_error *err)
{
	const struct ground_truth *truth = evaluation->truth;

	for (size_t i = 0; i < truth->line_count; i++) {
		const struct truth_line *line = &truth->lines[i];
		bool is_cell = strcmp(line->words[0], "cell") == 0;

		if ((is_cell || strcmp(line->words[0], "series") == 0) &&
		    add_line(evaluation, line, is_cell, err))
			return -EINVAL;
	}
	return 0;
}

static json_t *name_in(const json_t *matrix, const json_t *cell)
{
	return cell_name(string_at(matrix, "title"), string_at(cell, "row"),
			 string_at(cell, "column"));
}

/* With @single, a cell that has one value in each repeat gets a series of those. */
static void pool_outcome(json_t *pooled, const json_t *outcome, bool single)
{
	json_t *series = json_object_get(outcome, "series"), *values, *matrix, *cell;
	const char *key;
	size_t i, j;

	json_object_foreach(series, key, values)
		json_array_extend(table_find_or_add(pooled, key, json_array()), values);
	json_array_foreach(json_object_get(outcome, "matrices"), i, matrix) {
		json_array_foreach(json_object_get(matrix, "cells"), j, cell) {
			json_auto_t *name = name_in(matrix, cell);

			key = json_string_value(name);
			if (single && !json_object_get(series, key) &&
			    !isnan(number_at(cell, "value")))
				json_array_append(table_find_or_add(pooled, key, json_array()),
						  json_object_get(cell, "value"));
		}
	}
}

static void finish_matrix(json_t *matrix, const struct check *check, const json_t *pooled)
{
	AUTOFREE char *metric = xasprintf(TRUTH_PREFIX "%s", string_at(matrix, "title"));
	json_auto_t *declared = metric_information(check, metric);
	json_t *cell;
	size_t i;

	if (json_object_get(declared, "unit"))
		json_object_set_new(matrix, "better", json_null());
	json_object_update(matrix, declared);
	json_array_foreach(json_object_get(matrix, "cells"), i, cell) {
		json_auto_t *name = name_in(matrix, cell);
		const json_t *values = json_object_get(pooled, json_string_value(name));

		if (values)
			json_object_set_new(cell, "value", json_measure(median_of_numbers(values)));
	}
}

void entry_pool_series(json_t *entry, const struct check *check, const json_t *outcomes)
{
	json_auto_t *pooled = json_object();
	json_t *item;
	size_t i;

	json_array_foreach(outcomes, i, item)
		if (entry_has_verdict(item))
			pool_outcome(pooled, item, json_array_size(outcomes) > 1);
	json_array_foreach(json_object_get(entry, "matrices"), i, item)
		finish_matrix(item, check, pooled);
	if (json_object_size(pooled))
		json_object_set(entry, "series", pooled);
}
