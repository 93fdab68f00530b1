/* Large buffers, within what the machine and the cgroup can spare. */
#ifndef WORKLOADS_SUPPORT_ROOM_H
#define WORKLOADS_SUPPORT_ROOM_H

#include <stddef.h>

#define MIB ((size_t)1 << 20)

/*
 * Pages, huge if the kernel has them, that will come from @node, or for -1 from the node that
 * touches them. They last as long as the process. Skips if all such buffers would take more than
 * half of what was free at the first call: in the machine, on that node, or under any cgroup's
 * limit.
 */
void *map_buffer(size_t size, int node);

#endif
