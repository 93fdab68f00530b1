/* The last set of a table in the formats of services that chart benchmarks over time. */
#ifndef LINESMAN_COMMANDS_COMPARE_EXPORT_H
#define LINESMAN_COMMANDS_COMPARE_EXPORT_H

#include "comparison/result_table.h"

/* Bencher Metric Format, with 95% intervals as the bounds. */
json_t *export_bencher(const struct result_table *table);

/*
 * For github-action-benchmark, which takes one direction to a file: the figures where higher is
 * better for its tool customBiggerIsBetter, or all the others for customSmallerIsBetter.
 */
json_t *export_github(const struct result_table *table, bool bigger_is_better);

#endif
