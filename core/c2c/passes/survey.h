/* The first pass: which lines may be contended, and which of them are worth their detail. */
#ifndef LM_C2C_SURVEY_H
#define LM_C2C_SURVEY_H

#include "c2c/passes/aggregate.h"

/* Settles the evidence, the line size and the display metric, at the first sample. */
void lm_c2c_begin(struct lm_c2c *c2c);
/* Whether the line of @address overlaps a `keep` range. */
bool lm_c2c_keeps(const struct lm_c2c *c2c, uint64_t address, pid_t pid);

/* The line of @seen, which has its data mapping, until another is met. NULL without memory. */
static inline struct lm_line *lm_c2c_meet_line(struct lm_c2c *c2c,
					       const struct lm_observation *seen)
{
	struct lm_line_key key;

	if (lm_line_key_of(&c2c->keys, seen, &key))
		return NULL;
	return lm_memo_add(lm_memo_place(lm_c2c_line_memo(c2c), lm_line_key_sum(&key)), &c2c->lines,
			   &key, sizeof(key));
}

int lm_c2c_survey(struct lm_c2c *c2c, const struct lm_observation *seen);
/* Ends the first pass. */
int lm_c2c_choose_lines(struct lm_c2c *c2c);

#endif
