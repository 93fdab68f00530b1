#include "language.h"
#include "support/generator.h"

#include <linesman/c2c.h>

#include <criterion/criterion.h>

struct word {
	uint64_t data_source;
	uint64_t samples;
	bool no_address;
};

/* Every distinct word of two real `perf c2c record` runs, and the totals that perf 6.3 gave. */
static const struct word coffee_lake[] = {
	{ 0x1e05080144, 3826, false }, { 0x11868100242, 376, false }, { 0x1026a100142, 338, false },
	{ 0x10268100142, 146, false }, { 0x10668800842, 111, false }, { 0x10668100842, 105, false },
	{ 0x1e05080184, 63, false },   { 0x10668200842, 56, false },  { 0x1066a800842, 13, false },
	{ 0x1066a200842, 12, false },  { 0x11a68201042, 8, false },   { 0x1066a400842, 8, false },
	{ 0x10668400842, 2, false },   { 0x10668080082, 2, true },    { 0x10650100842, 2, false },
	{ 0x10468100442, 2, false },   { 0x10450100442, 2, false },   { 0x10650400842, 1, false },
	{ 0x10268100142, 1, true },    { 0x10250100142, 1, false },   { 0 },
};

static const uint64_t coffee_lake_totals[LM_C2C_NOPARSE + 1] = {
	[LM_C2C_NR_ENTRIES] = 5075, [LM_C2C_LOCKS] = 371,     [LM_C2C_LOAD] = 1186,
	[LM_C2C_LD_NOADRS] = 3,	    [LM_C2C_LD_FBHIT] = 376,  [LM_C2C_LD_L1HIT] = 485,
	[LM_C2C_LD_L2HIT] = 4,	    [LM_C2C_LD_LLCHIT] = 186, [LM_C2C_LCL_HITM] = 124,
	[LM_C2C_TOT_HITM] = 124,    [LM_C2C_LCL_DRAM] = 8,    [LM_C2C_LD_SHARED] = 8,
	[LM_C2C_STORE] = 3889,	    [LM_C2C_ST_L1HIT] = 3826, [LM_C2C_ST_L1MISS] = 63,
};

static const struct word tiger_lake[] = {
	{ 0x1e05080144, 2622, false }, { 0x10268100142, 1325, false }, { 0x1e05080184, 271, false },
	{ 0x11868100242, 149, false }, { 0x1026a100142, 32, false },   { 0x10668100842, 21, false },
	{ 0x11a68201042, 17, false },  { 0x10468100442, 17, false },   { 0x10668800842, 15, false },
	{ 0x10650100842, 4, false },   { 0x11e68140042, 1, false },    { 0x11a50201042, 1, false },
	{ 0x1066a800842, 1, false },   { 0x10450100442, 1, false },    { 0 },
};

static const uint64_t tiger_lake_totals[LM_C2C_NOPARSE + 1] = {
	[LM_C2C_NR_ENTRIES] = 4477, [LM_C2C_LOCKS] = 33,      [LM_C2C_LOAD] = 1584,
	[LM_C2C_LD_UNCACHE] = 1,    [LM_C2C_LD_FBHIT] = 149,  [LM_C2C_LD_L1HIT] = 1357,
	[LM_C2C_LD_L2HIT] = 18,	    [LM_C2C_LD_LLCHIT] = 25,  [LM_C2C_LCL_HITM] = 16,
	[LM_C2C_TOT_HITM] = 16,	    [LM_C2C_LCL_DRAM] = 18,   [LM_C2C_LD_SHARED] = 18,
	[LM_C2C_STORE] = 2893,	    [LM_C2C_ST_L1HIT] = 2622, [LM_C2C_ST_L1MISS] = 271,
};

static void assert_totals(const struct word *words, const uint64_t *expected)
{
	for (int counter = 0; counter <= LM_C2C_NOPARSE; counter++) {
		uint64_t total = 0;

		for (const struct word *word = words; word->samples; word++)
			total += word->samples *
				 lm_c2c_classify(word->data_source, !word->no_address, counter);
		cr_assert(total == expected[counter], "%s is %lu", lm_c2c_counter_name(counter),
			  (unsigned long)total);
	}
}

