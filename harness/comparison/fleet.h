/* Among many result sets: which is the standard, and which stand out. */
#ifndef LINESMAN_COMPARISON_FLEET_H
#define LINESMAN_COMPARISON_FLEET_H

#include "comparison/verdicts.h"

/*
 * The set whose status the others are held to: one that passed, however few did, unless most sets
 * lack the entry; or else one with the commonest status.
 */
size_t standard_status(const struct result_table *table, const struct entry *entry);

/*
 * Sets @odd, one flag for each set, where the @question's figure lies far outside the spread
 * between the machines. Fills in its base, the median set, and for a large fleet its scatter.
 */
void find_odd_figures(const struct comparison *comparison, struct question *question, bool *odd);

#endif
