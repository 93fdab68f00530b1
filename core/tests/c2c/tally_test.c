#include "c2c/tally/tally.h"
#include "support/generator.h"

#include <criterion/criterion.h>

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
