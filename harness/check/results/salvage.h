/* Result files for a run whose machine panicked, hung or never booted. */
#ifndef LINESMAN_CHECK_RESULTS_SALVAGE_H
#define LINESMAN_CHECK_RESULTS_SALVAGE_H

#include "check/privacy/secrets.h"

/*
 * The results in @folder, which may have none, with an error that gives @reason: on the check that
 * was running, or else as a check of its own. @console_log and @secrets may be NULL. Fails on
 * results that it cannot read, which must not be replaced.
 */
int salvage_results(const char *folder, const char *reason, const char *console_log,
		    const struct secrets *secrets, json_t **salvaged, struct lm_error *err);

#endif
