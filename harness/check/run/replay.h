/* What a run keeps beyond its readings so that it can be judged again, and how that is found. */
#ifndef LINESMAN_CHECK_RUN_REPLAY_H
#define LINESMAN_CHECK_RUN_REPLAY_H

#include "check/privacy/secrets.h"

/*
 * Fills @described, the `suites` of the results. A user's own file is copied into the results'
 * @folder, unless that is NULL.
 */
int describe_suites(const struct suite_set *suites, const struct secrets *secrets,
		    const char *folder, json_t *described, struct lm_error *err);

/* Reads the results of the live run in @folder. */
int replay_load(const char *folder, json_t **saved, struct lm_error *err);

/* Adds today's version of each suite of that run; for a file that has gone, the run's own copy. */
int replay_add_suites(const char *folder, const json_t *saved, struct suite_set *suites,
		      struct lm_error *err);

/* Results to be filled by a replay of @saved. */
json_t *replay_results_new(const char *folder, const json_t *saved);

#endif
