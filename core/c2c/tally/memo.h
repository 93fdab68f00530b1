/* A shortcut into a table: by a cheap hash, the index of the entry that was last found. */
#ifndef LM_C2C_MEMO_H
#define LM_C2C_MEMO_H

#include "base/table.h"

#include <string.h>

#define LM_MEMO_BITS 15
#define LM_MEMO_SIZE (1 << LM_MEMO_BITS)

/* Fibonacci hashing: a number of @bits bits that depends on all of @value's. */
static inline size_t lm_hash_to_bits(uint64_t value, unsigned int bits)
{
	return value * 0x9e3779b97f4a7c15 >> (64 - bits);
}

static inline uint32_t *lm_memo_slot(uint32_t memo[LM_MEMO_SIZE], uint64_t hash)
{
	return &memo[lm_hash_to_bits(hash, LM_MEMO_BITS)];
}

/* The entry at @index, if it has @key. Inlined, the comparison is a few instructions. */
static inline void *lm_recall(const struct lm_table *table, uint32_t index, const void *key,
			      size_t size)
{
	void *entry = index < table->count ? lm_table_at(table, index) : NULL;

	return entry && !memcmp(entry, key, size) ? entry : NULL;
}

#endif
