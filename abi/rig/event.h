/* Opening, controlling and reading events. Every call goes straight to the kernel and is logged. */
#ifndef LINESMAN_ABI_EVENT_H
#define LINESMAN_ABI_EVENT_H

#include "rig/check.h"

/* One of the software events, in user mode only, with any other fields by name. */
#define SOFTWARE(which, ...)                                    \
	((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,  \
				   .size = PERF_ATTR_SIZE_VER7, \
				   .config = (which),           \
				   .exclude_kernel = 1,         \
				   __VA_ARGS__ })
#define DUMMY(...) SOFTWARE(PERF_COUNT_SW_DUMMY, __VA_ARGS__)
#define TRACED(name, ...)                                                                \
	SOFTWARE(tracepoint_id(name), .type = PERF_TYPE_TRACEPOINT, .exclude_kernel = 0, \
		 __VA_ARGS__)

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* The other arguments of perf_event_open(). */
struct target {
	pid_t pid;
	int cpu;
	int group;
	unsigned long flags;
};

#define TARGET(...) ((struct target){ .cpu = -1, .group = -1, __VA_ARGS__ })

/* On this thread, any CPU and no group, unless named arguments say otherwise. */
#define try_open(attr, ...) try_open_on(attr, TARGET(__VA_ARGS__))
#define open_event(attr, ...) open_on(attr, TARGET(__VA_ARGS__))
long try_open_on(struct perf_event_attr attr, struct target target);
int open_on(struct perf_event_attr attr, struct target target);

/* What the event was opened with. */
const struct perf_event_attr *attr_of(int fd);

#define try_ioctl(fd, request, argument) \
	try_named_ioctl(fd, request, (unsigned long)(argument), #request)
#define control(fd, request, argument) \
	granted(try_named_ioctl(fd, request, (unsigned long)(argument), #request))
long try_named_ioctl(int fd, unsigned long request, unsigned long argument, const char *name);

void enable(int fd);
void disable(int fd);
long try_set_period(int fd, uint64_t period);
uint64_t id_of(int fd);
void close_event(int fd);

#define MEMBER_LIMIT 8

/* What read() or PERF_SAMPLE_READ gives. Without PERF_FORMAT_GROUP there is one member. */
struct reading {
	uint64_t members;
	uint64_t enabled, running;
	uint64_t value[MEMBER_LIMIT], id[MEMBER_LIMIT], lost[MEMBER_LIMIT];
};

/* Fails the check if the size is not that of the read_format. */
struct reading read_event(int fd);
uint64_t count_of(int fd);

/* Yields how many of the @count words it took. Fails the check if they are too few. */
size_t parse_reading(const uint64_t *words, size_t count, uint64_t format, struct reading *reading);

#endif
