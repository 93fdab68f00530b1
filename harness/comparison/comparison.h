/* Compares result sets. The outcome is a linesman-compare document: results/compare.schema.json. */
#ifndef LINESMAN_COMPARISON_COMPARISON_H
#define LINESMAN_COMPARISON_COMPARISON_H

#include "comparison/result_set.h"

/* In percent, as they are typed. */
#define DEFAULT_THRESHOLD 5
#define DEFAULT_CONFIDENCE 99

enum comparison_mode {
	COMPARE_AUTO, /* a pair for two sets; for more, by what their machines have in common */
	COMPARE_TREND, /* the last set against the first and against the one before it */
	COMPARE_FLEET, /* each set against the majority */
	COMPARE_PAIR,
	COMPARE_BASELINE, /* each set against the first, from the same interleaved rounds */
};

struct comparison {
	struct result_set **sets; /* two or more, of one kind */
	size_t count;
	enum comparison_mode mode;
	double threshold; /* a fraction */
	double confidence; /* that all the intervals hold at once */
	bool allow_missing; /* a check that passed may be absent later */
	bool allow_inconclusive; /* or inconclusive */
};

/* Judges every status and figure, and returns the document. */
json_t *compare_sets(const struct comparison *comparison);

/*
 * EXIT_FAILED for a regression. EXIT_NOT_MEASURED when nothing could be compared, or a check that
 * passed has no verdict now.
 */
int comparison_exit_status(const json_t *document);

void comparison_free_sets(struct comparison *comparison);

#endif
