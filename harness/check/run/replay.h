/* What a run keeps beyond its readings so that it can be judged again, and how that is found. */
#ifndef LINESMAN_CHECK_RUN_REPLAY_H
#define LINESMAN_CHECK_RUN_REPLAY_H

#include "check/run/folder.h"
#include "check/suite/suite_set.h"

/* The `suites` of the results. A user's own file is copied into @folder, unless that is NULL. */
json_t *describe_suites(const struct suite_set *suites, const struct results_folder *folder);

/* Reads the results of the live run in @folder. */
int replay_load(const char *folder, json_t **saved, struct lm_error *err);

/* Adds today's version of each suite of that run; for a file that has gone, the run's own copy. */
int replay_add_suites(const char *folder, const json_t *saved, struct suite_set *suites,
		      struct lm_error *err);

/* Warns of each check of @saved that its suite no longer has, whose verdict would just vanish. */
void replay_warn_of_lost_checks(const json_t *saved, const struct suite_set *suites);

/* Results to be filled by a replay of @saved. */
json_t *replay_results_new(const char *folder, const json_t *saved);

#endif
