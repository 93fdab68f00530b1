/* Where a workload's threads run, and how often they leave a CPU. */
#ifndef WORKLOADS_SUPPORT_THREADS_H
#define WORKLOADS_SUPPORT_THREADS_H

#include "clock.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/resource.h>

#define CPU_LIMIT 8192

/*
 * Fills @cpus with up to @wanted allowed CPUs, each on a physical core of its own: hardware
 * threads of one core share its L1 cache and never contend. With @node at -1 they come from any
 * node, those that share the first one's last-level cache first. Returns how many there are.
 */
int pick_cores(int *cpus, int wanted, int node);

/*
 * The same for threads that are to contend, each behind an L2 cache of its own: within one, as in a
 * module of E-cores, a modified line reads as a plain hit. With a single L2, as pick_cores().
 */
int pick_rivals(int *cpus, int wanted, int node);

/* Whether the CPUs are in one socket. */
bool share_socket(int cpu, int other);

/* Confines the calling thread to @cpu, or dies. */
void pin_to_cpu(int cpu);

/* Starts a thread, or dies. */
pthread_t start_thread(void *(*run)(void *), void *argument);

/* The same, confined to @cpu from the start: it need not wait for its creator's CPU. */
pthread_t start_thread_on(int cpu, void *(*run)(void *), void *argument);

struct switches {
	long voluntary;
	long all;
};

/* The scheduler's own tally for @who, which is RUSAGE_SELF or RUSAGE_THREAD. */
struct switches switches_so_far(int who);

#endif
