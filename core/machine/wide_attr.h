/* Event attributes with config3, which Linux 6.3 added and older kernel headers lack. */
#ifndef LM_MACHINE_WIDE_ATTR_H
#define LM_MACHINE_WIDE_ATTR_H

#include "language.h"

#include <linux/perf_event.h>
#include <string.h>

#define LM_CONFIG3_OFFSET 128
#define LM_WIDE_ATTR_SIZE (LM_CONFIG3_OFFSET + sizeof(__u64))

/* Members for a struct that keeps such attributes, as `attr`. */
#define LM_WIDE_ATTR                                                 \
	union {                                                      \
		struct perf_event_attr attr;                         \
		__u64 attr_words[LM_WIDE_ATTR_SIZE / sizeof(__u64)]; \
	}

/* The rest takes the `attr` of such a struct. */

static inline __u64 *lm_config3(struct perf_event_attr *attr)
{
	return (__u64 *)((char *)attr + LM_CONFIG3_OFFSET);
}

/* Callers copy attributes as a struct, so the size exceeds that only if config3 is in use. */
static inline void lm_wide_attr_fit(struct perf_event_attr *attr)
{
	attr->size = MAX(sizeof(*attr), *lm_config3(attr) ? LM_WIDE_ATTR_SIZE : 0);
}

/* @to is cleared. @from may have been built against older or newer headers than ours. */
static inline void lm_wide_attr_copy(void *to, const struct perf_event_attr *from)
{
	memcpy(to, from, MIN(from->size ?: sizeof(*from), MAX(sizeof(*from), LM_WIDE_ATTR_SIZE)));
	lm_wide_attr_fit(to);
}

#endif
