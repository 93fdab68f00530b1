/* One run of one contender, timed by hyperfine. */
#ifndef LINESMAN_COMMANDS_BENCH_TIMED_RUN_H
#define LINESMAN_COMMANDS_BENCH_TIMED_RUN_H

#include "commands/bench/plan.h"

/* Fails with the remedy unless a hyperfine that can do without a shell is in PATH. */
int find_hyperfine(const struct workbench *bench, struct lm_error *err);

/*
 * Runs the contender and adds what was measured to its runs. Returns -ENOTSUP if this release of
 * its tool says that it lacks the mode.
 */
int time_one_run(const struct workbench *bench, const struct bench_case *bench_case,
		 struct contender *contender, struct lm_error *err);

#endif
