/* Capabilities and needs as the results hold them. */
#ifndef LINESMAN_CHECK_RUN_NEEDS_H
#define LINESMAN_CHECK_RUN_NEEDS_H

#include "check/suite/suite.h"

#include <linesman/capability.h>

/* Probes each capability that is not a family. */
void capabilities_probe_all(struct lm_capabilities *capabilities);

/* {NAME: {available, value, detail, remedy}} for those that are known so far, and back. */
json_t *capabilities_to_json(const struct lm_capabilities *capabilities);
int capabilities_from_json(json_t *object, struct lm_capabilities **capabilities,
			   struct lm_error *err);

/* {need, subject, cause, remedy} for the first of @needs that is known not to be met, or NULL. */
json_t *first_missing_need(struct lm_capabilities *capabilities, char *const *needs);

/* The same for the first of a check's needs that is not met, stated or implied by its evidence. */
json_t *check_missing_need(struct lm_capabilities *capabilities, const struct check *check);

/* The same for evidence that this machine cannot give. */
json_t *evidence_missing_need(struct lm_capabilities *capabilities, const struct check *check,
			      const char *evidence);

/* The first of @needs of which a replayed run's capabilities say nothing, or NULL. */
const char *first_unrecorded_need(struct lm_capabilities *capabilities, char *const *needs);

/* Sets the machine.* that @check uses in @metrics. It probes all that its expectations rest on. */
void check_add_machine_values(struct lm_capabilities *capabilities, const struct check *check,
			      json_t *metrics);

/* Whether @check runs anything under perf events, by its probe or by a workload that needs them. */
bool check_uses_perf_events(const struct check *check);

/* {need, met, reason} for a need of --require. What nothing says to be met is not. */
json_t *requirement_judge(struct lm_capabilities *capabilities, const char *need);

/* "needs NEED: CAUSE; REMEDY". Free it with free(). */
char *missing_need_reason(const json_t *missing);

#endif
