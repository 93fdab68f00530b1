/* Times dependent loads within each cache that sysfs lists, and just beyond it. */
#include "language.h"
#include "support/arguments.h"
#include "support/caches.h"
#include "support/chain.h"
#include "support/room.h"
#include "support/samples.h"
#include "support/threads.h"
#include "support/together.h"
#include "support/truth.h"

#define SAMPLE_NANOSECONDS (8ULL * NS_PER_MS)
#define LOADS_BETWEEN_CLOCKS 16384
/* No replacement policy keeps more than a quarter of a chain this many times a cache's size. */
#define BEYOND 4
#define FIRST_LEVEL_BYTES 16384 /* fit any, whatever sysfs says */
#define WARMING_LAPS 2

struct rung {
	int level;
	size_t size;
	size_t line;
	bool fits; /* so it is worth loading into the cache before each sample */
	struct link *place;
	struct samples nanoseconds;
};

struct ladder {
	struct rung rungs[LEVEL_LIMIT];
	int count;
	struct link *in_memory; /* or NULL */
	struct samples memory;
};

static long level = 1;

static void time_rung(struct rung *rung, int round)
{
	double sum = 0, batches = 0;
	uint64_t end;

	if (rung->fits)
		chase(&rung->place, WARMING_LAPS * rung->size / rung->line);
	end = monotonic_nanoseconds() + SAMPLE_NANOSECONDS;
	do {
		sum += chase(&rung->place, LOADS_BETWEEN_CLOCKS);
		batches++;
	} while (monotonic_nanoseconds() < end);
	rung->nanoseconds.of_round[round] = sum / batches;
}

static void climb(void *job, int index)
{
	struct ladder *ladder = job;

	(void)index;
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < ladder->count; i++)
			time_rung(&ladder->rungs[i], round);
		if (ladder->in_memory)
			ladder->memory.of_round[round] = chase_in_memory(ladder->in_memory);
	}
}

static void add_rung(struct ladder *ladder, struct rung rung)
{
	rung.place = make_chain(map_buffer(rung.size, -1), rung.size, rung.line);
	ladder->rungs[ladder->count++] = rung;
}

/*
 * A chain that the cache holds with ease, and the one below does not. It leaves most of the cache
 * to others who share it, and a node of a split socket gets only its own part of the third level.
 */
static struct rung within(int cpu, int which)
{
	struct cache cache = cache_of(cpu, which);
	size_t least_size = which == 1 ? FIRST_LEVEL_BYTES : BEYOND * cache_of(cpu, which - 1).size;

	return (struct rung){ .level = which,
			      .size = MIN(cache.size / 2, MAX(cache.size / 8, least_size)),
			      .line = cache.line,
			      .fits = true };
}

/* Pages then come from its node. */
static int pin_to_first_core(void)
{
	int cpu;

	pick_cores(&cpu, 1, -1);
	pin_to_cpu(cpu);
	return cpu;
}

static void levels(void)
{
	int cpu = pin_to_first_core();
	struct ladder ladder = { .in_memory = make_memory_chain(-1) };

	for (int which = 1; which <= LEVEL_LIMIT; which++) {
		struct rung rung = within(cpu, which);

		if (which == 1 && !rung.size) {
			rung.size = FIRST_LEVEL_BYTES;
			rung.line = PADDING;
		}
		if (rung.size)
			add_rung(&ladder, rung);
	}
	start_timing();
	run_together(&cpu, 1, climb, &ladder);
	for (int i = 0; i < ladder.count; i++)
		state_samples(&ladder.rungs[i].nanoseconds, "L%d", ladder.rungs[i].level);
	state_samples(&ladder.memory, "memory");
	truth_value("contrast", least(&ladder.memory) / least(&ladder.rungs[0].nanoseconds));
	had_the_machine();
}

static void step(void)
{
	int cpu = pin_to_first_core();
	struct cache cache = cache_of(cpu, (int)level);
	struct rung inner = within(cpu, (int)level);
	struct ladder ladder = { 0 };

	if (!cache.size)
		truth_skip("needs a level %ld cache whose size is in sysfs", level);
	/* These are the core's own, or its cluster's. */
	if (level <= 2)
		inner.size = cache.size / 2;
	add_rung(&ladder, inner);
	add_rung(&ladder, (struct rung){ .size = BEYOND * cache.size, .line = cache.line });
	start_timing();
	run_together(&cpu, 1, climb, &ladder);
	truth_value("size", (double)cache.size);
	state_samples(&ladder.rungs[0].nanoseconds, "within");
	state_samples(&ladder.rungs[1].nanoseconds, "beyond");
	truth_value("step",
		    least(&ladder.rungs[1].nanoseconds) / least(&ladder.rungs[0].nanoseconds));
	had_the_machine();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "levels", levels },
						     { "step", step },
						     { 0 } };
	static const struct setting settings[] = {
		{ "level", &level, 1, LEVEL_LIMIT },
		BUSY_SETTING,
		{ 0 },
	};

	return run_scenario(argc, argv, scenarios, settings);
}
