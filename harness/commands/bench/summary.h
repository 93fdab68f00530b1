/* A plan's finished cases as a linesman-bench document: results/bench.schema.json. */
#ifndef LINESMAN_COMMANDS_BENCH_SUMMARY_H
#define LINESMAN_COMMANDS_BENCH_SUMMARY_H

#include "commands/bench/plan.h"

#include <time.h>

/* The run began at @started and took @seconds. */
json_t *summarize_plan(const struct plan *plan, struct lm_context *context, time_t started,
		       double seconds);

#endif
