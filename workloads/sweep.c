/*
 * The benchmarks of `linesman events --sweep`. Each makes one thing happen in rising amounts, and
 * after each region says so:
 *
 *   point QUANTITY WAY LEVEL AMOUNT
 *
 * Where a quantity has two ways of coming about, only an event that counts the thing itself follows
 * both. Simpler quantities come first: a load that misses is still a load.
 */
#include "known_loops.h"
#include "support/arguments.h"
#include "support/memory.h"
#include "support/threads.h"
#include "support/truth.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>

#define LEVELS 4
#define TRIES 2
#define PAIR_BYTES 128 /* a pair of lines, since some CPUs fetch both */
#define UNCACHED_LINES 1000
#define HAND_OFF_LIMIT_NS 20000000

static _Alignas(64) char area[ACCESS_AREA];
static int cpus[2], cpu_count;

static uint64_t spin(uint64_t nanoseconds, void (*loop)(uint64_t count), uint64_t count)
{
	uint64_t start = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID), spent;

	do
		loop(count);
	while ((spent = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) < nanoseconds);
	return spent;
}

static uint64_t spin_slowly(uint64_t amount)
{
	return spin(amount, loop_random_branches, 5000);
}

static uint64_t spin_quickly(uint64_t amount)
{
	return spin(amount, loop_instructions, 200000);
}

#define BENCHMARK(name, work)                 \
	static uint64_t name(uint64_t amount) \
	{                                     \
		work;                         \
		return amount;                \
	}

BENCHMARK(instructions, loop_instructions(amount))
BENCHMARK(cycles, loop_cycles(amount))
BENCHMARK(branches, loop_branches(amount))
BENCHMARK(mispredictions, loop_random_branches(2 * amount))
BENCHMARK(loads, loop_loads(amount, area))
BENCHMARK(stores, loop_stores(amount, area))

static void **chain;

/* Links the lines of a new buffer into one cycle, in an order that no prefetcher can guess. */
static void build_chain(size_t size)
{
	size_t lines = size / PAIR_BYTES;
	char *buffer = map_pages(size);
	uint64_t state = 1;

	for (size_t i = 0; i < lines; i++)
		*(void **)(buffer + i * PAIR_BYTES) = buffer + i * PAIR_BYTES;
	for (size_t i = lines - 1; i > 0; i--) {
		void **one = (void **)(buffer + i * PAIR_BYTES);
		void **other = (void **)(buffer + next_random(&state) % i * PAIR_BYTES),
		     *next = *one;

		*one = *other;
		*other = next;
	}
	chain = (void **)buffer;
}

static uint64_t chase(uint64_t amount)
{
	void **at = chain;

	for (uint64_t i = 0; i < amount; i++)
		at = *at;
	chain = at;
	return amount;
}

/* Of this CPU's data cache at @level, in bytes. */
static size_t cache_size(long level, size_t fallback)
{
	for (int index = 0; index < 8; index++) {
		static const char *const files[] = { "level", "type", "size" };
		char path[96], texts[3][32] = { "" };

		for (int i = 0; i < 3; i++) {
			FILE *file;

			snprintf(path, sizeof(path),
				 "/sys/devices/system/cpu/cpu%d/cache/index%d/%s", cpus[0], index,
				 files[i]);
			file = fopen(path, "re");
			if (!file || !fgets(texts[i], sizeof(texts[i]), file))
				*texts[i] = '\0';
			if (file)
				fclose(file);
		}
		if (strtol(texts[0], NULL, 10) == level && *texts[1] != 'I' && *texts[2])
			return strtoul(texts[2], NULL, 10) * 1024 ?: fallback;
	}
	return fallback;
}

static void outgrow_first_level(void)
{
	build_chain(4 * cache_size(1, 64 << 10));
}

static void outgrow_second_level(void)
{
	build_chain(MIN(4 * cache_size(2, 1 << 20), 64 << 20));
}

static void link_few_lines(void)
{
	build_chain(2 * LEVELS * UNCACHED_LINES * PAIR_BYTES);
}

/* Flushing takes less time than outgrowing a last level of hundreds of megabytes. */
static void flush_chain(void)
{
	void **at = chain;

	do {
		void **next = *at;

		flush_line(at);
		at = next;
	} while (at != chain);
}

static uint64_t fault(uint64_t pages, bool writing)
{
	char *memory = map_pages(pages * page_bytes());

	if (writing)
		write_pages(memory, pages);
	else
		read_pages(memory, pages);
	munmap(memory, pages * page_bytes());
	return pages;
}

BENCHMARK(write_faults, fault(amount, true))
BENCHMARK(read_faults, fault(amount, false))
BENCHMARK(call_getppid, for (uint64_t i = 0; i < amount; i++) syscall(SYS_getppid))
BENCHMARK(call_getuid, for (uint64_t i = 0; i < amount; i++) syscall(SYS_getuid))
BENCHMARK(sleeps, for (uint64_t i = 0; i < amount; i++) usleep(50))

static int there[2], back[2];
static pthread_t echo_thread;

static void relay(int from, int to)
{
	char byte = 0;

	if ((from >= 0 && read(from, &byte, 1) != 1) || (to >= 0 && write(to, &byte, 1) != 1))
		die("the pipe between two threads broke");
}

__attribute__((noreturn)) static void *echo(void *unused)
{
	(void)unused;
	for (;;)
		relay(there[0], back[1]);
}

