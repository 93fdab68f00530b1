/* The results of `check` or of `bench` in one shape: named entries with a status and figures. */
#ifndef LINESMAN_COMPARISON_RESULT_SET_H
#define LINESMAN_COMPARISON_RESULT_SET_H

#include "base/memory.h"
#include "comparison/statistics.h"

enum direction {
	DIRECTION_NONE, /* it can move, but not regress */
	LOWER_IS_BETTER,
	HIGHER_IS_BETTER,
};

/* Strings that are const belong to the document. */
struct figure {
	const char *name;
	const char *unit; /* "" for none */
	enum direction direction;
	double floor; /* a smaller change never counts */
	struct runs runs;
	/* The same times over a control's. They stay put when the whole machine changes speed. */
	struct runs against_control;
};

struct entry {
	char *name; /* "sharing/atomic-adds", "compute/count/perf" */
	const char *status;
	const char *reason; /* "" for none */
	bool known; /* a failure that was expected */
	double seconds; /* that a check took, or NAN */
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
	enum result_kind kind;
	bool complete; /* its run reached its end */
	json_t *document;
	struct entry *entries;
	size_t entry_count;
	json_t *entry_index;
};

/* Refuses anything but results in a format that this release knows. */
int result_set_load(const char *path, struct result_set **loaded, struct lm_error *err);

/* One profiler's share of a bench document, in raw times that pair up with another's. */
int result_set_of_profiler(json_t *bench, const char *profiler, struct result_set **set,
			   struct lm_error *err);

void result_set_free(struct result_set *set);
DEFINE_AUTO(result_set);

/* NULL when there is none. */
const struct entry *result_set_find(const struct result_set *set, const char *name);

/* NULL also when @entry is NULL or measured nothing. */
const struct figure *entry_find(const struct entry *entry, const char *name);

/* Whether a check passed or a profiler ran; and whether the entry's figures mean anything. */
bool entry_is_good(const struct entry *entry);
bool entry_is_measured(const struct entry *entry);

/* "lower", "higher" or NULL. */
const char *direction_name(enum direction direction);

#endif
