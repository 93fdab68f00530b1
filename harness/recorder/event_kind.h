/* What counts an event, and where. */
#ifndef LINESMAN_RECORDER_EVENT_KIND_H
#define LINESMAN_RECORDER_EVENT_KIND_H

#include <linesman/event.h>
#include <linesman/machine.h>

/* False for an event of a kind of core that @cpus lacks. */
bool counts_on_any(const struct lm_event *event, const struct lm_cpu_map *cpus);

/* Whether a PMU counts @event, rather than the kernel. */
bool is_hardware_event(const struct lm_event *event);

/* Whether @event happens only in the kernel, so that counting user space alone always gives 0. */
bool is_kernel_only_event(const struct lm_event *event);

#define KERNEL_ONLY_REFUSAL \
	"it happens in the kernel, which this user may not count; run as root or with CAP_PERFMON"

#endif
