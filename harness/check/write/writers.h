/* The results in each format. No writer judges anything: all is in the document. */
#ifndef LINESMAN_CHECK_WRITE_WRITERS_H
#define LINESMAN_CHECK_WRITE_WRITERS_H

#include <linesman/base.h>

#include <jansson.h>
#include <stdio.h>

/* Whether @out can show colours and redraw a line. */
bool is_capable_terminal(FILE *out);

/* Text. Every line starts with @prefix. */
void write_heading(FILE *out, const json_t *results, const char *prefix);
void write_summary(FILE *out, const json_t *results, const char *prefix);

/* One line for the check, whose name is padded to @width, and its details if it went wrong. */
void write_check_line(FILE *out, const json_t *entry, int width);

/* All that someone needs in order to follow up a failure or an error. */
void write_details(FILE *out, const json_t *entry, const char *prefix);

/* KTAP as it comes. @number counts from 1. */
void write_ktap_plan(FILE *out, const json_t *results);
void write_ktap_result(FILE *out, const json_t *entry, size_t number);
/* The results after the first @written, and the summary. */
void write_ktap_rest(FILE *out, const json_t *results, size_t written);

/* Whole files. */
void write_junit(FILE *out, const json_t *results);
void write_ktap(FILE *out, const json_t *results);
void write_lava(FILE *out, const json_t *results);

int write_check_page(const char *path, const json_t *results, struct lm_error *err);

#endif
