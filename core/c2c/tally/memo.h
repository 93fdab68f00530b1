/* A shortcut into a table: by a cheap hash, the index of the entry that was last found. */
#ifndef LM_C2C_MEMO_H
#define LM_C2C_MEMO_H

#include "base/table.h"
#include "language.h"

#include <string.h>

#define LM_MEMO_SET_BITS 14
#define LM_MEMO_TAG_BITS 10

/* Starts cleared. A way has more bits of the hash below its index, which may lose its highest. */
struct lm_memo {
	uint32_t sets[1 << LM_MEMO_SET_BITS][2];
};

/* Where a memo keeps one hash. */
struct lm_memo_place {
	uint32_t *ways;
	uint32_t tag;
};

/* Fibonacci hashing: a number of @bits bits that depends on all of @value's. */
static inline size_t lm_hash_to_bits(uint64_t value, unsigned int bits)
{
	return value * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* The sets that one group of keys uses: no more than it needs, so that they stay in the cache. */
struct lm_memo_part {
	uint32_t (*sets)[2];
	size_t mask;
};

/* The parts of several groups may overlap, and one that has grown has forgotten its keys. */
static inline struct lm_memo_part lm_memo_part(struct lm_memo *memo, size_t group, size_t keys)
{
	size_t size = MIN(4ULL << (63 - __builtin_clzll(keys | 32)), ARRAY_SIZE(memo->sets));

	return (struct lm_memo_part){ &memo->sets[group * size % ARRAY_SIZE(memo->sets)],
				      size - 1 };
}

static inline struct lm_memo_place lm_memo_place(struct lm_memo_part part, uint64_t hash)
{
	size_t bits = lm_hash_to_bits(hash, LM_MEMO_SET_BITS + LM_MEMO_TAG_BITS);

	return (struct lm_memo_place){ part.sets[bits >> LM_MEMO_TAG_BITS & part.mask],
				       bits % (1 << LM_MEMO_TAG_BITS) };
}

/* The likeliest index. It is one that was noted, or 0. */
static inline uint32_t lm_memo_guess(struct lm_memo_place place)
{
	return place.ways[place.ways[0] % (1 << LM_MEMO_TAG_BITS) != place.tag] >> LM_MEMO_TAG_BITS;
}

/* The entry at the likeliest index, if it has @key. Inlined, that is a few instructions. */
static inline void *lm_memo_find(struct lm_memo_place place, const struct lm_table *table,
				 const void *key, size_t size)
{
	void *entry = table->count ? lm_table_at(table, lm_memo_guess(place)) : NULL;

	return entry && !memcmp(entry, key, size) ? entry : NULL;
}

/* Returns @entry, which is of @table or NULL. The table must never lose an entry. */
static inline void *lm_memo_note(struct lm_memo_place place, const struct lm_table *table,
				 void *entry)
{
	if (entry) {
		place.ways[1] = place.ways[0];
		place.ways[0] = ((char *)entry - table->entries) / table->entry_size
					<< LM_MEMO_TAG_BITS |
				place.tag;
	}
	return entry;
}

/* As lm_table_add(). */
static inline void *lm_memo_add(struct lm_memo_place place, struct lm_table *table, const void *key,
				size_t size)
{
	return lm_memo_find(place, table, key, size)
		       ?: lm_memo_note(place, table, lm_table_add(table, key));
}

#endif
