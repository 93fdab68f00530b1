/* When two sampled addresses are in the same cache line: by perf's rule, or by their backing. */
#ifndef LM_C2C_LINE_KEY_H
#define LM_C2C_LINE_KEY_H

#include "c2c/tally/memo.h"
#include "c2c/tally/observation.h"

#include <errno.h>

#define LM_KEY_RULE_BITS 6
#define LM_LINE_FILTER_BITS 16
#define LM_CPUMODE_BITS 3

struct lm_line_key {
	uint64_t position; /* of the line's first byte, in the memory that the rest names */
	uint32_t memory;
	int32_t owner;
};

/* How the addresses of one mapping become keys. */
struct lm_key_rule {
	const struct lm_mapping *mapping;
	uint64_t bias;
	uint32_t memory; /* never 0, once the rule is made */
	int32_t image; /* the owner, unless that is the process */
	bool per_process;
};

/* Starts cleared. */
struct lm_key_maker {
	uint64_t line_mask;
	bool by_backing;
	struct lm_table files; /* numbers the files that perf's keys name */
	struct lm_key_rule rules[1 << LM_KEY_RULE_BITS]; /* recent ones, by a hash of the mapping */
};

void lm_key_maker_begin(struct lm_key_maker *maker, unsigned int line_size, bool by_backing);
void lm_key_maker_release(struct lm_key_maker *maker);

/* For when the mappings that it has seen are freed. The same memory keeps the same keys. */
void lm_key_maker_forget_mappings(struct lm_key_maker *maker);

/* Returns 0 or -ENOMEM. */
int lm_key_rule_make(struct lm_key_maker *maker, const struct lm_mapping *mapping,
		     struct lm_key_rule *rule);

/* What the key of address 0 would be in @mapping, unrounded. Returns 0 or -ENOMEM. */
static inline int lm_line_origin_of(struct lm_key_maker *maker, const struct lm_mapping *mapping,
				    const struct lm_observation *seen, struct lm_line_key *key)
{
	struct lm_key_rule *rule =
		&maker->rules[lm_hash_to_bits((uintptr_t)mapping, LM_KEY_RULE_BITS)];
	bool stray = maker->by_backing && lm_is_stray(mapping, seen->access.address);

	if ((rule->mapping != mapping || !rule->memory) && lm_key_rule_make(maker, mapping, rule))
		return -ENOMEM;
	key->position = rule->bias;
	key->memory = rule->memory << LM_CPUMODE_BITS | (maker->by_backing ? 0 : seen->cpumode);
	key->owner = rule->per_process || stray ? seen->pid : rule->image;
	return 0;
}

/* The key of the line that @seen touched. Returns 0 or -ENOMEM. */
static inline int lm_line_key_of(struct lm_key_maker *maker, const struct lm_observation *seen,
				 struct lm_line_key *key)
{
	if (lm_line_origin_of(maker, seen->data, seen, key))
		return -ENOMEM;
	key->position = (key->position + seen->access.address) & maker->line_mask;
	return 0;
}

/* Cheap, and enough to tell most keys apart. */
static inline uint64_t lm_line_key_sum(const struct lm_line_key *key)
{
	return key->position + key->memory;
}

/* A Bloom filter of keys, small enough for the first-level cache. Starts cleared. */
struct lm_line_filter {
	uint64_t words[(1 << LM_LINE_FILTER_BITS) / 64];
};

static inline size_t lm_line_filter_bit(const struct lm_line_key *key)
{
	return lm_hash_to_bits(lm_line_key_sum(key), LM_LINE_FILTER_BITS);
}

static inline void lm_line_filter_add(struct lm_line_filter *filter, const struct lm_line_key *key)
{
	size_t bit = lm_line_filter_bit(key);

	filter->words[bit / 64] |= 1ULL << bit % 64;
}

/* True for every key that was added, and false for nearly every other. */
static inline bool lm_line_filter_may_hold(const struct lm_line_filter *filter,
					   const struct lm_line_key *key)
{
	size_t bit = lm_line_filter_bit(key);

	return filter->words[bit / 64] >> bit % 64 & 1;
}

#endif
