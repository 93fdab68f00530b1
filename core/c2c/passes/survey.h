/* The first pass: which lines may be contended, and which of them are worth their detail. */
#ifndef LM_C2C_SURVEY_H
#define LM_C2C_SURVEY_H

#include "c2c/passes/aggregate.h"

/* Settles the evidence, the line size and the display metric, at the first sample. */
void lm_c2c_begin(struct lm_c2c *c2c);
/* Whether the line of @address overlaps a `keep` range. */
bool lm_c2c_keeps(const struct lm_c2c *c2c, uint64_t address, pid_t pid);
int lm_c2c_survey(struct lm_c2c *c2c, const struct lm_observation *seen);
/* Ends the first pass. */
int lm_c2c_choose_lines(struct lm_c2c *c2c);

#endif
