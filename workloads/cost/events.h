/* Events by the kernel's own calls. Whatever fails ends the workload. */
#ifndef WORKLOADS_COST_EVENTS_H
#define WORKLOADS_COST_EVENTS_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Counts page faults in user mode, which any user may. */
struct perf_event_attr fault_counter(void);

/* On thread @tid, or this one for 0; @leader is -1 for none. */
int open_event(struct perf_event_attr attr, pid_t tid, int leader);
void control_event(int fd, unsigned long request, unsigned long argument);
uint64_t count_of(int fd);

/* With at least @bytes of data pages. The kernel overwrites a ring that is not PROT_WRITE. */
struct perf_event_mmap_page *map_ring(int fd, size_t bytes, int protection);
void unmap_ring(struct perf_event_mmap_page *ring, size_t bytes);

/* Raises the limit on open files so that @count events fit, or skips. */
void allow_events(size_t count);

/* These skip if the machine has no such thing. A tracepoint is "SYSTEM/EVENT". */
uint32_t pmu_type(const char *name);
uint64_t tracepoint_id(const char *name);

#endif
