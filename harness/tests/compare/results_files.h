/* Generated checks, as JSON text, and results files of them. The checks are of the suite "s". */
#ifndef TESTS_COMPARE_RESULTS_FILES_H
#define TESTS_COMPARE_RESULTS_FILES_H

#include "support/run.h"

/* A check with only the keys of the contract. */
char *check(const char *name, const char *status);

/* A check that passed five times, with values of "m" about @centre that lie @step apart. */
char *repeated(const char *name, const char *better, double centre, double step);

/* The check "c", which passed once with this "m". Lower is better. */
char *single(const char *unit, double value);

/* These return the path. The first two add a check that passes. */
char *results_on(const char *file, const char *machine, const char *checks);
char *results(const char *file, const char *checks);
char *results_with(const char *file, const char *keys, const char *checks);
char *results_of_day(int day, const char *host, const char *kernel, const char *checks);

/* Compares a.json with b.json, having put these checks in them. */
struct run compare_checks(const char *before, const char *after);

void assert_text_at(const json_t *document, const char *path, const char *expected);

#endif
