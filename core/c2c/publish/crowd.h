/* Who made each access: its threads, its CPUs and their nodes. */
#ifndef LM_C2C_CROWD_H
#define LM_C2C_CROWD_H

#include "c2c/passes/aggregate.h"

/* For all lines, once they have their accesses. */
int lm_c2c_publish_crowds(struct lm_c2c *c2c);

#endif
