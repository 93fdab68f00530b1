/* What the passes ask of a sample's class, and a cache of that by the data source. */
#ifndef LM_C2C_KIND_H
#define LM_C2C_KIND_H

#include "c2c/tally/memo.h"

#define LM_KIND_BITS 9

struct lm_kind {
	int32_t class;
	uint8_t load;
	uint8_t store;
	uint8_t metric; /* what it adds to the display metric */
	uint8_t transfer;
};

/* Of hardware samples that have an address, and both their mappings. */
struct lm_kind_slot {
	uint64_t data_source;
	struct lm_kind kind;
	uint64_t samples; /* that are not in the totals yet */
	uint64_t latency; /* of those */
	bool shares;
	bool from_fill_buffer;
};

struct lm_c2c;

struct lm_kind lm_c2c_kind_of(const struct lm_c2c *c2c, int class);

/* Before the first sample. */
void lm_kinds_init(struct lm_kind_slot *slots);

/* Where @data_source belongs. It is there if the slot has that data source. */
static inline struct lm_kind_slot *lm_kind_slot(struct lm_kind_slot *slots, uint64_t data_source)
{
	return &slots[lm_hash_to_bits(data_source, LM_KIND_BITS)];
}

/* These two return 0 or -ENOMEM. The first puts @data_source into its slot. */
int lm_c2c_learn_kind(struct lm_c2c *c2c, uint64_t data_source);
/* Moves what all slots have counted into the totals. */
int lm_c2c_settle_kinds(struct lm_c2c *c2c);

#endif
