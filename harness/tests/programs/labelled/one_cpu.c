/*
 * Neighbouring counters, but both threads are confined to one CPU.
 *
 * verdict: clean
 * outcome: inconclusive
 * parallel: no
 */
#include "trial.h"

#include <sched.h>
#include <stdatomic.h>

static atomic_long counts[2] LINE;

static void work(int id)
{
	REPEAT
		counts[id]++;
}

int main(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	return sched_setaffinity(0, sizeof(cpus), &cpus) || run_threads(2, work);
}
