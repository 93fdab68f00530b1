/* Each chosen line's verdict and cost, from its judges and from what other lines tell of it. */
#ifndef LM_C2C_RULINGS_H
#define LM_C2C_RULINGS_H

#include "c2c/passes/aggregate.h"

/* Sets each line's sharing, and for inferred evidence its metric and whether it is listed. */
int lm_c2c_rule_on_lines(struct lm_c2c *c2c);

static inline enum lm_c2c_sharing lm_c2c_sharing_of(enum lm_verdict verdict)
{
	static const enum lm_c2c_sharing sharing[LM_VERDICT_COUNT] = {
		[LM_VERDICT_UNCONTENDED] = LM_C2C_NOT_CONTENDED,
		[LM_VERDICT_FALSE_SHARING] = LM_C2C_FALSE_SHARING,
		[LM_VERDICT_TRUE_SHARING] = LM_C2C_TRUE_SHARING,
		[LM_VERDICT_MIXED] = LM_C2C_MIXED_SHARING,
		[LM_VERDICT_UNKNOWN] = LM_C2C_SHARING_UNKNOWN,
	};

	return sharing[verdict];
}

#endif
