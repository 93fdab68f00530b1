/*
 * Fixed amounts of work, on which profilers are timed. Each takes about a tenth of a second or
 * less, and states how long by its own clock, so that a profiler's start-up is not in the figure.
 */
#include "support/arguments.h"
#include "support/threads.h"
#include "support/truth.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PAGES_AT_ONCE 128
#define THREADS_AT_ONCE 64

static long percent = 100;
static uint64_t started;

static long scaled(long work)
{
	return work * percent / 100;
}

static void start_clock(void)
{
	started = clock_nanoseconds(CLOCK_MONOTONIC);
}

static void state_time(void)
{
	truth_value("seconds", (double)(clock_nanoseconds(CLOCK_MONOTONIC) - started) / 1e9);
}

/* Each multiply waits for the one before, so a busy sibling thread hardly changes the pace. */
static void multiply(long times)
{
	uint64_t product = 3;

	for (long i = 0; i < times; i++) {
		product *= product;
		__asm__ volatile("" : "+r"(product));
	}
}

static void compute(void)
{
	start_clock();
	multiply(scaled(75000000));
	state_time();
}

static void system_calls(void)
{
	start_clock();
	for (long i = scaled(60000); i > 0; i--)
		syscall(SYS_getppid);
	state_time();
}

/* The same few pages again and again, so that the peak memory seen is the profiler's. */
static void page_faults(void)
{
	size_t page = sysconf(_SC_PAGESIZE);
	char *pages = mmap(NULL, PAGES_AT_ONCE * page, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		die("cannot map memory: %m");
	madvise(pages, PAGES_AT_ONCE * page, MADV_NOHUGEPAGE);
	start_clock();
	for (long i = 0; i < scaled(25000); i++) {
		if (i % PAGES_AT_ONCE == 0)
			madvise(pages, PAGES_AT_ONCE * page, MADV_DONTNEED);
		((volatile char *)pages)[i % PAGES_AT_ONCE * page] = 1;
	}
	state_time();
}

/* Passes a byte from one descriptor to another, once for each round trip. */
static void *relay(void *argument)
{
	const int *ends = argument;
	char byte;

	for (long i = scaled(8000); i > 0; i--)
		if (TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) != 1 ||
		    write(ends[1], &byte, 1) != 1)
			die("the pipe broke: %m");
	return NULL;
}

/* On one CPU each hand-over is a context switch, and never the waking of an idle CPU. */
static void context_switches(void)
{
	int there[2];
	int back[2];
	int partner_ends[2];
	pthread_t partner;

	if (pipe(there) || pipe(back) || write(back[1], "", 1) != 1)
		die("cannot set up the pipes: %m");
	partner_ends[0] = there[0];
	partner_ends[1] = back[1];
	pin_to_cpu(sched_getcpu());
	start_clock();
	partner = start_thread(relay, partner_ends);
	relay((int[]){ back[0], there[1] });
	pthread_join(partner, NULL);
	state_time();
}

static void *work_briefly(void *argument)
{
	multiply(scaled(100000));
	return argument;
}

static void threads(void)
{
	pthread_t running[THREADS_AT_ONCE];

	start_clock();
	for (int wave = 0; wave < 8; wave++) {
		for (int i = 0; i < THREADS_AT_ONCE; i++)
			running[i] = start_thread(work_briefly, NULL);
		for (int i = 0; i < THREADS_AT_ONCE; i++)
			pthread_join(running[i], NULL);
	}
	state_time();
}

static int cores[2];
static int core_count;

/* Times @run in two threads, each on a core of its own if there are two. It gets 0 or 1. */
static void time_pair(void *(*run)(void *index))
{
	static int indexes[] = { 0, 1 };
	pthread_t partner;

	core_count = pick_cores(cores, 2, -1);
	start_clock();
	partner = start_thread(run, &indexes[1]);
	run(&indexes[0]);
	pthread_join(partner, NULL);
	state_time();
}

/* Returns the thread's index. */
static int take_core(const int *index)
{
	if (core_count == 2)
		pin_to_cpu(cores[*index]);
	return *index;
}

static void *add_to_counter(void *index)
{
	static _Alignas(64) atomic_long counters[2];
	atomic_long *counter = &counters[take_core(index)];

	for (long i = scaled(2000000); i > 0; i--)
		atomic_fetch_add(counter, 1);
	return NULL;
}

static void false_sharing(void)
{
	time_pair(add_to_counter);
}

/*
 * Each load waits for the multiply before it, and every word of the table's line is read all the
 * time. Nothing is contended, but a watchpoint anywhere on that line takes all the hits it may.
 */
static void *hash_through_table(void *index)
{
	static const _Alignas(64) volatile uint64_t table[8] = { 3, 5, 7, 11, 13, 17, 19, 23 };
	uint64_t hash = take_core(index);

	for (long i = scaled(25000000); i > 0; i--)
		hash = (hash + table[hash >> 61]) * 0x9e3779b97f4a7c15;
	return NULL;
}

/* A cache of short texts, each of which is soon replaced: little but malloc() and free(). */
static void *replace_texts(void *index)
{
	char *texts[1024] = { 0 };
	uint32_t random = take_core(index);

	for (long i = scaled(2000000); i > 0; i--) {
		char **text = &texts[(random = random * 1103515245 + 12345) >> 8 & 1023];
		size_t size = 16 + (random >> 23);

		free(*text);
		*text = malloc(size);
		if (!*text)
			die("out of memory");
		memset(*text, 'x', size);
	}
	for (size_t i = 0; i < 1024; i++)
		free(texts[i]);
	return NULL;
}

static void allocations(void)
{
	time_pair(replace_texts);
}

static void compute_pair(void)
{
	time_pair(hash_through_table);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "compute", compute },
		{ "compute-pair", compute_pair },
		{ "allocations", allocations },
		{ "system-calls", system_calls },
		{ "page-faults", page_faults },
		{ "context-switches", context_switches },
		{ "threads", threads },
		{ "false-sharing", false_sharing },
		{ 0 },
	};
	static const struct setting settings[] = {
		{ "percent", &percent, 1, 100000 },
		{ 0 },
	};

	return run_scenario(argc, argv, scenarios, settings);
}
