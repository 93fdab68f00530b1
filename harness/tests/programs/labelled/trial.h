/*
 * What the labelled programs have in common: threads, and a time to stop.
 *
 * Each program's first comment holds its label, which harness/tests/accuracy/score reads:
 *   verdict:  what the first finding must be, or `clean` for no false sharing at all
 *   outcome:  what the report must say of the whole: `clean` or `inconclusive`
 *   findings: how many there must be of the first one's kind
 *   fields:   names that the first line's accesses must have
 *   cost:     the least share of CPU time that the first finding may have
 *   stride:   the first finding's, in bytes
 *   latent:   `yes` if the first finding must be
 *   shares:   the objects of the first lines, in order, with their shares of the contention
 *   options:  for `c2c record`
 *   parallel: `no` for a program that need not keep two CPUs busy
 *
 * NAME_fixed.c is NAME.c repaired: it defines FIXED and includes that.
 */
#ifndef LABELLED_TRIAL_H
#define LABELLED_TRIAL_H

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define RUN_TIME 0.25 /* seconds */
#define BATCH 10000 /* iterations between looks at the clock */
#define LINE __attribute__((aligned(64)))

#ifndef FIXED
#define FIXED 0
#endif
/* How many elements of @type lie between two threads' own. */
#define APART(type) (FIXED ? 64 / sizeof(type) : 1)

static inline double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Runs the statement that follows again and again, for @time seconds. */
#define REPEAT_FOR(time)                                        \
	for (double end = seconds() + (time); seconds() < end;) \
		for (int i = 0; i < BATCH; i++)
#define REPEAT REPEAT_FOR(RUN_TIME)

static inline unsigned int next_random(unsigned int state)
{
	return state * 1664525U + 1013904223U;
}

/* Confines the calling thread to the first or the second of its CPUs, if it has that many. */
static inline void keep_to_cpu(int index)
{
	cpu_set_t cpus;

	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && index--)
			CPU_CLR(cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

struct trial_thread {
	pthread_t handle;
	void (*work)(int id);
	int id;
};

static inline void *trial_start(void *argument)
{
	struct trial_thread *thread = (struct trial_thread *)argument;

	thread->work(thread->id);
	return NULL;
}

/* Runs work(0) to work(count - 1) at once, and waits for them. */
static inline int run_threads(int count, void (*work)(int id))
{
	struct trial_thread threads[16];

	for (int id = 0; id < count; id++) {
		threads[id].work = work;
		threads[id].id = id;
		if (pthread_create(&threads[id].handle, NULL, trial_start, &threads[id]))
			abort();
	}
	for (int id = 0; id < count; id++)
		pthread_join(threads[id].handle, NULL);
	return 0;
}

#endif
