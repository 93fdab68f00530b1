/* Writes the features that say where CPUs, nodes, caches and memory are. */
#include "machine/cpu_map.h"
#include "record/features.h"

#include <inttypes.h>
#include <stdio.h>

/* Bounds a node's bitmap to 2 MiB. Real memory blocks are 16 MiB or more. */
#define MEMORY_BLOCK_LIMIT (1 << 24)

static void pack_cpu_list(const struct lm_cpu_map *cpus, struct lm_packer *packer)
{
	AUTOFREE char *text = lm_cpu_map_text(cpus);

	if (text)
		lm_pack_counted_string(packer, text);
	else
		packer->failed = true;
}

static int cpu_bound(const struct lm_cpu_map *cpus)
{
	size_t count = lm_cpu_map_count(cpus);

	return count ? lm_cpu_map_at(cpus, count - 1).number + 1 : 0;
}

/* perf sizes its tables by this, so it covers the CPUs that only a node lists as well. */
static int cpu_count(const struct lm_topology *topology)
{
	int count = cpu_bound(lm_topology_cpus(topology));

	for (size_t i = 0; lm_topology_node(topology, i); i++)
		count = MAX(count, cpu_bound(lm_topology_node(topology, i)->cpus));
	return count;
}

static bool pack_cpu_count(const struct lm_topology *topology, struct lm_packer *packer)
{
	int count = cpu_count(topology);

	if (count) {
		lm_pack_u32(packer, count);
		lm_pack_u32(packer, lm_cpu_map_count(lm_topology_cpus(topology)) ?: (size_t)count);
	}
	return count;
}

enum level {
	LEVEL_SOCKET,
	LEVEL_DIE,
	LEVEL_CORE,
};

struct sibling_key {
	int socket, die, core;
};

struct siblings {
	struct sibling_key key;
	struct lm_cpu_map *cpus;
};

/* One list of CPUs for each socket, die or core. */
static void pack_siblings(const struct lm_topology *topology, enum level level,
			  struct lm_packer *packer)
{
	struct lm_table groups = LM_TABLE(struct sibling_key, struct siblings);
	const struct lm_cpu_map *cpus = lm_topology_cpus(topology);

	for (size_t i = 0; !packer->failed && i < lm_cpu_map_count(cpus); i++) {
		const struct lm_cpu_place *place =
			lm_topology_place(topology, lm_cpu_map_at(cpus, i));
		struct sibling_key key = { place->socket, level >= LEVEL_DIE ? place->die : 0,
					   level >= LEVEL_CORE ? place->core : 0 };
		struct siblings *group = lm_table_add(&groups, &key);

		packer->failed = !group || (!group->cpus && lm_cpu_map_new(&group->cpus, NULL)) ||
				 lm_cpu_map_add(group->cpus, place->cpu, NULL);
	}
	lm_pack_u32(packer, groups.count);
	for (size_t i = 0; i < groups.count; i++) {
		struct siblings *group = lm_table_at(&groups, i);

		if (!packer->failed)
			pack_cpu_list(group->cpus, packer);
		lm_cpu_map_free(group->cpus);
	}
	lm_table_release(&groups);
}

static struct lm_cpu_place place_of(const struct lm_topology *topology, int cpu)
{
	const struct lm_cpu_place *place = lm_topology_place(topology, (struct lm_cpu){ cpu });

	return place ? *place : (struct lm_cpu_place){ .core = -1, .die = -1, .socket = -1 };
}

static bool pack_cpu_topology(const struct lm_topology *topology, struct lm_packer *packer)
{
	int count = cpu_count(topology);
	bool has_dies = false;

	if (!lm_cpu_map_count(lm_topology_cpus(topology)))
		return false;
	pack_siblings(topology, LEVEL_SOCKET, packer);
	pack_siblings(topology, LEVEL_CORE, packer);
	for (int cpu = 0; cpu < count; cpu++) {
		struct lm_cpu_place place = place_of(topology, cpu);

		lm_pack_u32(packer, place.core);
		lm_pack_u32(packer, place.socket);
		has_dies |= place.die >= 0;
	}
	if (has_dies)
		pack_siblings(topology, LEVEL_DIE, packer);
	for (int cpu = 0; has_dies && cpu < count; cpu++)
		lm_pack_u32(packer, place_of(topology, cpu).die);
	return true;
}

static bool pack_total_memory(const struct lm_topology *topology, struct lm_packer *packer)
{
	uint64_t total = 0;

	for (size_t i = 0; lm_topology_node(topology, i); i++)
		total += lm_topology_node(topology, i)->memory_total;
	if (total)
		lm_pack_u64(packer, total / 1024);
	return total;
}

