#include "c2c/tally/overlap.h"

#include <criterion/criterion.h>

#define MILLISECOND 1000000ULL

static struct lm_overlap overlap;

/* A sample in each millisecond from @from to @to on @cpu, where @threads threads take turns. */
static void run(int cpu, int threads, int from, int to)
{
	for (int i = from; i < to; i++)
		lm_overlap_add(&overlap, (i + 1) * MILLISECOND, 2 * MILLISECOND, cpu,
			       100 * cpu + i / 8 % threads);
}

/* Rules on what was added, and makes way for another history. */
static bool took_turns(void)
{
	bool result = lm_overlap_took_turns(&overlap);

	lm_overlap_release(&overlap);
	memset(&overlap, 0, sizeof(overlap));
	return result;
}

Test(c2c_overlap, only_several_threads_on_one_cpu_take_turns)
{
	run(0, 2, 0, 200);
	cr_expect(took_turns());
	run(0, 1, 0, 200);
	cr_expect_not(took_turns());
}

Test(c2c_overlap, cpus_run_at_once_though_their_samples_come_one_cpu_after_the_other)
{
	run(0, 2, 0, 200);
	run(1, 2, 0, 200);
	cr_expect_not(took_turns());
}

Test(c2c_overlap, threads_that_move_to_another_cpu_together_still_take_turns)
{
	run(0, 2, 0, 205);
	run(1, 2, 200, 400);
	cr_expect(took_turns());
}

Test(c2c_overlap, seconds_of_parallel_work_are_enough_however_long_the_rest)
{
	run(1, 1, 0, 3000);
	run(0, 2, 0, 100000);
	cr_expect_not(took_turns());
}

Test(c2c_overlap, samples_without_a_cpu_say_nothing)
{
	run(-1, 2, 0, 200);
	cr_expect_not(took_turns());
}
