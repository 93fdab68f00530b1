/* Times a plan's cases. In each round every contender runs once, so that drift hits all alike. */
#ifndef LINESMAN_COMMANDS_BENCH_ROUNDS_H
#define LINESMAN_COMMANDS_BENCH_ROUNDS_H

#include "commands/bench/plan.h"

struct schedule {
	long rounds; /* exactly so many; 0 for enough to be precise, as time allows */
	const char *baseline; /* the profiler that others will be judged against, or NULL */
	double threshold; /* of that judgement */
	double confidence;
};

/* Shows its progress on stderr. What goes wrong in a case is in its contenders' statuses. */
int run_cases(struct plan *plan, const struct workbench *bench, const struct schedule *schedule,
	      struct lm_error *err);

#endif
