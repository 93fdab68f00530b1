/* A linesman-bench document laid out for people: on the terminal, and for the templates. */
#ifndef LINESMAN_COMMANDS_BENCH_REPORT_H
#define LINESMAN_COMMANDS_BENCH_REPORT_H

#include <jansson.h>
#include <stdio.h>

/* @comparison is the judgement against a baseline, or NULL. */
json_t *bench_view(const json_t *document, const json_t *comparison);

/* EXIT_FAILED for a regression; EXIT_NOT_MEASURED for an error, or if nothing was measured. */
int bench_exit_status(const json_t *view);

/* Prints a view for the terminal. */
void print_bench(FILE *out, const json_t *view);

#endif
