/* How statuses and figures went across the sets of a history. */
#ifndef LINESMAN_COMPARISON_TREND_H
#define LINESMAN_COMPARISON_TREND_H

#include "comparison/verdicts.h"

/* The factor by which the figure moved from run to run before the last; 0 if they are too few. */
double scatter_over_time(const struct result_table *table, const struct question *question);

/* The series below are shown, and judge nothing. They start at this set. */
size_t first_set_shown(const struct result_table *table);

/* Adds to @history the entry's status in each set, unless it is the same in all. */
void add_history(json_t *history, const struct result_table *table, const struct entry *entry);

/* Adds to @trends the figure's value in each set, unless they all lie within the threshold. */
void add_trend(json_t *trends, const struct comparison *comparison, const struct entry *entry,
	       const struct figure *figure);

#endif
