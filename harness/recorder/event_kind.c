#include "recorder/event_kind.h"
#include "language.h"

#include <string.h>

bool counts_on_any(const struct lm_event *event, const struct lm_cpu_map *cpus)
{
	if (!event->cpus || event->uncore)
		return true;
	for (size_t i = 0; i < lm_cpu_map_count(cpus); i++)
		if (lm_cpu_map_index(event->cpus, lm_cpu_map_at(cpus, i)) >= 0)
			return true;
	return false;
}

bool is_hardware_event(const struct lm_event *event)
{
	uint32_t type = event->attr->type;

	return type != PERF_TYPE_SOFTWARE && type != PERF_TYPE_TRACEPOINT &&
	       type != PERF_TYPE_BREAKPOINT;
}

bool is_kernel_only_event(const struct lm_event *event)
{
	const struct perf_event_attr *attr = event->attr;

	/* The tracepoints of system calls are the exception: they carry the caller's registers. */
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return !starts_with(event->name, "syscalls:");
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}
