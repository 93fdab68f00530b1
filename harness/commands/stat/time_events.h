/* duration_time, user_time and system_time: perf's names for what `stat` measures itself. */
#ifndef LINESMAN_COMMANDS_STAT_TIME_EVENTS_H
#define LINESMAN_COMMANDS_STAT_TIME_EVENTS_H

#include <linesman/count.h>

#include <sys/resource.h>

/* Lets @events parse the three names. */
int time_events_define(struct lm_event_list *events, struct lm_error *err);

bool is_time_event(const struct lm_event *event);

/*
 * Gives those among @events, from which @counters were opened, their readings. Without the @usage
 * of a command that has ended, user_time and system_time are not counted.
 */
int time_events_supply(struct lm_counters *counters, const struct lm_event_list *events,
		       uint64_t elapsed_ns, const struct rusage *usage, struct lm_error *err);

#endif
