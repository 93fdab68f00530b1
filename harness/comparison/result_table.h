/*
 * Results of `check` or of `bench` in one shape: a row for each named entry and for each of its
 * figures, and a column for each set. Names are held once, so a set costs little but its numbers.
 */
#ifndef LINESMAN_COMPARISON_RESULT_TABLE_H
#define LINESMAN_COMPARISON_RESULT_TABLE_H

#include "base/memory.h"
#include "comparison/statistics.h"

/* Of more sets than this, only the figures that can regress are kept. */
#define FEW_SETS 30

enum direction {
	DIRECTION_NONE, /* it can move, but not regress */
	LOWER_IS_BETTER,
	HIGHER_IS_BETTER,
};

/* Where one set's values of a figure lie among the table's. */
struct slice {
	uint32_t start;
	uint32_t count : 30;
	bool one_sitting : 1; /* taken back to back, so blind to what changes between runs */
	bool other_unit : 1; /* than the figure's */
};

/* Its unit and direction are those of the last set that has it. */
struct figure {
	char *name;
	char *unit; /* "" for none */
	enum direction direction;
	double floor; /* a smaller change never counts */
	struct slice *slices; /* one for each set, or NULL */
	/* The same times over a control's. They stay put when the whole machine changes speed. */
	struct slice *against_control;
};

enum outcome_status {
	OUTCOME_ABSENT,
	OUTCOME_PASS,
	OUTCOME_OK,
	OUTCOME_FAIL,
	OUTCOME_SKIP,
	OUTCOME_INCONCLUSIVE,
	OUTCOME_ERROR,
};

struct outcome {
	enum outcome_status status;
	bool known; /* a failure that was expected */
	json_t *reason; /* lent by the table; NULL for none */
	double seconds; /* that a check took, or NAN */
};

struct entry {
	char *name; /* "sharing/atomic-adds", "compute/count/perf" */
	struct outcome *outcomes; /* one for each set */
	struct figure *figures;
	size_t figure_count;
	json_t *figure_index;
};

enum result_kind {
	RESULTS_OF_CHECK,
	RESULTS_OF_BENCH,
};

struct result_set {
	char *label; /* its path, or a profiler's name */
	bool complete; /* its run reached its end */
	json_t *header; /* the keys of its document that say where, when and how it was made */
};

struct result_table {
	enum result_kind kind;
	struct result_set *sets;
	size_t set_count;
	struct entry *entries;
	size_t entry_count;
	json_t *entry_index;
	json_t *reasons;
	double *values;
	size_t value_count;
};

/* Refuses anything but files of one kind, in a format that this release knows. */
int result_table_load(char *const *paths, size_t count, struct result_table **loaded,
		      struct lm_error *err);

/* A set for each of a bench document's @profilers, in raw times that pair up. */
int result_table_of_profilers(json_t *bench, char *const *profilers, struct result_table **made,
			      struct lm_error *err);

void result_table_free(struct result_table *table);
DEFINE_AUTO(result_table);

/* The values of @slices in @set, lent by the table. There may be none. */
struct runs runs_in(const struct result_table *table, const struct slice *slices, size_t set);

/* Whether a check passed or a profiler ran; whether the figures mean anything; fail or error. */
bool outcome_is_good(const struct outcome *outcome);
bool outcome_is_measured(const struct outcome *outcome);
bool outcome_is_broken(const struct outcome *outcome);

/* "absent", "pass" and so on. */
const char *outcome_name(enum outcome_status status);

/* "lower", "higher" or NULL. */
const char *direction_name(enum direction direction);

#endif
