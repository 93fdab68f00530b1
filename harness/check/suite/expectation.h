/*
 * What a check asserts:
 *   A OP B      A OP X OP B      X between A and B      X within N% of B      X within N of B
 * Each may end with `if NEED`.
 */
#ifndef LINESMAN_CHECK_SUITE_EXPECTATION_H
#define LINESMAN_CHECK_SUITE_EXPECTATION_H

#include <linesman/base.h>

#include <jansson.h>

struct expectation;

int expectation_parse(const char *text, struct expectation **expectation, struct lm_error *err);
void expectation_free(struct expectation *expectation);

/* What follows its `if`, unchecked; NULL if it has none. */
const char *expectation_condition(const struct expectation *expectation);

/* The names that it uses, in order; NULL past the last. */
const char *expectation_name_at(const struct expectation *expectation, size_t index);

/*
 * Its entry in the results: {expect, subject, observed, expected, ok}, where `expected` is the
 * bound in figures, and `undefined` names a metric that has no value.
 */
json_t *expectation_judge(const struct expectation *expectation, const json_t *metrics);

/* "share = 0.42, expected >= 0.9" for such an entry. Free it with free(). */
char *expectation_describe(const json_t *judged);

#endif
