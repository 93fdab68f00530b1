/* The sets as a whole: how they are to be read, what to call them, and whether they can vouch. */
#ifndef LINESMAN_COMPARISON_INPUTS_H
#define LINESMAN_COMPARISON_INPUTS_H

#include "comparison/comparison.h"

struct reading {
	enum comparison_mode mode; /* never COMPARE_AUTO */
	const char *why; /* for three or more sets, where the user did not say; else NULL */
};

/* A trend judges only its last set, so sets that may be a fleet with a fault are read as one. */
struct reading choose_reading(const struct comparison *comparison);

/* The first set that was made after the one that follows it, or the count of sets. */
size_t first_out_of_order(const struct result_table *table);

/* Why the set cannot vouch for anything, as a sentence; or NULL. */
json_t *doubt_about(const struct result_table *table, size_t set);

/* Each set's label and name, and where, when and how it was made. */
json_t *describe_inputs(const struct result_table *table, enum comparison_mode mode);

#endif
