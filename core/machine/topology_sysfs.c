/* Reads this machine's topology from sysfs. */
#include "machine/cpu_map.h"
#include "machine/folder.h"
#include "machine/topology.h"

#include <stdio.h>
#include <string.h>

#define CPU_FOLDER "/sys/devices/system/cpu"
#define NODE_FOLDER "/sys/devices/system/node"

DEFINE_AUTO(lm_topology);

static int number_in(const struct lm_context *context, const char *folder, const char *file,
		     int absent)
{
	int64_t value;

	return lm_context_read_number(context, &value, "%s/%s", folder, file) ? absent : (int)value;
}

static int load_cpu(const struct lm_context *context, struct lm_topology *topology,
		    struct lm_cpu cpu, struct lm_error *err)
{
	char folder[64];

	snprintf(folder, sizeof(folder), CPU_FOLDER "/cpu%d/topology", cpu.number);
	return lm_topology_add_cpu(topology, cpu, number_in(context, folder, "core_id", -1),
				   number_in(context, folder, "die_id", -1),
				   number_in(context, folder, "physical_package_id", -1), err);
}

/* Every CPU describes each of its caches; the first of those that share one speaks for them. */
static int load_caches(const struct lm_context *context, struct lm_topology *topology,
		       struct lm_cpu cpu, struct lm_error *err)
{
	for (int index = 0, ret = 0;; index++) {
		AUTO(lm_cpu_map) *cpus = NULL;
		AUTOFREE char *type = NULL, *size = NULL;
		struct lm_cache cache = { 0 };
		char folder[80];

		snprintf(folder, sizeof(folder), CPU_FOLDER "/cpu%d/cache/index%d", cpu.number,
			 index);
		if (ret || lm_cpu_map_read(context, folder, "shared_cpu_list", &cpus, NULL))
			return ret;
		if (lm_cpu_map_at(cpus, 0).number != cpu.number)
			continue;
		if (!lm_context_read(context, &type, NULL, "%s/type", folder))
			snprintf(cache.type, sizeof(cache.type), "%s", type);
		if (!lm_context_read(context, &size, NULL, "%s/size", folder))
			cache.size = lm_cache_size_parse(size);
		cache.level = number_in(context, folder, "level", 0);
		cache.line_size = number_in(context, folder, "coherency_line_size", 0);
		cache.sets = number_in(context, folder, "number_of_sets", 0);
		cache.ways = number_in(context, folder, "ways_of_associativity", 0);
		cache.cpus = cpus;
		ret = lm_topology_add_cache(topology, &cache, err);
	}
}

static uint64_t meminfo_bytes(const char *meminfo, const char *label)
{
	const char *line = meminfo ? strstr(meminfo, label) : NULL;

	return line ? strtoull(line + strlen(label), NULL, 10) * 1024 : 0;
}

static int add_node(const struct lm_context *context, struct lm_topology *topology, int id,
		    const struct lm_cpu_map *cpus, const char *folder, struct lm_error *err)
{
	AUTOFREE char *meminfo = NULL;
	struct lm_node node = { .id = id, .cpus = cpus };

	lm_context_read(context, &meminfo, NULL, "%s/meminfo", folder);
	node.memory_total = meminfo_bytes(meminfo, "MemTotal:");
	node.memory_free = meminfo_bytes(meminfo, "MemFree:");
	return lm_topology_add_node(topology, &node, err);
}

/* Kernels without memory hotplug list no blocks, and then no address has a known node. */
static int load_memory(const struct lm_context *context, struct lm_topology *topology, int node,
		       const char *folder, struct lm_error *err)
{
	AUTOFREE char *size_text = NULL;
	LM_AUTOFOLDER blocks = { 0 };
	uint64_t size;
	int ret = 0;

	if (lm_context_read(context, &size_text, NULL,
			    "/sys/devices/system/memory/block_size_bytes"))
		return 0;
	size = strtoull(size_text, NULL, 16);
	lm_folder_list(context, &blocks, "%s", folder);
	for (size_t i = 0; !ret && i < blocks.count; i++) {
		long block = lm_folder_number(&blocks, i, "memory");
		struct lm_memory_range range = { block * size, (block + 1) * size, node };

		if (block >= 0)
			ret = lm_topology_add_memory(topology, &range, err);
	}
	return ret;
}

static int load_nodes(const struct lm_context *context, struct lm_topology *topology,
		      const struct lm_cpu_map *online, unsigned int parts, struct lm_error *err)
{
	LM_AUTOFOLDER nodes = { 0 };
	int ret = 0;

	lm_folder_list(context, &nodes, NODE_FOLDER);
	for (size_t i = 0; !ret && i < nodes.count; i++) {
		int id = (int)lm_folder_number(&nodes, i, "node");
		AUTO(lm_cpu_map) *cpus = NULL;
		char folder[64];

		if (id < 0)
			continue;
		snprintf(folder, sizeof(folder), NODE_FOLDER "/node%d", id);
		if (!lm_cpu_map_read(context, folder, "cpulist", &cpus, NULL))
			lm_cpu_map_intersect(cpus, online);
		ret = add_node(context, topology, id, cpus, folder, err);
		if (!ret && (parts & LM_TOPOLOGY_MEMORY))
			ret = load_memory(context, topology, id, folder, err);
	}
	if (!ret && !lm_topology_node(topology, 0))
		ret = add_node(context, topology, 0, online, "/proc", err);
	return ret;
}

int lm_topology_load(const struct lm_context *context, unsigned int parts,
		     struct lm_topology **topology, struct lm_error *err)
{
	AUTO(lm_topology) *loaded = NULL;
	AUTO(lm_cpu_map) *online = NULL;
	int ret = lm_cpu_map_online(context, &online, err);

	if (!ret)
		ret = lm_topology_new(&loaded, err);
	for (size_t i = 0; !ret && i < lm_cpu_map_count(online); i++) {
		ret = load_cpu(context, loaded, lm_cpu_map_at(online, i), err);
		if (!ret && (parts & LM_TOPOLOGY_CACHES))
			ret = load_caches(context, loaded, lm_cpu_map_at(online, i), err);
	}
	if (!ret)
		ret = load_nodes(context, loaded, online, parts, err);
	if (!ret)
		*topology = TAKE(loaded);
	return ret;
}
