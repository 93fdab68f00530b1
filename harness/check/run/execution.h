/* Carries out one step: its repeats, their retries, and in each the run and its control. */
#ifndef LINESMAN_CHECK_RUN_EXECUTION_H
#define LINESMAN_CHECK_RUN_EXECUTION_H

#include "check/privacy/secrets.h"
#include "check/run/plan.h"

struct execution {
	struct lm_context *context;
	struct lm_capabilities *capabilities;
	const char *root; /* the absolute path from which each entry's `folder` leads, or NULL */
	const char *workspace; /* the private folder in which checks run */
	const struct secrets *secrets; /* NULL if nothing is to be masked */
	int kernel_log; /* one for the whole run, so that no warning falls between two checks */
	long repeats;
	bool emulated;
};

/* Runs the step, or judges its saved readings, and completes @entry. */
void execute_step(const struct execution *execution, const struct step *step, json_t *entry);

/* The kernel's warnings since the last call, as an array of lines. */
json_t *take_kernel_warnings(const struct execution *execution);

#endif
