/* Reads the keys of a check that add up over its layers: needs, expectations and advice. */
#ifndef LINESMAN_CHECK_SUITE_CHECK_LISTS_H
#define LINESMAN_CHECK_SUITE_CHECK_LISTS_H

#include "check/suite/layers.h"
#include "check/suite/suite.h"

/* Refuses `named-needs` unless each stands for sound needs. */
int named_needs_check(const struct suite *suite, struct lm_error *err);

/* Fills in the lists of @check, whose runs are known. Release them even if this fails. */
int check_lists_read(struct check *check, const struct layers *layers, struct lm_error *err);
void check_lists_release(struct check *check);

#endif
