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
	const struct entry *entry;
	const struct figure *figure; /* NULL for the status; else both sets have it */
	size_t base;
	size_t set;
	double alpha; /* for a figure */
	double scatter; /* the factor by which the other sets show it to move by chance, or 0 */
};

struct judgement {
	enum change_verdict verdict;
	const char *note; /* may be NULL */
	bool unverified; /* a regression may hide here, so the comparison cannot pass */
	struct change change; /* of a figure */
};

static inline struct judgement judged(enum change_verdict verdict, const char *note)
{
	return (struct judgement){ .verdict = verdict, .note = note };
}

/* Inconclusive, and unverified unless the user allows that. */
struct judgement judged_unverified(const struct comparison *comparison, const char *note);

struct judgement judge_status(const struct comparison *comparison, const struct question *question);
struct judgement judge_figure(const struct comparison *comparison, const struct question *question);

/* The document's row. */
json_t *judgement_row(const struct question *question, const struct judgement *judgement);

bool row_is_unverified(const json_t *row);

#endif
