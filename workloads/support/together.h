/* Timed work on chosen CPUs, and whether the machine was idle enough for its times to count. */
#ifndef WORKLOADS_SUPPORT_TOGETHER_H
#define WORKLOADS_SUPPORT_TOGETHER_H

#include <stdbool.h>

#define CORE_LIMIT 4096

/* The setting `busy=`: the percentage of one of our CPUs, or of all, that other work may take. */
extern long busy_percent;
#define BUSY_SETTING                          \
	{                                     \
		"busy", &busy_percent, 0, 100 \
	}

/*
 * Calls @work once on each of @cpus, with that one's index, and returns when all have. They start
 * at the same moment, and must not sleep: the time for which one does not run counts as taken.
 */
void run_together(const int *cpus, int count, void (*work)(void *job, int index), void *job);

/*
 * Call it after the set-up, whose page faults may wait for a host. From then on, a run_together()
 * that finds the machine hopelessly busy states `unmet` and ends the workload.
 */
void start_timing(void);

/* Whether other work has left us the CPUs of run_together() since. If not, states `unmet`. */
bool had_our_cpus(void);

/* The same, and the rest of the machine was idle too, since it shares the caches and the memory. */
bool had_the_machine(void);

#endif
