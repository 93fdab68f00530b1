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

/* Some samples of a run. Adding one on a condition takes no branch. */
struct lm_selection {
	size_t count;
	uint8_t indices[LM_SAMPLE_RUN_LIMIT];
};

static inline size_t lm_select_if(struct lm_selection *selection, size_t count, size_t index,
				  bool wanted)
{
	selection->indices[count] = index;
	return count + wanted;
}

/* Gives each sample the class that it has if it has an address, and both its mappings are known. */
static inline int lm_c2c_classify_run(struct lm_c2c *c2c, const struct lm_sample_run *run,
				      int *classes)
{
	const uint64_t *source = run->words + run->plan->fixed.data_source;
	const size_t count = run->count, stride = lm_run_stride(run);

	for (size_t i = 0; i < count; i++) {
		classes[i] =
			lm_class_number(&c2c->classes, source[i * stride], LM_SAMPLE_ADDRESSED);
		if (classes[i] < 0)
			return -ENOMEM;
	}
	return 0;
}

#endif
