#include "rig/clock.h"

#include "rig/runner.h"

/* The scheduler's clock and CLOCK_MONOTONIC_RAW are scaled apart, and may run from other sources.
 */
#define RATE_ERROR 100 /* one part in so many */
#define READING_ERROR (MS / 5)

uint64_t clock_now(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* A task is charged for the switch that brings it in, during which its events are not yet on. */
void spin(long nanoseconds)
{
	for (long spun = 0; spun < nanoseconds;) {
		long switches = switches_so_far();
		uint64_t start = clock_now(CLOCK_THREAD_CPUTIME_ID), end;

		for (volatile int i = 0; i < 20000; i++)
			continue;
		end = clock_now(CLOCK_THREAD_CPUTIME_ID);
		if (switches_so_far() == switches)
			spun += (long)(end - start);
	}
	note("task %d spun for %ld ns", gettid(), nanoseconds);
}

int64_t at_least(int64_t spun)
{
	return spun - spun / RATE_ERROR - READING_ERROR;
}

struct moment now(void)
{
	uint64_t cpu = clock_now(CLOCK_THREAD_CPUTIME_ID) + shared->others_cpu_time;
	clockid_t clock;

	for (size_t i = 0; i < shared->task_count; i++) {
		if (shared->tasks[i].restless &&
		    clock_getcpuclockid(shared->tasks[i].pid, &clock) == 0)
			cpu += clock_now(clock);
	}
	return (struct moment){ clock_now(CLOCK_MONOTONIC_RAW), cpu };
}

/*
 * CPU time lacks what a hypervisor stole, so it is no upper bound. Nor is the wall clock alone:
 * where the scheduler's clock is unstable, it stalls while a tick is late and then catches up.
 */
int64_t at_most_since(struct moment start)
{
	struct moment end = now();
	int64_t wall = (int64_t)(end.wall - start.wall), cpu = (int64_t)(end.cpu - start.cpu);
	int64_t most = wall > cpu ? wall : cpu;

	return most + most / RATE_ERROR + READING_ERROR;
}
