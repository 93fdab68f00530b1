#include "c2c/tally/tally.h"

#include "language.h"

#include <string.h>

#define FILLED_GAP 16

/* Ids that have proved to be close get room in whole blocks, which spares most insertions. */
#define BLOCK 8

void lm_tally_release(struct lm_tally *tally)
{
	free(tally->entries);
	*tally = (struct lm_tally){ 0 };
}

/* A binary search whose steps compile to conditional moves: its branches would be coin tosses. */
static uint32_t lower_bound(const struct lm_tally *tally, int32_t id)
{
	uint32_t low = 0;

	if (!tally->count || id <= tally->first_id)
		return 0;
	for (uint32_t span = tally->count; span > 1; span -= span / 2)
		low = tally->entries[low + span / 2].id < id ? low + span / 2 : low;
	return low + (tally->entries[low].id < id);
}

/* The room for @count entries, which is a power of two. */
static size_t room_for(size_t count)
{
	return count > 1 ? 2ULL << (63 - __builtin_clzll(count - 1)) : count;
}

/* A copy of @tally's entries with more room, in place of the old ones. NULL when out of memory. */
static struct lm_tally_entry *grow(struct lm_tally_store *store, const struct lm_tally *tally,
				   size_t room)
{
	void **list, *entries;

	if (!store)
		return reallocarray(tally->entries, room, sizeof(*tally->entries));
	list = &store->outgrown[__builtin_ctzll(room)];
	entries = *list ?: lm_arena_allocate(&store->arena, room, sizeof(*tally->entries));
	if (*list)
		memcpy(list, entries, sizeof(*list));
	if (!entries || !tally->count)
		return entries;
	memcpy(entries, tally->entries, tally->count * sizeof(*tally->entries));
	list = &store->outgrown[__builtin_ctzll(room_for(tally->count))];
	memcpy(tally->entries, list, sizeof(*list));
	*list = tally->entries;
	return entries;
}

/* Inserts unused entries for the ids from @low to @high at @index. */
static int insert(struct lm_tally_store *store, struct lm_tally *tally, uint32_t index, int64_t low,
		  int64_t high)
{
	size_t added = high - low + 1;
	struct lm_tally_entry *entries = tally->entries;

	if (room_for(tally->count + added) > room_for(tally->count))
		entries = grow(store, tally, room_for(tally->count + added));
	if (!entries)
		return -ENOMEM;
	memmove(&entries[index + added], &entries[index],
		(tally->count - index) * sizeof(*entries));
	for (size_t i = 0; i < added; i++)
		entries[index + i] = (struct lm_tally_entry){ .id = low + (int64_t)i };
	*tally = (struct lm_tally){ entries, tally->count + added, entries[0].id };
	return 0;
}

struct lm_tally_entry *lm_tally_search(struct lm_tally_store *store, struct lm_tally *tally,
				       int32_t id)
{
	uint32_t index = lower_bound(tally, id);

	if (index == tally->count || tally->entries[index].id != id) {
		int64_t before = index ? tally->entries[index - 1].id : INT64_MIN / 2;
		int64_t after = index < tally->count ? tally->entries[index].id : INT64_MAX / 2;
		bool joins_before = id - before <= FILLED_GAP,
		     joins_after = after - id <= FILLED_GAP;
		int32_t block = joins_before || joins_after ? BLOCK : 1;
		int64_t low = joins_before ? before + 1 : id & -block;
		int64_t high = joins_after ? after - 1 : id | (block - 1);

		if (insert(store, tally, index, low, high))
			return NULL;
		index += id - low;
	}
	tally->entries[index].used = true;
	return &tally->entries[index];
}

void lm_tally_compact(struct lm_tally *tally)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < tally->count; i++) {
		bool used = tally->entries[i].used;

		tally->entries[count] = tally->entries[i];
		count += used;
	}
	tally->count = count;
}

int lm_tally_merge(struct lm_tally *sum, const struct lm_tally *part)
{
	for (uint32_t i = 0; i < part->count; i++) {
		struct lm_tally_entry *entry = lm_tally_at(sum, part->entries[i].id);

		if (!entry)
			return -ENOMEM;
		entry->first += part->entries[i].first;
		entry->second += part->entries[i].second;
	}
	return 0;
}