/* The new thread shares this one's CPU, so each round trip is two switches. */
static void start_echo(void)
{
	if (pipe(there) || pipe(back))
		die("cannot make a pipe");
	echo_thread = start_thread(echo, NULL);
}

static uint64_t round_trips(uint64_t amount)
{
	for (uint64_t i = 0; i < amount; i += 2) {
		relay(-1, there[1]);
		relay(back[0], -1);
	}
	return amount;
}

BENCHMARK(hops, for (uint64_t i = 1; i <= amount; i++) pin_to_cpu(cpus[i % 2]))

/* The other thread is moved while it sleeps, and migrates as it wakes. */
static uint64_t wake_elsewhere(uint64_t amount)
{
	size_t size = CPU_ALLOC_SIZE(MAX(cpus[0], cpus[1]) + 1);
	cpu_set_t *set = malloc(size);

	for (uint64_t i = 1; set && i <= amount; i++) {
		CPU_ZERO_S(size, set);
		CPU_SET_S(cpus[i % 2], size, set);
		pthread_setaffinity_np(echo_thread, size, set);
		round_trips(4);
	}
	free(set);
	return amount;
}

#define GAME_OVER UINT64_MAX
static _Alignas(PADDING) volatile uint64_t turn;

static void *take_odd_turns(void *unused)
{
	pin_to_cpu(cpus[1]);
	for (uint64_t seen; (seen = turn) != GAME_OVER;)
		if (seen % 2)
			__sync_bool_compare_and_swap(&turn, seen, seen + 1);
	return unused;
}

/* On a busy machine a turn may take a whole time slice, so this settles for fewer. */
static uint64_t hand_offs(uint64_t amount)
{
	uint64_t deadline = clock_nanoseconds(CLOCK_MONOTONIC) + HAND_OFF_LIMIT_NS, seen, spins = 0;
	pthread_t partner;

	turn = 0;
	partner = start_thread(take_odd_turns, NULL);
	sched_yield();
	while ((seen = turn) < amount) {
		if (seen % 2 == 0)
			turn = seen + 1;
		else if (++spins % 65536 == 0 && clock_nanoseconds(CLOCK_MONOTONIC) > deadline)
			break;
	}
	turn = GAME_OVER;
	pthread_join(partner, NULL);
	return seen;
}

static const struct benchmark {
	const char *quantity;
	const char *way;
	uint64_t (*run)(uint64_t amount); /* returns the amount that it did */
	uint64_t step;
	bool assembly;
	bool two_cores;
	void (*prepare)(void); /* once */
	void (*refresh)(void); /* before each region */
} benchmarks[] = {
	{ "nanoseconds", "stalling", spin_slowly, .step = 500000, .assembly = true },
	{ "nanoseconds", "flowing", spin_quickly, .step = 500000, .assembly = true },
	{ "instructions", "additions", instructions, .step = 960000, .assembly = true },
	{ "cycles", "dependent-additions", cycles, .step = 480000, .assembly = true },
	{ "branches", "taken", branches, .step = 240000, .assembly = true },
	{ "branch-misses", "random", mispredictions, .step = 20000, .assembly = true },
	{ "loads", "cached", loads, .step = 480000, .assembly = true },
	{ "stores", "cached", stores, .step = 480000, .assembly = true },
	{ "l1-misses", "chase", chase, .step = 50000, .prepare = outgrow_first_level },
	{ "l2-misses", "chase", chase, .step = 10000, .prepare = outgrow_second_level },
	{ "last-level-misses", "flushed", chase, .step = UNCACHED_LINES, .assembly = true,
	  .prepare = link_few_lines, .refresh = flush_chain },
	{ "page-faults", "writes", write_faults, .step = 200 },
	{ "page-faults", "reads", read_faults, .step = 200 },
	{ "system-calls", "getppid", call_getppid, .step = 500 },
	{ "system-calls", "getuid", call_getuid, .step = 500 },
	{ "context-switches", "sleeps", sleeps, .step = 40 },
	{ "context-switches", "pipes", round_trips, .step = 40, .prepare = start_echo },
	{ "migrations", "running", hops, .step = 10, .two_cores = true },
	{ "migrations", "waking", wake_elsewhere, .step = 10, .two_cores = true },
	{ "hand-offs", "ping-pong", hand_offs, .step = 5000, .two_cores = true },
};

static void run_benchmark(const struct benchmark *benchmark)
{
	if (benchmark->prepare)
		benchmark->prepare();
	benchmark->run(benchmark->step * LEVELS);
	for (int level = 1; level <= LEVELS; level++) {
		for (int attempt = 0; attempt < TRIES; attempt++) {
			uint64_t amount;

			if (benchmark->refresh)
				benchmark->refresh();
			truth_begin();
			amount = benchmark->run(benchmark->step * level);
			truth_end();
			truth_line("point %s %s %d %" PRIu64, benchmark->quantity, benchmark->way,
				   level, amount);
		}
	}
}

static void sweep(void)
{
	cpu_count = pick_rivals(cpus, 2, -1);
	pin_to_cpu(cpus[0]);
	for (size_t i = 0; i < sizeof(benchmarks) / sizeof(*benchmarks); i++)
		if ((HAVE_KNOWN_LOOPS || !benchmarks[i].assembly) &&
		    (cpu_count == 2 || !benchmarks[i].two_cores))
			run_benchmark(&benchmarks[i]);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "all", sweep }, { 0 } };
	static const struct setting settings[] = { { 0 } };

	return run_scenario(argc, argv, scenarios, settings);
}
