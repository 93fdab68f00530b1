/*
 * The two passes over runs of hardware samples: see record/skim.h. Whether a sample matters is a
 * coin toss, so each pass first sifts a run without branching, and then takes what is left.
 */
#ifndef LM_C2C_SKIM_H
#define LM_C2C_SKIM_H

#include "c2c/passes/aggregate.h"

struct lm_skimmer lm_c2c_survey_skimmer(void);
struct lm_skimmer lm_c2c_count_skimmer(void);

/* Whether the samples have what the two passes read without asking. */
static inline bool lm_c2c_is_skimmable(const struct lm_c2c *c2c, const struct lm_fixed_layout *at)
{
	return c2c->begun && !lm_c2c_is_inferred(c2c) && !c2c->has_atom_stores && at->ip &&
	       at->thread && at->address && at->data_source;
}

/* The slot of @data_source, until the next call. NULL when out of memory. */
static inline const struct lm_kind_slot *lm_c2c_kind_slot(struct lm_c2c *c2c, uint64_t data_source)
{
	const struct lm_kind_slot *slot = lm_kind_slot(c2c->kinds, data_source);

	if (__builtin_expect(slot->data_source == data_source, 1))
		return slot;
	return lm_c2c_learn_kind(c2c, data_source) ? NULL : slot;
}

#endif
