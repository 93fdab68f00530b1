/* The `machine` of a results file: what someone comparing two runs wants to know of each. */
#ifndef LINESMAN_MACHINE_DESCRIPTION_H
#define LINESMAN_MACHINE_DESCRIPTION_H

#include <linesman/machine.h>

#include <jansson.h>

/* Never fails: what cannot be read is null. */
json_t *machine_describe(struct lm_context *context);

#endif
