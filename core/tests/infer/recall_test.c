#include "infer/recall.h"

#include <criterion/criterion.h>
#include <unistd.h>

#define IP 0x400000
#define MILLISECOND 1000000ULL

static struct lm_recall recall;
static uint64_t now = MILLISECOND;

static void begin(void)
{
	lm_recall_init(&recall);
}

static void end(void)
{
	lm_recall_release(&recall);
}

TestSuite(recall, .init = begin, .fini = end);

static void see(uint64_t address, int times)
{
	while (times--) {
		struct lm_block block = { .outcome = LM_TICK_NO_ACCESS,
					  .count = 1,
					  .accesses = { { .ip = IP, .address = address } } };

		lm_recall_apply(&recall, 1, now, &block);
	}
}

/* Where the time of a doubtful tick goes; 0 for nowhere. */
static uint64_t doubt(uint32_t tid, uint64_t suspected)
{
	struct lm_block block = { .outcome = LM_TICK_LOST_ADDRESS,
				  .lost = { .ip = IP, .address = suspected } };

	lm_recall_apply(&recall, tid, now, &block);
	return block.count && block.accesses[0].flags & LM_ACCESS_RECALLED
		       ? block.accesses[0].address
		       : 0;
}

Test(recall, gives_a_lost_address_only_while_one_thread_keeps_using_it)
{
	cr_expect_eq(doubt(1, 0), 0);
	see(0x1000, 1);
	cr_expect_eq(doubt(1, 0), 0);
	see(0x1000, 1);
	cr_expect_eq(doubt(1, 0), 0x1000);
	cr_expect_eq(doubt(2, 0), 0);
	see(0x2000, 4);
	cr_expect_eq(doubt(1, 0), 0);
	see(0x2000, 4);
	cr_expect_eq(doubt(1, 0), 0x2000);
	now += 300 * MILLISECOND;
	cr_expect_eq(doubt(1, 0), 0);
}

Test(recall, a_watchpoint_confirms_a_suspected_access_but_supplies_no_lost_address)
{
	const struct lm_access hit = { .ip = IP, .address = 0x1000 };

	cr_expect_eq(doubt(1, 0x1000), 0);
	lm_recall_hit(&recall, 1, now, &hit);
	lm_recall_hit(&recall, 1, now, &hit);
	cr_expect_eq(doubt(1, 0x1000), 0x1000);
	cr_expect_eq(doubt(1, 0x1008), 0);
	cr_expect_eq(doubt(1, 0), 0);
}

Test(recall, an_access_that_only_a_loops_entry_skips_is_certain_once_ticks_keep_coming)
{
	for (int ticks = 1; ticks <= 8; ticks++) {
		struct lm_block block = {
			.outcome = LM_TICK_LOST_ADDRESS,
			.lost = { .ip = IP, .address = 0x1000, .flags = LM_ACCESS_LOOPED },
		};

		lm_recall_apply(&recall, 1, now += MILLISECOND, &block);
		cr_assert_eq(block.count, ticks == 8);
		cr_assert_eq(block.accesses[0].flags, 0);
		cr_assert_eq(doubt(2, 0x1000), 0);
	}
}

Test(recall, a_lost_access_is_suspected_where_its_global_pointer_leads)
{
	static uint64_t pointer = 0x5000;
	struct lm_block block = { .outcome = LM_TICK_LOST_ADDRESS,
				  .lost = { .ip = (uintptr_t)&pointer - 100,
					    .origin = LM_ORIGIN_GLOBAL,
					    .origin_place = 100,
					    .origin_displacement = 8 } };

	lm_suspect_global(getpid(), &block);
	cr_expect_eq(block.lost.address, 0x5008);
}