static bool pack_nodes(const struct lm_topology *topology, struct lm_packer *packer)
{
	size_t count = 0;

	while (lm_topology_node(topology, count))
		count++;
	if (count)
		lm_pack_u32(packer, count);
	for (size_t i = 0; i < count; i++) {
		const struct lm_node *node = lm_topology_node(topology, i);

		lm_pack_u32(packer, node->id);
		lm_pack_u64(packer, node->memory_total / 1024);
		lm_pack_u64(packer, node->memory_free / 1024);
		pack_cpu_list(node->cpus, packer);
	}
	return count;
}

static bool pack_caches(const struct lm_topology *topology, struct lm_packer *packer)
{
	size_t count = 0;

	while (lm_topology_cache(topology, count))
		count++;
	if (!count)
		return false;
	lm_pack_u32(packer, 1); /* the version */
	lm_pack_u32(packer, count);
	for (size_t i = 0; i < count; i++) {
		const struct lm_cache *cache = lm_topology_cache(topology, i);
		char size[24];

		snprintf(size, sizeof(size), "%" PRIu64 "K", cache->size / 1024);
		lm_pack_u32(packer, cache->level);
		lm_pack_u32(packer, cache->line_size);
		lm_pack_u32(packer, cache->sets);
		lm_pack_u32(packer, cache->ways);
		lm_pack_counted_string(packer, cache->type);
		lm_pack_counted_string(packer, size);
		pack_cpu_list(cache->cpus, packer);
	}
	return true;
}

/* A block that nodes share is listed under all, and so is read back as shared. */
static void pack_blocks(const struct lm_topology *topology, int node, uint64_t block_size,
			uint64_t blocks, struct lm_packer *packer)
{
	AUTOFREE uint64_t *bitmap = calloc(howmany(blocks, 64), sizeof(*bitmap));
	const struct lm_memory_range *range;

	if (!bitmap) {
		packer->failed = true;
		return;
	}
	for (size_t i = 0; (range = lm_topology_memory(topology, i)); i++)
		for (uint64_t block = range->start / block_size;
		     (range->node == node || range->node < 0) && block < range->end / block_size;
		     block++)
			bitmap[block / 64] |= 1ULL << block % 64;
	lm_pack_u64(packer, node);
	lm_pack_u64(packer, blocks);
	lm_pack_u64(packer, blocks);
	lm_pack_array(packer, bitmap, howmany(blocks, 64), sizeof(*bitmap));
}

static bool pack_memory(const struct lm_topology *topology, struct lm_packer *packer)
{
	struct lm_table nodes = LM_TABLE(int, int);
	const struct lm_memory_range *range;
	uint64_t edges = 0, end = 0, block_size;

	for (size_t i = 0; (range = lm_topology_memory(topology, i)); i++) {
		edges |= range->start | range->end;
		end = MAX(end, range->end);
	}
	/* The largest power of two on which every range starts and ends. */
	block_size = edges & -edges;
	if (!end || !block_size || end / block_size > MEMORY_BLOCK_LIMIT)
		return false;
	for (size_t i = 0; (range = lm_topology_memory(topology, i)); i++)
		packer->failed |= range->node >= 0 && !lm_table_add(&nodes, &range->node);
	lm_pack_u64(packer, 1); /* the version */
	lm_pack_u64(packer, block_size);
	lm_pack_u64(packer, nodes.count);
	for (size_t i = 0; i < nodes.count; i++)
		pack_blocks(topology, *(int *)lm_table_at(&nodes, i), block_size, end / block_size,
			    packer);
	lm_table_release(&nodes);
	return true;
}

bool lm_topology_feature_pack(const struct lm_topology *topology, enum lm_feature_id id,
			      struct lm_packer *packer)
{
	switch (id) {
	case LM_FEATURE_CPU_COUNT:
		return pack_cpu_count(topology, packer);
	case LM_FEATURE_TOTAL_MEMORY:
		return pack_total_memory(topology, packer);
	case LM_FEATURE_CPU_TOPOLOGY:
		return pack_cpu_topology(topology, packer);
	case LM_FEATURE_NUMA_TOPOLOGY:
		return pack_nodes(topology, packer);
	case LM_FEATURE_CACHES:
		return pack_caches(topology, packer);
	case LM_FEATURE_MEMORY_TOPOLOGY:
		return pack_memory(topology, packer);
	default:
		return false;
	}
}
