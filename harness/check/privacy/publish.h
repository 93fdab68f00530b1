/* Checks run in a private folder. Only a masked copy of their readings reaches the results. */
#ifndef LINESMAN_CHECK_PRIVACY_PUBLISH_H
#define LINESMAN_CHECK_PRIVACY_PUBLISH_H

#include "check/privacy/secrets.h"

/*
 * Copies the folder @from to @to; as it is if @secrets is NULL. Sets @altered if a replay may judge
 * the copy otherwise: a secret was blanked in what it reads, or a recording that could not be
 * masked was left out.
 */
int publish_readings(const struct secrets *secrets, const char *from, const char *to, bool *altered,
		     struct lm_error *err);

#endif
