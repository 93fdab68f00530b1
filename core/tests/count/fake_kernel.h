/* A perf_event_open() whose counters read what a test says, on a machine with 8 CPUs. */
#ifndef TESTS_COUNT_FAKE_KERNEL_H
#define TESTS_COUNT_FAKE_KERNEL_H

#include <linesman/count.h>

#define FAKE_ROUNDS 4 /* of readings; then a counter is at its end */

/* Returns a negative errno to refuse the event, or fills in what its @round-th read gives. */
typedef int fake_counter(const struct perf_event_attr *attr, pid_t pid, int cpu, int round,
			 struct lm_reading *reading);

/* Two sockets, each a node, of two cores with two threads. CPUs N and N + 4 share a core. */
struct lm_context *fake_kernel(fake_counter *counter);

/* Opens @events on the CPUs in @cpus, or on the calling thread if that is NULL. */
int fake_open(const struct lm_context *context, const char *events, const char *cpus,
	      struct lm_counters **counters, struct lm_error *err);

#endif
