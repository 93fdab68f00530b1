/*
 * A sample's call path. The kernel's own chain follows frame pointers. For user code that keeps
 * none, perf records the CPU's call stack (--call-graph lbr) or a copy of the stack (dwarf).
 */
#ifndef LM_C2C_CALL_PATH_H
#define LM_C2C_CALL_PATH_H

#include "c2c/passes/aggregate.h"

/* Whether copies of stacks are of this machine's architecture, and so make sense. */
bool lm_c2c_can_unwind(const struct lm_recording *recording);
/* Enters the sample's call path, if that is wanted, and sets @seen's frame. */
int lm_c2c_trace_call_path(struct lm_c2c *c2c, const struct lm_sample *sample,
			   struct lm_observation *seen);

#endif
