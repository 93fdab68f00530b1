/* Gathers the contended lines that have one cause into one finding. */
#ifndef LM_C2C_FINDINGS_H
#define LM_C2C_FINDINGS_H

#include "c2c/passes/aggregate.h"

/* Makes the findings of the listed lines, which are ranked and named by now. */
int lm_c2c_publish_findings(struct lm_c2c *c2c);

#endif
