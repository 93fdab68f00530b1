/* Judges one entry's status, or one figure, in a set against the same in another. */
#ifndef LINESMAN_COMPARISON_VERDICTS_H
#define LINESMAN_COMPARISON_VERDICTS_H

#include "comparison/comparison.h"

/* From the least in need of attention to the most. */
enum change_verdict {
	CHANGE_NONE,
	CHANGE_NEUTRAL,
	CHANGE_IMPROVEMENT,
	CHANGE_INCONCLUSIVE,
	CHANGE_REGRESSION,
	CHANGE_VERDICTS,
};

/* As documents have it: "unchanged", "changed", "improvement" and so on. */
const char *change_verdict_name(enum change_verdict verdict);

/* What to look at: an entry or one of its figures, in the sets at two indexes. */
struct question {
	const char *entry;
	const char *figure; /* NULL for the status */
	size_t base;
	size_t set;
};

/* Each returns the document's row. The figure must be in both sets. */
json_t *judge_status(const struct comparison *comparison, const struct question *question,
		     enum change_verdict *verdict);
json_t *judge_figure(const struct comparison *comparison, const struct question *question,
		     double alpha, enum change_verdict *verdict);

/* Whether the row is of a check that passed, and now has no verdict and no excuse. */
bool row_is_unverified(const json_t *row);

/* These give "absent" and NULL where the set lacks it. */
const char *status_in(const struct result_set *set, const char *entry);
const struct figure *figure_in(const struct result_set *set, const char *entry, const char *figure);

#endif
