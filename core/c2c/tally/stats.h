/* Sets of samples, counted by class. */
#ifndef LM_C2C_STATS_H
#define LM_C2C_STATS_H

#include "c2c/tally/classify.h"
#include "c2c/tally/memo.h"
#include "c2c/tally/tally.h"
#include "language.h"

#define LM_CLASS_CACHE_BITS 10

/* The classes that an aggregate has met, numbered from 0. */
struct lm_class_set {
	struct lm_table classes;
	unsigned int traits; /* that all of its samples have */
	struct lm_class_slot {
		uint64_t data_source;
		uint32_t traits; /* plus one, so that 0 is an empty slot */
		int32_t number;
	} recent[1 << LM_CLASS_CACHE_BITS];
};

/* Classifies a sample into @slot. Returns the class's number, or -ENOMEM. */
int lm_class_set_add(struct lm_class_set *set, struct lm_class_slot *slot, uint64_t data_source,
		     unsigned int traits);

/* The number of a sample's class, or -ENOMEM. */
static inline int lm_class_number(struct lm_class_set *set, uint64_t data_source,
				  unsigned int traits)
{
	uint64_t both = data_source ^ (uint64_t)traits << 52; /* above the word's last field */
	struct lm_class_slot *slot = &set->recent[lm_hash_to_bits(both, LM_CLASS_CACHE_BITS)];

	if (slot->data_source == data_source && slot->traits == traits + 1)
		return slot->number;
	return lm_class_set_add(set, slot, data_source, traits);
}

static inline const struct lm_sample_class *lm_class_at(const struct lm_class_set *set, int number)
{
	return (const struct lm_sample_class *)set->classes.entries + number;
}

struct lm_c2c_stats {
	const struct lm_class_set *set;
	struct lm_tally tally; /* by class: samples, and their latencies added up */
};

/* @latency is that of all @samples together. These two return 0 or -ENOMEM. */
static inline int lm_stats_add_many(struct lm_c2c_stats *stats, int class, uint64_t samples,
				    uint64_t latency)
{
	struct lm_tally_entry *entry = lm_tally_at(&stats->tally, class);

	if (!entry)
		return -ENOMEM;
	entry->first += samples;
	entry->second += latency;
	return 0;
}

static inline int lm_stats_add(struct lm_c2c_stats *stats, int class, uint64_t latency)
{
	return lm_stats_add_many(stats, class, 1, latency);
}

#endif
