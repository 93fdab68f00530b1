/* The cases of one run. A case is a few commands, its contenders, that are timed in turns. */
#ifndef LINESMAN_COMMANDS_BENCH_PLAN_H
#define LINESMAN_COMMANDS_BENCH_PLAN_H

#include "commands/bench/profiler.h"
#include "comparison/statistics.h"

/* The rate at which `perf record` samples by default. */
#define DEFAULT_PEER_MODE "sample-4000"

enum contender_status {
	CONTENDER_OK,
	CONTENDER_SKIP,
	CONTENDER_ERROR,
};

struct contender {
	char *name; /* "bare", or the profiler's and any variant */
	const struct profiler *profiler; /* NULL for the bare run */
	const struct recipe
		*recipe; /* that it follows: the case's, or beside a template the peers' */
	const struct recipe_run *run;
	char **command;
	char *shown; /* the command without this machine's paths, and without secrets */
	enum contender_status status;
	char *reason;
	struct runs runs[MEASURES]; /* a value for each round, or none */
};

enum case_kind {
	CASE_OVERHEAD,
	CASE_WARM_START,
	CASE_COLD_START,
	CASE_GOAL,
};

struct bench_case {
	char *name; /* "GROUP/RECIPE" */
	const char *group; /* a workload, "start-up-warm", "start-up-cold" or "goal" */
	const char *description; /* of the group */
	enum case_kind kind;
	const struct recipe *recipe;
	bool clocked; /* its workload states its own time */
	struct contender *contenders; /* any bare run is first */
	size_t contender_count;
	bool finished;
};

struct plan {
	struct catalogue *catalogue;
	struct profilers profilers;
	const struct recipe *peer_mode; /* what known tools do beside templates; may be NULL */
	struct bench_case *cases;
	size_t case_count;
};

/* Adds a user's NAME=COMMAND to the catalogue. @argument is changed, and must outlive it. */
int plan_add_workload(struct plan *plan, char *argument, struct lm_error *err);

/* With a NULL @name, the default if the catalogue has it. */
int plan_choose_peer_mode(struct plan *plan, const char *name, struct lm_error *err);

/* Lists the cases that match any of @filters: by their whole name, or by either half of it. */
int plan_cases(struct plan *plan, const struct workbench *bench, const struct word_list *filters,
	       struct lm_error *err);

/* A catalogue's command with its folders filled in. Free it with words_free(). */
char **locate_command(const struct workbench *bench, char *const *command);

/* The case's bare run if that has gone well, or NULL. */
const struct contender *bare_run(const struct bench_case *bench_case);

void plan_free(struct plan *plan);

#endif
