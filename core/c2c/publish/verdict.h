/* What a recording shows as a whole, and what keeps it from showing more. */
#ifndef LM_C2C_VERDICT_H
#define LM_C2C_VERDICT_H

#include <linesman/c2c.h>

/* Fills in @verdict from the totals and the listed @lines, which are NULL if none was wanted. */
void lm_c2c_reach_verdict(const struct lm_c2c_totals *totals, struct lm_c2c_line *const *lines,
			  size_t line_count, struct lm_c2c_verdict *verdict);

#endif
