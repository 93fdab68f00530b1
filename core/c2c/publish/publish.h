/* From the rows of the chosen lines to the structs that callers read. */
#ifndef LM_C2C_PUBLISH_H
#define LM_C2C_PUBLISH_H

#include "c2c/passes/aggregate.h"

/* Completes the totals, and judges, orders and names the lines. */
int lm_c2c_publish(struct lm_c2c *c2c);

#endif
