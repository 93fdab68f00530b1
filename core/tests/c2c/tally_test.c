#include "c2c/tally/abacus.h"
#include "support/generator.h"

#include <criterion/criterion.h>
#include <string.h>

#define IDS 200

Test(c2c_tally, counts_close_and_distant_ids_and_lists_only_those_it_was_given)
{
	struct lm_tally tally = { 0 };
	uint64_t expected[IDS] = { 0 }, state = 1;
	int32_t ids[IDS] = { INT32_MIN };
	size_t wrong = 0, listed = 0;

	for (size_t i = 1; i < IDS; i++)
		ids[i] = (i == 1 ? -40 : ids[i - 1]) + 1 + (int32_t)random_below(&state, 30);
	ids[IDS - 1] = INT32_MAX;
	for (size_t step = 0; step < 400; step++) {
		size_t index = step < 2 ? step * (IDS - 1) : random_below(&state, IDS);

		lm_tally_at(&tally, ids[index])->first++;
		expected[index]++;
	}
	lm_tally_compact(&tally);
	for (size_t i = 0; i < IDS; i++) {
		if (!expected[i])
			continue;
		wrong += listed >= tally.count || tally.entries[listed].id != ids[i] ||
			 tally.entries[listed].first != expected[i];
		listed++;
	}
	cr_assert(!wrong && listed == tally.count);
	lm_tally_release(&tally);
}

Test(c2c_tally, tallies_that_reuse_each_others_memory_keep_their_own_counts)
{
	enum {
		TALLIES = 2000,
		WIDTH = 40
	};
	struct lm_tally *tallies = calloc(TALLIES, sizeof(*tallies));
	struct lm_tally_store store = { 0 };
	size_t wrong = 0;

	for (int32_t i = 0; i < TALLIES; i++) {
		for (int32_t step = 0; step < WIDTH; step++)
			lm_tally_in(&store, &tallies[i], step * 7 % WIDTH - 3)->first += i;
	}
	for (uint32_t i = 0; i < TALLIES; i++) {
		lm_tally_compact(&tallies[i]);
		wrong += tallies[i].count != WIDTH;
		for (uint32_t at = 0; at < tallies[i].count; at++)
			wrong += tallies[i].entries[at].id != (int32_t)at - 3 ||
				 tallies[i].entries[at].first != i;
	}
	lm_arena_release(&store.arena);
	free(tallies);
	cr_assert_eq(wrong, 0);
}

/* Ids from @lowest, @spacing apart, get counts below @limit. */
static void check_abacus(int32_t lowest, int32_t spacing, uint32_t ids, uint64_t limit,
			 uint32_t tags)
{
	struct lm_abacus_count expected[IDS] = { 0 };
	struct lm_tally_store store = { 0 };
	struct lm_abacus abacus = { 0 };
	uint64_t state = ids;
	size_t wrong = 0, listed = 0;

	for (size_t step = 0; step < 20000; step++) {
		int32_t index = (int32_t)random_below(&state, ids);
		struct lm_abacus_count added = { .id = lowest + index * spacing };

		added.tag = (int32_t)random_below(&state, tags);
		added.first = random_below(&state, limit);
		added.second = random_below(&state, limit);
		wrong += lm_abacus_add(&store, &abacus, added) != 0;
		added.first += expected[index].first;
		added.second += expected[index].second;
		expected[index] = added;
	}
	LM_FOREACH_COUNT(at, &abacus)
		wrong += listed == ids ||
			 memcmp(&at.count, &expected[listed++], sizeof(at.count)) != 0;
	cr_assert(!wrong && listed == ids && lm_abacus_room(&abacus) >= ids, "from %d", lowest);
	lm_arena_release(&store.arena);
}

Test(c2c_abacus, lists_ids_in_order_even_when_nothing_was_counted)
{
	check_abacus(-1, 1, 64, 1, 1);
	check_abacus(INT32_MIN, 1, 5, 1, 1);
	check_abacus(INT32_MAX - 4, 1, 5, 1, 1);
	check_abacus(1000, 3, IDS, 2, 1);
}

Test(c2c_abacus, loses_no_count_that_outgrows_its_cell)
{
	check_abacus(1, 1, 3, 10, 1);
	check_abacus(2, 1, 16, 2 * LM_ABACUS_LIMIT, 1);
	check_abacus(3, 1, 16, 1ULL << 40, 1);
}

Test(c2c_abacus, an_id_has_its_last_tag)
{
	check_abacus(4, 1, 16, 2, 2);
}
