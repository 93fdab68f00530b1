/* What the names in a check's expectations refer to. */
#ifndef LINESMAN_CHECK_SUITE_METRIC_NAMES_H
#define LINESMAN_CHECK_SUITE_METRIC_NAMES_H

#include "check/suite/layers.h"
#include "check/suite/suite.h"

#define CONTROL_PREFIX "control."
#define TRUTH_PREFIX "truth."
#define MACHINE_PREFIX "machine."

/* What follows @prefix in @name, or NULL if it does not start so. */
const char *after_prefix(const char *name, const char *prefix);

/* Refuses a name that can never have a value in @check, and suggests the nearest that can. */
int metric_name_check(const struct check *check, const char *name, struct lm_error *err);

/* Whether @name is something that the probe measured, in either run. */
bool metric_is_measured(const char *name);

/* {unit, better} as the probe declares them, which may be empty; NULL for an undeclared name. */
json_t *metric_declaration(const struct probe *probe, const json_t *with, const char *name);

/*
 * Reads the key `metrics` of each layer. A declaration that several checks share need not suit them
 * all, so the object @strays gathers those that have suited none, for metrics_refuse_strays().
 */
int metrics_declare(struct check *check, const struct layers *layers, json_t *strays,
		    struct lm_error *err);
int metrics_refuse_strays(json_t *strays, struct lm_error *err);

/* {unit, better} for any @name of @check: what the suite declares, over what the probe does. */
json_t *metric_information(const struct check *check, const char *name);

#endif
