/* Opens a results.json or a bench.json. */
#ifndef LINESMAN_COMPARISON_RESULTS_FILE_H
#define LINESMAN_COMPARISON_RESULTS_FILE_H

#include "comparison/result_table.h"

/* Refuses a format or a version that this release does not know. Every number is a real. */
int results_file_load(const char *path, json_t **document, enum result_kind *kind,
		      struct lm_error *err);

/* Turns the whole numbers in @value into integers, as they were written. Returns a reference. */
json_t *with_integers(json_t *value);

#endif
