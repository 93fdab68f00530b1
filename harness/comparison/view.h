/* A linesman-compare document put into words, for the terminal and for the templates. */
#ifndef LINESMAN_COMPARISON_VIEW_H
#define LINESMAN_COMPARISON_VIEW_H

#include <linesman/base.h>

#include <jansson.h>
#include <stdio.h>

/* The document with a headline, a tone, and its rows in groups and in words. */
json_t *comparison_view(const json_t *document);

/* Prints a view for the terminal. */
void print_comparison(FILE *out, const json_t *view);

/* Writes compare.json, compare.junit.xml, compare.md and compare.html in @folder. */
int write_comparison(const char *folder, const json_t *document, const json_t *view,
		     struct lm_error *err);

/* Removes those four files, if an earlier `bench --baseline` wrote them. */
void remove_baseline_comparison(const char *folder);

#endif
