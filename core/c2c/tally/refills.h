/*
 * Loads that find one and the same line missing again and again. Plain stores of two threads to a
 * line give these in place of HITM. A stream hits fill buffers as often, but on ever other lines.
 */
#ifndef LM_C2C_REFILLS_H
#define LM_C2C_REFILLS_H

#include "c2c/tally/line_key.h"

/* A loop that misses by itself goes over more than an L1 cache: eight lines or more to a slot. */
#define LM_REFILL_SLOT_BITS 6

struct lm_refill_slot {
	struct lm_line_key key;
	unsigned int lead; /* of that line's hits over those of the slot's other lines */
};

/* Starts cleared. */
struct lm_refills {
	uint64_t count; /* the hits on lines that were well in the lead */
	struct lm_refill_slot slots[1 << LM_REFILL_SLOT_BITS];
};

/* Takes a load that hit a fill buffer. */
void lm_refills_add(struct lm_refills *refills, const struct lm_line_key *key);

#endif
