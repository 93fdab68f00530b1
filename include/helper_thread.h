/* Threads on which a part of a call's work is done. */
#ifndef LINESMAN_HELPER_THREAD_H
#define LINESMAN_HELPER_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>

/*
 * The scheduler takes a guest's idle CPU for one that the host has preempted, and leaves a new
 * thread beside its parent for milliseconds. Returns false when there is nowhere else.
 */
static inline bool place_elsewhere(pthread_attr_t *attributes)
{
	int here = sched_getcpu();
	cpu_set_t allowed;

	if (here < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return true;
	CPU_CLR(here, &allowed);
	return CPU_COUNT(&allowed) &&
	       !pthread_attr_setaffinity_np(attributes, sizeof(allowed), &allowed);
}

/*
 * Starts a thread that takes none of the caller's signals. False when it could not, or when there
 * is no second CPU to run it on: the caller then does the work itself.
 */
static inline bool start_helper_thread(pthread_t *thread, void *(*run)(void *argument),
				       void *argument)
{
	pthread_attr_t attributes;
	sigset_t all, before;
	bool started;

	if (pthread_attr_init(&attributes))
		return false;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	started =
		place_elsewhere(&attributes) && !pthread_create(thread, &attributes, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}

#endif
