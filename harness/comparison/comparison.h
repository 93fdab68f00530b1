/* Compares result sets. The outcome is a linesman-compare document: results/compare.schema.json. */
#ifndef LINESMAN_COMPARISON_COMPARISON_H
#define LINESMAN_COMPARISON_COMPARISON_H

#include "comparison/result_table.h"

/* In percent, as they are typed. */
#define DEFAULT_THRESHOLD 5
#define DEFAULT_CONFIDENCE 99

enum comparison_mode {
	COMPARE_AUTO, /* a pair for two sets; for more, see choose_reading() */
	COMPARE_TREND, /* the last set against the first and against the one before it */
	COMPARE_FLEET, /* each set against the others */
	COMPARE_PAIR,
	COMPARE_BASELINE, /* each set against the first, from the same interleaved rounds */
};

struct comparison {
	const struct result_table *table; /* of two or more sets */
	enum comparison_mode mode;
	double threshold; /* a fraction */
	double confidence; /* that all the intervals hold at once */
	bool steady; /* the user vouches that runs differ by no more than the threshold */
	bool allow_missing; /* a check that passed may be absent later */
	bool allow_inconclusive; /* or inconclusive; and a figure undecided */
};

/* Judges every status and figure, and returns the document. */
json_t *compare_sets(const struct comparison *comparison);

/* EXIT_FAILED for a regression; EXIT_NOT_MEASURED where one may be hidden. */
int comparison_exit_status(const json_t *document);

#endif
