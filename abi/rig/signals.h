/* Waiting to be told: poll(), signal-driven I/O and SIGTRAP. */
#ifndef LINESMAN_ABI_SIGNALS_H
#define LINESMAN_ABI_SIGNALS_H

#include "rig/check.h"

/* For what must come. The kernel wakes from an interrupt of its own, which can be late. */
#define PATIENCE_MS 5000

/* The revents of poll(): at once, or as soon as there are any. */
int poll_now(int fd);
int poll_soon(int fd);

/* Has the event send this thread a queued signal. */
void ask_for_signals(int fd);
/* The si_code of the next, which must name @fd; 0 if there is none. */
int signal_within(int fd, int milliseconds);
int signal_now(int fd);
int signal_soon(int fd);

/* The SIGTRAPs that tasks which share this memory have had, and the last of them. */
struct traps {
	long count;
	pid_t tid;
	int code;
	uint64_t address, data;
	uint32_t type, flags;
};

#define TRAP_BY_PERF 6 /* TRAP_PERF, which the C library may lack */
#define TRAP_WAS_BLOCKED 1 /* TRAP_PERF_FLAG_ASYNC */

extern volatile struct traps traps;
void catch_traps(void);

#endif
