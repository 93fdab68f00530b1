/* The names that the kernel's ABI gives: generic hardware, cache and software events. */
#ifndef LM_EVENT_NAMES_H
#define LM_EVENT_NAMES_H

#include <linesman/event.h>

struct lm_generic_event {
	uint32_t type;
	uint64_t config;
	const char *name;
	const char *alias; /* or NULL */
	const char *description;
};

/* The hardware and software events. NULL past the last. */
const struct lm_generic_event *lm_generic_event_at(size_t index);

/* Writes the name of a cache event and returns true, unless that cache has no such operation. */
bool lm_cache_event_name(uint64_t config, char *buffer, size_t size);

/* Sets @attr's type and config if @name is a generic, cache, software or raw (rNNN) event. */
bool lm_generic_event_find(const char *name, struct perf_event_attr *attr);

/* Whether events of @type go to the PMU of the CPU's cores. */
bool lm_is_core_type(uint32_t type);

/* Whether it is cpu-clock or task-clock, which count nanoseconds. */
bool lm_is_clock(const struct perf_event_attr *attr);

/* Switches and migrations, which happen in the kernel alone. */
bool lm_is_scheduler_event(const struct perf_event_attr *attr);

#endif
