/* Charges the stalls of passes/waits.h to the contended stores that caused them. */
#ifndef LM_C2C_BLAME_H
#define LM_C2C_BLAME_H

#include "c2c/passes/aggregate.h"

/* Adds to the rows' metrics and the lines' contended costs, once every line has been judged. */
int lm_c2c_blame_stores(struct lm_c2c *c2c);

#endif
