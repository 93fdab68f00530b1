/*
 * Neighbouring counters of threads that have a CPU each, but are never given it at the same time.
 *
 * verdict: clean
 * outcome: inconclusive
 * parallel: no
 */
#include "trial.h"

#include <stdatomic.h>

#define ROUND 16000000 /* nanoseconds */

static atomic_long counts[2] LINE;

static void work(int id)
{
	keep_to_cpu(id);
	for (int round = 0; round < 25; round++) {
		long long next =
			((long long)(seconds() * 1e9) / ROUND + 1) * ROUND + id * ROUND / 2;
		const struct timespec start = { next / 1000000000, next % 1000000000 };

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &start, NULL);
		REPEAT_FOR(0.004)
			counts[id]++;
	}
}

int main(void)
{
	return run_threads(2, work);
}
