/* Loops whose instructions, branches, loads and stores are known. */
#include "known-answer/scenarios.h"
#include "known_loops.h"
#include "support/memory.h"
#include "support/truth.h"

#include <stdlib.h>

static _Alignas(64) char area[ACCESS_AREA];

static void need_known_loops(void)
{
	if (HAVE_KNOWN_LOOPS)
		return;
	truth_line("skip the assembly loops are for x86-64, arm64 and POWER");
	exit(0);
}

void instructions(void)
{
	need_known_loops();
	run_region("instructions", loop_instructions, count_or(10000000, INSTRUCTION_STEP));
}

void branches(void)
{
	need_known_loops();
	run_region("branches", loop_branches, count_or(1500000, BRANCH_STEP));
}

void random_branches(void)
{
	need_known_loops();
	run_region("branches", loop_random_branches, count_or(500000, 1));
}

static void load_area(uint64_t amount)
{
	loop_loads(amount, area);
}

void loads(void)
{
	need_known_loops();
	run_region("loads", load_area, count_or(4000000, ACCESS_STEP));
}

static void store_area(uint64_t amount)
{
	loop_stores(amount, area);
}

void stores(void)
{
	need_known_loops();
	run_region("stores", store_area, count_or(4000000, ACCESS_STEP));
}

/* Two regions, of which the second does twice the work. */
void doubling(void)
{
	run_region("first", loop_multiplications, count_or(5000000, 1));
	run_region("second", loop_multiplications, 2 * count_or(5000000, 1));
}

/* Mispredictions, stalls and misses of every cache: whatever a counter counts, some happens. */
static void do_everything(uint64_t pages)
{
	char *memory = map_pages(pages * page_bytes());
	size_t lines = pages * page_bytes() / 64;
	uint64_t state = 1, sum = 0;

	write_pages(memory, pages);
	for (size_t i = 0; i < 16 * pages; i++) {
		volatile char *line = memory + (next_random(&state) + sum) % lines * 64;

		flush_line((const char *)line);
		sum += *line;
	}
	loop_random_branches(64 * pages);
	loop_multiplications(64 * pages);
	munmap(memory, pages * page_bytes());
}

void everything(void)
{
	run_region("pages", do_everything, count_or(2000, 1));
}
