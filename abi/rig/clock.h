/*
 * Bounds for a time that the kernel reports. Neither is a tolerance: a busy or emulated machine
 * moves them apart, and cannot move the true value outside them.
 */
#ifndef LINESMAN_ABI_CLOCK_H
#define LINESMAN_ABI_CLOCK_H

#include "rig/check.h"

#define MS 1000000L

uint64_t clock_now(clockid_t clock);

/* Stays on a CPU for at least so many nanoseconds, not counting any time between tasks. */
void spin(long nanoseconds);
/* The least that the kernel may report for spin(). */
int64_t at_least(int64_t spun);

struct moment {
	uint64_t wall, cpu;
};

struct moment now(void);
/* The most that the kernel may report for the tasks of one CPU from @start until now. */
int64_t at_most_since(struct moment start);

#endif
