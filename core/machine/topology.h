/* What the rest of the core needs of topologies beyond the public header. */
#ifndef LM_MACHINE_TOPOLOGY_H
#define LM_MACHINE_TOPOLOGY_H

#include <linesman/machine.h>

/* The bytes in a size as sysfs and perf.data write it, such as "32K". */
uint64_t lm_cache_size_parse(const char *text);

/* How many data caches of @level serve any of @cpus; 0 if the topology lists none. */
size_t lm_topology_count_caches(const struct lm_topology *topology, unsigned int level,
				const struct lm_cpu_map *cpus);

#endif
