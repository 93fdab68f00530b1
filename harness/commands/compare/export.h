/* One result set in the formats of services that chart benchmarks over time. */
#ifndef LINESMAN_COMMANDS_COMPARE_EXPORT_H
#define LINESMAN_COMMANDS_COMPARE_EXPORT_H

#include "comparison/result_set.h"

/* Bencher Metric Format, with 95% intervals as the bounds. */
json_t *export_bencher(const struct result_set *set);

/*
 * For github-action-benchmark, which takes one direction to a file: the figures where higher is
 * better for its tool customBiggerIsBetter, or all the others for customSmallerIsBetter.
 */
json_t *export_github(const struct result_set *set, bool bigger_is_better);

#endif
