/*
 * Many samples of a figure from one run, which give `compare` a spread. A workload states them as
 *
 *   series NAME NUMBER...        cell MATRIX ROW COLUMN NUMBER...
 *
 * Their median is the metric truth.NAME, or the cell. They are kept under "series", by the name
 * truth.NAME or MATRIX[ROW,COLUMN].
 */
#ifndef LINESMAN_CHECK_RUN_SERIES_H
#define LINESMAN_CHECK_RUN_SERIES_H

#include "check/suite/suite.h"
#include "probe/probe.h"

/* Adds those of the evaluation's ground truth to its findings. */
int evaluate_series(struct evaluation *evaluation, struct lm_error *err);

/* Pools the series and cells of all repeats that reached a verdict, and gives matrices units. */
void entry_pool_series(json_t *entry, const struct check *check, const json_t *outcomes);

/* Of an array of numbers; NAN if it is empty. */
double median_of_numbers(const json_t *values);

#endif