Test(c2c_classify, real_pebs_words_give_the_totals_that_perf_gave)
{
	assert_totals(coffee_lake, coffee_lake_totals);
	assert_totals(tiger_lake, tiger_lake_totals);
}

Test(c2c_classify, the_exact_source_is_the_truth_as_far_as_the_vendor_tells_it)
{
	static const enum lm_c2c_source truth[SERVED_COUNT] = {
		LM_C2C_FROM_L1,		  LM_C2C_FROM_FILL_BUFFER,  LM_C2C_FROM_L2,
		LM_C2C_FROM_LLC,	  LM_C2C_FROM_LOCAL_HITM,   LM_C2C_FROM_REMOTE_HITM,
		LM_C2C_FROM_REMOTE_CACHE, LM_C2C_FROM_LOCAL_MEMORY, LM_C2C_FROM_REMOTE_MEMORY,
		LM_C2C_FROM_UNCACHED,	  LM_C2C_FROM_UNKNOWN,
	};
	static const struct {
		enum vendor vendor;
		enum served served;
		enum lm_c2c_source told;
	} limits[] = {
		{ VENDOR_ZEN2, SERVED_REMOTE_HITM, LM_C2C_FROM_REMOTE_CACHE },
		{ VENDOR_ZEN3, SERVED_REMOTE_HITM, LM_C2C_FROM_REMOTE_CACHE },
		{ VENDOR_ZEN3, SERVED_LOCAL_HITM, LM_C2C_FROM_LLC },
		{ VENDOR_NEOVERSE, SERVED_FILL_BUFFER, LM_C2C_FROM_L1 },
		{ VENDOR_NEOVERSE, SERVED_LOCAL_HITM, LM_C2C_FROM_LOCAL_PEER },
		{ VENDOR_NEOVERSE, SERVED_REMOTE_HITM, LM_C2C_FROM_REMOTE_PEER },
		{ VENDOR_NEOVERSE, SERVED_REMOTE_CACHE, LM_C2C_FROM_REMOTE_PEER },
		{ VENDOR_NEOVERSE, SERVED_REMOTE_MEMORY, LM_C2C_FROM_REMOTE_PEER },
		{ VENDOR_NEOVERSE, SERVED_UNCACHED, LM_C2C_FROM_UNKNOWN },
		{ VENDOR_POWER, SERVED_FILL_BUFFER, LM_C2C_FROM_L1 },
		{ VENDOR_POWER, SERVED_UNCACHED, LM_C2C_FROM_UNKNOWN },
	};

	for (unsigned int pair = 0; pair < VENDOR_COUNT * SERVED_COUNT; pair++) {
		enum vendor vendor = pair / SERVED_COUNT;
		enum served served = pair % SERVED_COUNT;
		enum lm_c2c_source expected = truth[served];
		enum lm_c2c_source found =
			lm_c2c_classify_exactly(encode_data_source(vendor, false, served, false));

		for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
			if (limits[i].vendor == vendor && limits[i].served == served)
				expected = limits[i].told;
		}
		cr_assert(found == expected, "%s: %s, not %s", describe_vendor(vendor)->name,
			  lm_c2c_source_name(found), lm_c2c_source_name(expected));
	}
}

Test(c2c_classify, a_hitm_that_perf_drops_or_doubles_is_one_hitm)
{
	const uint64_t hitm = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(SNOOP, HITM);
	const uint64_t in_l2 = hitm | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, L2);
	const uint64_t missed = hitm | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3);
	const uint64_t zen2 = encode_data_source(VENDOR_ZEN2, false, SERVED_LOCAL_HITM, false);

	cr_assert(lm_c2c_classify(in_l2, true, LM_C2C_TOT_HITM) == 0 &&
		  lm_c2c_classify(missed, true, LM_C2C_TOT_HITM) == 0 &&
		  lm_c2c_classify(zen2, true, LM_C2C_TOT_HITM) == 2);
	cr_assert(lm_c2c_classify_exactly(in_l2) == LM_C2C_FROM_LOCAL_HITM &&
		  lm_c2c_classify_exactly(missed) == LM_C2C_FROM_LOCAL_HITM &&
		  lm_c2c_classify_exactly(zen2) == LM_C2C_FROM_LOCAL_HITM);
}
