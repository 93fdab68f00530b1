#include "support/caches.h"

#include "support/files.h"
#include "support/threads.h"

#include <math.h>

static FILE *open_attribute(int cpu, int index, const char *name)
{
	return open_kernel_file("/sys/devices/system/cpu/cpu%d/cache/index%d/%s", cpu, index, name);
}

/* 0 if it is absent. */
static double attribute(int cpu, int index, const char *name)
{
	return fmax(number_after("", open_attribute(cpu, index, name)), 0);
}

static bool holds_data(int cpu, int index)
{
	FILE *type = open_attribute(cpu, index, "type");
	bool instructions = type && fgetc(type) == 'I';

	if (type)
		fclose(type);
	return !instructions;
}

struct cache cache_of(int cpu, int level)
{
	for (int index = 0; attribute(cpu, index, "level") > 0; index++) {
		if (attribute(cpu, index, "level") == level && holds_data(cpu, index))
			return (struct cache){
				.size = (size_t)attribute(cpu, index, "size") * 1024,
				.line = (size_t)attribute(cpu, index, "coherency_line_size") ?: 64,
				.first_cpu = (int)attribute(cpu, index, "shared_cpu_list"),
			};
	}
	return (struct cache){ 0 };
}

size_t cached_bytes(const int *cpus, int count)
{
	size_t sum = 0;

	for (int level = 1; level <= LEVEL_LIMIT; level++) {
		bool counted[CPU_LIMIT] = { 0 };

		for (int i = 0; i < count; i++) {
			struct cache cache = cache_of(cpus[i], level);

			sum += counted[cache.first_cpu] ? 0 : cache.size;
			counted[cache.first_cpu] = true;
		}
	}
	return sum;
}
