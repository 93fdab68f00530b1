/* Takes a plan through to its results, which are on disk at every moment. */
#ifndef LINESMAN_CHECK_RUN_RUNNER_H
#define LINESMAN_CHECK_RUN_RUNNER_H

#include "check/run/console.h"
#include "check/run/execution.h"
#include "check/run/folder.h"

struct runner {
	struct execution execution;
	const struct plan *plan;
	const struct tree *known;
	struct results_folder *folder;
	json_t *results;
	char *const *rerun; /* the words that, with a suite and a filter, repeat one check */
	bool partial; /* it replays a run that did not reach its end, and so cannot either */
	enum console_style style;
};

/* Fails only when the results cannot be written. */
int run_plan(const struct runner *runner, struct lm_error *err);

#endif
