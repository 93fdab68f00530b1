/* Runs a bundled workload for what it prints. */
#ifndef LINESMAN_INPUT_WORKLOAD_OUTPUT_H
#define LINESMAN_INPUT_WORKLOAD_OUTPUT_H

#include <linesman/base.h>

/*
 * @words are its name and arguments, and end with NULL. Yields its exit status, and its standard
 * output in @text, to be freed with free(). Fails if it cannot start or is killed.
 */
int workload_output(const char *const *words, char **text, struct lm_error *err);

#endif
