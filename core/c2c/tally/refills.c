#include "c2c/tally/refills.h"

#include "language.h"

/* One of eight lines that are hit alike gets so far ahead about once in a million hits. */
#define TELLING_LEAD 8
/* A line that has gone quiet gives its slot up after so many hits on others. */
#define LONGEST_LEAD 32

/* Each slot holds a majority vote among its lines. */
void lm_refills_add(struct lm_refills *refills, const struct lm_line_key *key)
{
	struct lm_refill_slot *slot =
		&refills->slots[lm_hash_to_bits(lm_line_key_sum(key), LM_REFILL_SLOT_BITS)];

	if (!slot->lead)
		slot->key = *key;
	if (memcmp(&slot->key, key, sizeof(*key)) != 0) {
		slot->lead--;
		return;
	}
	refills->count += slot->lead >= TELLING_LEAD;
	slot->lead = MIN(slot->lead + 1, LONGEST_LEAD);
}
