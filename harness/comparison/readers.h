/* What fills one set of a table from each kind of document. Messages name the place in it. */
#ifndef LINESMAN_COMPARISON_READERS_H
#define LINESMAN_COMPARISON_READERS_H

#include "comparison/result_table.h"

struct reader {
	struct result_table *table;
	size_t set;
	const json_t *document;
	struct entry *entry; /* the one that was added last */
};

int read_check_results(struct reader *reader, struct lm_error *err);

/* With a @profiler, only its entries, under names that leave it out. */
int read_bench_results(struct reader *reader, const char *profiler, struct lm_error *err);

/* Adds an entry with the "status" and the "reason" of @source. */
int reader_add_entry(struct reader *reader, const char *name, const json_t *source,
		     struct lm_error *err);

/* A figure as one document has it. */
struct stated_figure {
	const char *name;
	const char *unit;
	enum direction direction;
	double floor;
	bool one_sitting;
	struct runs runs;
	struct runs against_control;
};

/* Adds to the last entry, if that was measured, and frees the runs. */
void reader_add_figure(struct reader *reader, struct stated_figure stated);

/* The numbers in an array, or the one number that @values is. Free .values with free(). */
struct runs runs_from_json(const json_t *values);

/* Round by round; empty unless both have as many. Frees the two. */
struct runs runs_over(struct runs times, struct runs controls);

#endif
