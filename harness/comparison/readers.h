/* What fills a result set from each kind of document. Messages name the place in it. */
#ifndef LINESMAN_COMPARISON_READERS_H
#define LINESMAN_COMPARISON_READERS_H

#include "comparison/result_set.h"

int read_check_results(struct result_set *set, struct lm_error *err);

/* With a @profiler, only its entries, under names that leave it out. */
int read_bench_results(struct result_set *set, const char *profiler, struct lm_error *err);

/* Adds an entry with the "status" of @source, which must be among @statuses, and its "reason". */
int result_set_add(struct result_set *set, const char *name, const json_t *source,
		   const char *const *statuses, struct entry **entry, struct lm_error *err);

/* Takes over the figure's runs. A figure without any is dropped. */
void entry_add(struct entry *entry, struct figure figure);

/* The numbers in an array, or the one number that @values is. Free .values with free(). */
struct runs runs_from_json(const json_t *values);

#endif
