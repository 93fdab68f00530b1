/* Among many result sets: which is typical, and which stand out. */
#ifndef LINESMAN_COMPARISON_FLEET_H
#define LINESMAN_COMPARISON_FLEET_H

#include "comparison/comparison.h"

/* The first set with the entry's commonest status. In a tie, a good status wins. */
size_t typical_status(const struct comparison *comparison, const char *entry);

/*
 * Sets @odd, one flag for each set, where the figure lies far outside the spread between the
 * machines. Returns the set whose figure is the median.
 */
size_t find_odd_figures(const struct comparison *comparison, const char *entry, const char *figure,
			bool *odd);

#endif
