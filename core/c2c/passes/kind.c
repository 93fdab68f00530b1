#include "c2c/passes/aggregate.h"

/* perf's count, or a transfer that it drops. */
static uint8_t metric_of(const struct lm_c2c *c2c, const struct lm_sample_class *class)
{
	bool ranks_all = c2c->options.display == LM_C2C_DISPLAY_DEFAULT;
	bool no_hitm = !class->raises[LM_C2C_TOT_HITM];
	bool ranked = ranks_all | (no_hitm & c2c->ranked_sources >> class->source);

	/* No branch: it would be a coin toss. */
	return MAX(class->raises[c2c->metric], class->shares & ranked);
}

struct lm_kind lm_c2c_kind_of(const struct lm_c2c *c2c, int class)
{
	const struct lm_sample_class *known = lm_class_at(&c2c->classes, class);

	return (struct lm_kind){ class, known->raises[LM_C2C_LOAD], known->raises[LM_C2C_STORE],
				 metric_of(c2c, known), known->transfer };
}

/* A free slot has a data source that belongs in another. For all but one, 0 will do. */
void lm_kinds_init(struct lm_kind_slot *slots)
{
	lm_kind_slot(slots, 0)->data_source = 1;
}

static int settle(struct lm_c2c *c2c, struct lm_kind_slot *slot)
{
	if (slot->samples &&
	    lm_stats_add_many(&c2c->stats, slot->kind.class, slot->samples, slot->latency))
		return -ENOMEM;
	slot->samples = slot->latency = 0;
	return 0;
}

int lm_c2c_learn_kind(struct lm_c2c *c2c, uint64_t data_source)
{
	struct lm_kind_slot *slot = lm_kind_slot(c2c->kinds, data_source);
	int class = lm_class_number(&c2c->classes, data_source, LM_SAMPLE_ADDRESSED);
	const struct lm_sample_class *known;

	if (class < 0 || settle(c2c, slot))
		return -ENOMEM;
	known = lm_class_at(&c2c->classes, class);
	*slot = (struct lm_kind_slot){
		.data_source = data_source,
		.kind = lm_c2c_kind_of(c2c, class),
		.shares = known->shares,
		.from_fill_buffer = known->source == LM_C2C_FROM_FILL_BUFFER,
	};
	return 0;
}

int lm_c2c_settle_kinds(struct lm_c2c *c2c)
{
	for (size_t i = 0; i < ARRAY_SIZE(c2c->kinds); i++) {
		if (settle(c2c, &c2c->kinds[i]))
			return -ENOMEM;
	}
	return 0;
}
