/* Which checks run, in what order, and on which CPUs. */
#ifndef LINESMAN_CHECK_RUN_PLAN_H
#define LINESMAN_CHECK_RUN_PLAN_H

#include "check/suite/suite_set.h"
#include "input/words.h"

#include <linesman/capability.h>

/* One line of the results: a check, or one of its variants. */
struct step {
	const struct check *check;
	char *name; /* the check's, with @cpu3 or @cpu_atom for a variant */
	struct lm_cpu_map *cpus; /* NULL in a replay */
	char *core_pmu;
	size_t wave; /* neighbours that have the same one, other than 0, run at once */
	json_t *missing; /* the need that is not met, or NULL */
	const json_t *saved; /* in a replay, its entry in the results of the live run */
};

struct plan {
	struct step *steps;
	size_t count;
};

struct plan_request {
	struct lm_context *context;
	struct lm_capabilities *capabilities;
	const struct lm_cpu_map *cpus;
	bool each_cpu;
};

int plan_live(const struct suite_set *suites, const struct plan_request *request, struct plan *plan,
	      struct lm_error *err);

/* Plans today's version of each check that the @results of another run hold; warns of the rest. */
void plan_replay(const struct suite_set *suites, const json_t *results,
		 struct lm_capabilities *capabilities, struct plan *plan);

/* How many steps, from @first on, run at once. */
size_t plan_wave_size(const struct plan *plan, size_t first);

/* Whether the glob matches the step, by its own name or its check's. */
bool step_matches(const struct step *step, const char *pattern);

/* Keeps the steps that match any of @filters, if there are any, and none of @excludes. */
void plan_select(struct plan *plan, const struct word_list *filters,
		 const struct word_list *excludes);

void plan_release(struct plan *plan);

#endif
