/* The results of a run: the document that results.json holds, and what follows from its checks. */
#ifndef LINESMAN_CHECK_RESULTS_RESULTS_H
#define LINESMAN_CHECK_RESULTS_RESULTS_H

#include <linesman/base.h>

#include <jansson.h>

/* Takes over @machine. @origin is "live", "fixture", "staged", "replay" or "generated". */
json_t *results_new(json_t *machine, const char *origin);

#define RESULTS_FILE "results.json"
#define READINGS_FOLDER "readings"

/* The lines that open the two lists in the draft of results.json. */
#define DRAFT_PENDING ",\"pending\": [\n"
#define DRAFT_CHECKS "], \"checks\": [\n"

/* Reads the results in @folder, also a draft that a crash has torn. -ENOENT when it has none. */
int results_load(const char *folder, json_t **results, struct lm_error *err);

/* Works out `summary`, `verified`, `unverified`, `odd_ones_out`, `problems` and `exit_status`. */
void results_conclude(json_t *results);

/* The exit status that was worked out, as --bisect wants it if @bisect. */
int results_exit_status(const json_t *results, bool bisect);

/* The entries of the checks, then bare skips for those that the run never came to. */
json_t *results_all_entries(const json_t *results);

/* Why the run is not green although none of its checks and requirements shows that; or NULL. */
const char *results_unshown_problem(const json_t *results);

/*
 * All entries, and then one in error for each requirement that is not satisfied and for an unshown
 * problem: whoever reads only JUnit or LAVA must not see green.
 */
json_t *results_entries_and_problems(const json_t *results);

/* {SUITE: [entry, ...]} for an array of @entries, in their order. */
json_t *entries_by_suite(const json_t *entries);

/* Why these results are no measurement of the machine that shows them, or NULL. */
const char *results_caveat(const json_t *results);

/* "Passed", "Failed" or "Could not measure". */
const char *results_verdict(const json_t *results);

#endif
