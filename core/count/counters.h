/* Open counters: one for each event at each place, which is a CPU and a thread. */
#ifndef LM_COUNT_COUNTERS_H
#define LM_COUNT_COUNTERS_H

#include "count/counts.h"
#include "event/list.h"
#include "event/open.h"

#include <linesman/target.h>

#include <errno.h>

#define LM_BOTH_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* What read() gives for a group. A lone counter gives a struct lm_reading. */
struct group_reading {
	uint64_t member_count;
	uint64_t time_enabled;
	uint64_t time_running;
	uint64_t values[];
};

struct counter {
	int fd; /* -1 for none */
	size_t leader; /* the event whose counter leads this one's group */
};

struct event_state {
	char *refusal;
	bool user_only;
	bool supplied; /* its reading is the caller's */
	bool discarded; /* its readings would mislead, so it is not counted */
	bool has_counted; /* these three are what lm_counters_dead() has found */
	bool tried;
	bool dead;
};

/* See stay_timers.h. */
struct lm_stay_timers {
	struct lm_cpu_map *cpus; /* NULL when there are no timers */
	size_t thread_count;
	int *fds; /* by CPU, then thread; -1 for a thread that has gone */
	uint64_t *stays; /* likewise; in nanoseconds */
	size_t count;
};

struct lm_counters {
	const struct lm_context *context;
	struct lm_counters_options options;
	struct lm_event_list *events;
	struct lm_cpu_map *cpus;
	struct lm_thread_map *threads;
	struct lm_topology *topology; /* NULL until a per-package event needs it */
	struct lm_counts_history counts;
	struct counter *counters; /* laid out as the counts are */
	size_t counter_count;
	size_t places; /* CPUs times threads: the distance between two events' counters */
	struct event_state *states;
	struct group_reading *buffer; /* has room for a group of every event */
	struct lm_stay_timers stays;
};

static inline size_t lm_group_reading_size(size_t members)
{
	return sizeof(struct group_reading) + members * sizeof(uint64_t);
}

static inline struct counter *lm_counter_at(const struct lm_counters *counters, size_t event,
					    size_t place)
{
	return &counters->counters[event * counters->places + place];
}

/*
 * Opens @attr, disabled unless it joins a group, and returns a descriptor or a negative errno. With
 * @negotiable, it settles for what the kernel allows of that event.
 */
static inline int lm_counter_open(const struct lm_counters *counters,
				  const struct lm_event *negotiable, struct perf_event_attr *attr,
				  struct lm_event_site site)
{
	int fd;

	attr->disabled = site.group_fd < 0;
	attr->enable_on_exec = site.group_fd < 0 && counters->options.enable_on_exec;
	do {
		fd = negotiable ? lm_event_open_settling(counters->context, negotiable, attr, site)
				: lm_event_open_at(counters->context, attr, site);
	} while (fd == -EMFILE && lm_raise_open_file_limit());
	return fd;
}

#endif
