/* Opening one event, and settling for less where the first try is refused. */
#ifndef LM_EVENT_OPEN_H
#define LM_EVENT_OPEN_H

#include <linesman/event.h>

/* The arguments of perf_event_open() beside the attributes. */
struct lm_event_site {
	pid_t pid;
	int cpu;
	int group_fd;
	unsigned long flags; /* with PERF_FLAG_PID_CGROUP, @pid is a descriptor */
};

/* Returns a descriptor or a negative errno. */
int lm_event_open_at(const struct lm_context *context, struct perf_event_attr *attr,
		     struct lm_event_site site);

/*
 * Opens @attr, a copy of @event's attributes, and leaves in it what was settled for: user space
 * only, unless @event names a privilege level, and the host only. Returns a descriptor or a
 * negative errno.
 */
int lm_event_open_settling(const struct lm_context *context, const struct lm_event *event,
			   struct perf_event_attr *attr, struct lm_event_site site);

#endif
