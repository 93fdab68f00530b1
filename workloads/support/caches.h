/* What sysfs says of the caches that hold data. A guest's hypervisor may have made it up. */
#ifndef WORKLOADS_SUPPORT_CACHES_H
#define WORKLOADS_SUPPORT_CACHES_H

#include <stddef.h>

#define LEVEL_LIMIT 4

struct cache {
	size_t size; /* 0 if there is no such cache, or its size is not given */
	size_t line;
	int first_cpu; /* of those that share it */
};

/* @level counts from 1. */
struct cache cache_of(int cpu, int level);

/* The size of all the caches that serve any of @cpus. */
size_t cached_bytes(const int *cpus, int count);

#endif
