/* What /proc says of a thread that no record has told of. */
#ifndef LM_CUSTOM_THREAD_STATE_H
#define LM_CUSTOM_THREAD_STATE_H

#include <linesman/machine.h>

struct lm_thread_state {
	bool runnable; /* on a CPU, or waiting for one */
	int cpu; /* where it ran last */
	uint64_t cpu_time; /* in nanoseconds, but only as fine as a clock tick */
};

/* Returns false for a thread that has exited. */
bool lm_thread_state_read(const struct lm_context *context, pid_t tid,
			  struct lm_thread_state *state);

#endif
