/*
 * A few counts under each of a few ids, such as threads or CPUs, kept sorted by id. Ids tend to be
 * close together, so small gaps are filled with unused entries, and an id is then its own index.
 */
#ifndef LM_C2C_TALLY_H
#define LM_C2C_TALLY_H

#include "base/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each user says what the tag and the two counts mean. */
struct lm_tally_entry {
	int32_t id;
	int32_t tag : 31;
	bool used : 1;
	uint64_t first;
	uint64_t second;
};

struct lm_tally {
	struct lm_tally_entry *entries;
	uint32_t count;
	int32_t first_id; /* repeated here, where reading it misses no cache */
};

/* Memory for many tallies, which are released with its arena and not singly. Starts cleared. */
struct lm_tally_store {
	struct lm_arena arena;
	void *outgrown[33]; /* lists, linked by their first bytes, by the logarithm of the room */
};

void lm_tally_release(struct lm_tally *tally);

/* The slow path of lm_tally_in(). */
struct lm_tally_entry *lm_tally_search(struct lm_tally_store *store, struct lm_tally *tally,
				       int32_t id);

/* As lm_tally_at(), for a tally that has all its entries from @store. */
static inline struct lm_tally_entry *lm_tally_in(struct lm_tally_store *store,
						 struct lm_tally *tally, int32_t id)
{
	uint32_t guess = (uint32_t)id - (uint32_t)tally->first_id;

	if (guess >= tally->count || tally->entries[guess].id != id)
		return lm_tally_search(store, tally, id);
	tally->entries[guess].used = true;
	return &tally->entries[guess];
}

/* The entry for @id, with no counts if it is new. NULL when out of memory. */
static inline struct lm_tally_entry *lm_tally_at(struct lm_tally *tally, int32_t id)
{
	return lm_tally_in(NULL, tally, id);
}

/* Drops the unused entries. Do this before reading the ids. */
void lm_tally_compact(struct lm_tally *tally);

/* Adds each of @part's counts to @sum's. Returns 0 or -ENOMEM. */
int lm_tally_merge(struct lm_tally *sum, const struct lm_tally *part);

#endif
