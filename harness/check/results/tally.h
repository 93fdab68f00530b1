/* How many checks ended in each way. */
#ifndef LINESMAN_CHECK_RESULTS_TALLY_H
#define LINESMAN_CHECK_RESULTS_TALLY_H

#include "check/results/entry.h"

struct status_tally {
	size_t checks;
	size_t statuses[STATUS_COUNT];
	size_t known; /* of the failures */
	size_t unexpected_passes;
	double seconds;
};

void tally_add(struct status_tally *tally, const json_t *entry);
struct status_tally tally_of(const json_t *entries);

/* The failures that no file of known ones excuses. */
static inline size_t tally_new_failures(const struct status_tally *tally)
{
	return tally->statuses[STATUS_FAIL] - tally->known;
}

/* The `summary` of the results. */
json_t *tally_summary(const struct status_tally *tally, size_t not_run);

#endif
