/* The copy of a user's suite that a run keeps for its replay. */
#ifndef LINESMAN_CHECK_PRIVACY_SUITE_COPY_H
#define LINESMAN_CHECK_PRIVACY_SUITE_COPY_H

#include "check/privacy/secrets.h"

/*
 * Writes @suite to @path without its comments and anchors. Unless @secrets is NULL, what only a
 * live run needs is left out too: the values of variables, and command lines.
 */
int suite_copy_write(const struct suite *suite, const struct secrets *secrets, const char *path,
		     struct lm_error *err);

#endif
