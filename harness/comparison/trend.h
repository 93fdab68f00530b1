/* How statuses and figures went across all the sets. These series are shown, and judge nothing. */
#ifndef LINESMAN_COMPARISON_TREND_H
#define LINESMAN_COMPARISON_TREND_H

#include "comparison/comparison.h"

/* Adds to @history the entry's status in each set, unless it is the same in all. */
void add_history(json_t *history, const struct comparison *comparison, const char *entry);

/* Adds to @trends the figure's value in each set, unless they all lie within the threshold. */
void add_trend(json_t *trends, const struct comparison *comparison, const char *entry,
	       const char *name);

#endif
