/* Turns a line's rows into the accesses that callers read. */
#ifndef LM_C2C_PUBLISH_ACCESS_H
#define LM_C2C_PUBLISH_ACCESS_H

#include "c2c/passes/aggregate.h"

int lm_c2c_publish_placement(struct lm_c2c *c2c, const struct lm_physical_trail *trail,
			     const struct lm_c2c_placement **placement);
/* Gives the line its accesses, and its names. */
int lm_c2c_publish_accesses(struct lm_c2c *c2c, struct lm_line_detail *detail);

#endif
