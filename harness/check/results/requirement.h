/* The needs of --require: each must be met, and a check that rests on it must reach a verdict. */
#ifndef LINESMAN_CHECK_RESULTS_REQUIREMENT_H
#define LINESMAN_CHECK_RESULTS_REQUIREMENT_H

#include <jansson.h>

/* Why @requirement is not satisfied by the checks of @results, or NULL. Free it with free(). */
char *requirement_problem(const json_t *requirement, const json_t *results);

/* The requirement as a check of the suite "require", for formats that have only checks. */
json_t *requirement_as_entry(const json_t *requirement);

#endif
