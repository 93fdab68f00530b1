/*
 * A counter that follows a thread is "enabled" wherever the thread runs, even if it counts only on
 * some CPUs: those that were chosen, or one kind of core. Scaling it would add what happened on the
 * others. So a dummy event for each thread on each such CPU tells how long the thread was there.
 */
#ifndef LM_COUNT_STAY_TIMERS_H
#define LM_COUNT_STAY_TIMERS_H

#include "count/counters.h"

/* Opens them disabled, for @counters whose events are open, if any of those needs them. */
int lm_stay_timers_open(struct lm_counters *counters, struct lm_error *err);
void lm_stay_timers_release(struct lm_stay_timers *timers);

/* @request is PERF_EVENT_IOC_ENABLE or _DISABLE. */
int lm_stay_timers_control(const struct lm_stay_timers *timers, unsigned long request,
			   struct lm_error *err);

/* Brings the stays up to date. Call it before the counters are read. */
int lm_stay_timers_read(struct lm_stay_timers *timers, struct lm_error *err);

/* For how long the group of @leader could have counted at @place; UINT64_MAX for all the time. */
uint64_t lm_stay_of_group(const struct lm_counters *counters, size_t leader, size_t place);

#endif
