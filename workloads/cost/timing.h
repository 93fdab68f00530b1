/* Times operations in turns, on one CPU, beside a system call that does nothing. */
#ifndef WORKLOADS_COST_TIMING_H
#define WORKLOADS_COST_TIMING_H

#include "support/samples.h"

#include <stdint.h>

#define TIMED_LIMIT 4 /* in one call of take_turns() */

struct timed {
	/* Does the operation @count times, and returns the nanoseconds that belong to it. */
	uint64_t (*run)(void *subject, long count);
	void *subject;
	long batch; /* operations between two turns; 0 for about a millisecond of them */

	long done; /* operations, the untimed first ones too */
	struct samples nanoseconds; /* for each */
	double best; /* the same in the best batch */
};

/* Confines the process to the CPU on which all is timed. Before any event or thread. */
void choose_cpu(void);

/* Takes the samples of all, states the series `yardstick`, and states `unmet` if the CPU was busy.
 */
void take_turns(struct timed *operations, int count);

/*
 * States the series @name, which is @operation less @control and over @divisor, and the value
 * NAME_syscalls: the same of their best batches, in system calls.
 */
void state_cost(const char *name, const struct timed *operation, const struct timed *control,
		double divisor);

/* The system call that does nothing, and a run of them. */
void null_call(void);
uint64_t time_null_calls(void *subject, long count);

#endif
