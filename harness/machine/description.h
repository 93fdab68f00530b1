/* The `machine` of a results file: what someone comparing two runs wants to know of each. */
#ifndef LINESMAN_MACHINE_DESCRIPTION_H
#define LINESMAN_MACHINE_DESCRIPTION_H

#include <linesman/machine.h>

#include <jansson.h>

/* How the dotted keys of sizes in bytes start. */
#define NODE_MEMORY "node_memory."
#define CACHES "caches."

/* Never fails: what cannot be read is null. */
json_t *machine_describe(struct lm_context *context);

/* The `origin` of what is measured here: "live", "fixture" or "staged". */
const char *machine_origin(const struct lm_context *context);

/* Enters the leaves of @value in @facts, under dotted keys that start with @prefix. */
void machine_flatten(json_t *facts, const char *prefix, json_t *value);

/* One of those for people. Free it with free(). */
char *machine_fact_text(const char *key, const json_t *value);

/* For pages: [{name, value}] of all that is known but the mitigations. */
json_t *machine_rows(json_t *machine);

#endif
