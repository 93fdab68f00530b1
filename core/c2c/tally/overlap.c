#include "c2c/tally/overlap.h"

#include <errno.h>

#define LEAST_SWITCHES 10
#define ACCOMPANIED_ONE_IN 10

void lm_overlap_release(struct lm_overlap *overlap)
{
	lm_tally_release(&overlap->cpus);
}

static void add_to_slot(struct lm_overlap *overlap, uint64_t number, int32_t cpu)
{
	struct lm_overlap_slot *slot = &overlap->slots[number % LM_OVERLAP_SLOTS];

	if (slot->number != number || !slot->samples)
		*slot = (struct lm_overlap_slot){ .number = number, .cpu = cpu };
	if (cpu != slot->cpu && !slot->several_cpus) {
		slot->several_cpus = true;
		overlap->accompanied += slot->samples;
	}
	slot->samples++;
	overlap->accompanied += slot->several_cpus;
}

int lm_overlap_add(struct lm_overlap *overlap, uint64_t time, uint64_t slot_length, int32_t cpu,
		   int32_t tid)
{
	struct lm_tally_entry *last;

	if (!time || !slot_length || cpu < 0)
		return 0;
	last = lm_tally_at(&overlap->cpus, cpu);
	if (!last)
		return -ENOMEM;
	overlap->samples++;
	overlap->switches += last->first++ && last->tag != tid;
	last->tag = tid;
	add_to_slot(overlap, time / slot_length, cpu);
	return 0;
}

bool lm_overlap_took_turns(const struct lm_overlap *overlap)
{
	return !lm_overlap_is_settled(overlap) && overlap->switches >= LEAST_SWITCHES &&
	       overlap->accompanied * ACCOMPANIED_ONE_IN < overlap->samples;
}
