/* The topology as a data structure, whoever fills it in. */
#include "machine/topology.h"
#include "base/array.h"
#include "base/error.h"
#include "machine/cpu_map.h"

#include <string.h>

struct lm_topology {
	struct lm_cpu_map *cpus;
	struct lm_cpu_place *places; /* by CPU number; cpu.number is -1 in the gaps */
	size_t place_count, place_capacity;
	struct lm_node *nodes;
	size_t node_count, node_capacity;
	struct lm_memory_range *ranges;
	size_t range_count, range_capacity;
	struct lm_cache *caches;
	size_t cache_count, cache_capacity;
};

DEFINE_AUTO(lm_topology);

int lm_topology_new(struct lm_topology **topology, struct lm_error *err)
{
	AUTO(lm_topology) *made = calloc(1, sizeof(*made));

	if (!made || lm_cpu_map_new(&made->cpus, err))
		return LM_FAIL_MEMORY(err);
	*topology = TAKE(made);
	return 0;
}

void lm_topology_free(struct lm_topology *topology)
{
	if (!topology)
		return;
	for (size_t i = 0; i < topology->node_count; i++)
		lm_cpu_map_free((struct lm_cpu_map *)topology->nodes[i].cpus);
	for (size_t i = 0; i < topology->cache_count; i++)
		lm_cpu_map_free((struct lm_cpu_map *)topology->caches[i].cpus);
	lm_cpu_map_free(topology->cpus);
	free(topology->places);
	free(topology->nodes);
	free(topology->ranges);
	free(topology->caches);
	free(topology);
}

/* Finds the place of @cpu, which is added with nothing known if it is new. */
static int place_of(struct lm_topology *topology, struct lm_cpu cpu, struct lm_cpu_place **place,
		    struct lm_error *err)
{
	static const struct lm_cpu_place unknown = { { -1 }, -1, -1, -1, -1 };
	size_t index = (size_t)cpu.number;

	if (cpu.number < 0 || cpu.number >= LM_CPU_LIMIT)
		return LM_FAIL(err, -ERANGE, "a topology cannot hold CPU %d", cpu.number);
	if (lm_array_reserve(&topology->places, &topology->place_capacity, index + 1,
			     sizeof(unknown)) ||
	    lm_cpu_map_add(topology->cpus, cpu, err))
		return LM_FAIL_MEMORY(err);
	while (topology->place_count <= index)
		topology->places[topology->place_count++] = unknown;
	*place = &topology->places[index];
	(*place)->cpu = cpu;
	return 0;
}

int lm_topology_add_cpu(struct lm_topology *topology, struct lm_cpu cpu, int core, int die,
			int socket, struct lm_error *err)
{
	struct lm_cpu_place *place;
	int ret = place_of(topology, cpu, &place, err);

	if (ret)
		return ret;
	place->core = core;
	place->die = die;
	place->socket = socket;
	return 0;
}

static int copy_cpus(const struct lm_cpu_map *from, struct lm_cpu_map **to, struct lm_error *err)
{
	return from ? lm_cpu_map_copy(from, to, err) : lm_cpu_map_new(to, err);
}

int lm_topology_add_node(struct lm_topology *topology, const struct lm_node *node,
			 struct lm_error *err)
{
	AUTO(lm_cpu_map) *cpus = NULL;
	size_t index = topology->node_count;

	if (copy_cpus(node->cpus, &cpus, err) ||
	    lm_array_reserve(&topology->nodes, &topology->node_capacity, index + 1, sizeof(*node)))
		return LM_FAIL_MEMORY(err);
	for (size_t i = 0; i < lm_cpu_map_count(cpus); i++) {
		struct lm_cpu_place *place;
		int ret = place_of(topology, lm_cpu_map_at(cpus, i), &place, err);

		if (ret)
			return ret;
		place->node = node->id;
	}
	for (; index && topology->nodes[index - 1].id > node->id; index--)
		topology->nodes[index] = topology->nodes[index - 1];
	topology->nodes[index] = *node;
	topology->nodes[index].cpus = TAKE(cpus);
	topology->node_count++;
	return 0;
}

/* How many ranges start at or below @address. */
static size_t ranges_up_to(const struct lm_topology *topology, uint64_t address)
{
	size_t low = 0, high = topology->range_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (topology->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* @range is empty or lies in a gap. Returns 0 or -ENOMEM. */
static int fill_gap(struct lm_topology *topology, struct lm_memory_range range)
{
	size_t index = ranges_up_to(topology, range.start);
	struct lm_memory_range *before = index ? &topology->ranges[index - 1] : NULL;

	if (range.start == range.end)
		return 0;
	if (before && before->node == range.node && before->end == range.start) {
		before->end = range.end;
		return 0;
	}
	if (lm_array_reserve(&topology->ranges, &topology->range_capacity,
			     topology->range_count + 1, sizeof(range)))
		return -ENOMEM;
	memmove(topology->ranges + index + 1, topology->ranges + index,
		(topology->range_count++ - index) * sizeof(range));
	topology->ranges[index] = range;
	return 0;
}

/* Takes the node from the part of @range between @start and @end. Returns 0 or -ENOMEM. */
static int disown(struct lm_topology *topology, struct lm_memory_range *range, uint64_t start,
		  uint64_t end)
{
	struct lm_memory_range whole = *range;

	*range = (struct lm_memory_range){ start, end, -1 };
	return fill_gap(topology, (struct lm_memory_range){ whole.start, start, whole.node })
		       ?: fill_gap(topology,
				   (struct lm_memory_range){ end, whole.end, whole.node });
}

/* The kernel lists a block that straddles two nodes under both, without where they meet. */
int lm_topology_add_memory(struct lm_topology *topology, const struct lm_memory_range *range,
			   struct lm_error *err)
{
	int ret = 0;

	for (uint64_t start = range->start, end; !ret && start < range->end; start = end) {
		size_t index = ranges_up_to(topology, start);

		if (index && start < topology->ranges[index - 1].end) {
			struct lm_memory_range *before = &topology->ranges[index - 1];

			end = MIN(before->end, range->end);
			if (before->node != range->node)
				ret = disown(topology, before, start, end);
			continue;
		}
		end = index < topology->range_count ? MIN(topology->ranges[index].start, range->end)
						    : range->end;
		ret = fill_gap(topology, (struct lm_memory_range){ start, end, range->node });
	}
	return ret ? LM_FAIL_MEMORY(err) : 0;
}

uint64_t lm_cache_size_parse(const char *text)
{
	char *unit;
	uint64_t size = strtoull(text, &unit, 10);

	return *unit == 'K' ? size << 10 : *unit == 'M' ? size << 20 : size;
}

int lm_topology_add_cache(struct lm_topology *topology, const struct lm_cache *cache,
			  struct lm_error *err)
{
	AUTO(lm_cpu_map) *cpus = NULL;
	struct lm_cache *added;

	if (copy_cpus(cache->cpus, &cpus, err))
		return LM_FAIL_MEMORY(err);
	added = lm_array_append(&topology->caches, &topology->cache_count,
				&topology->cache_capacity, sizeof(*cache));
	if (!added)
		return LM_FAIL_MEMORY(err);
	*added = *cache;
	added->type[sizeof(added->type) - 1] = '\0';
	added->cpus = TAKE(cpus);
	return 0;
}

const struct lm_cpu_map *lm_topology_cpus(const struct lm_topology *topology)
{
	return topology->cpus;
}

const struct lm_cpu_place *lm_topology_place(const struct lm_topology *topology, struct lm_cpu cpu)
{
	size_t index = (size_t)cpu.number;

	if (index >= topology->place_count || topology->places[index].cpu.number < 0)
		return NULL;
	return &topology->places[index];
}

const struct lm_node *lm_topology_node(const struct lm_topology *topology, size_t index)
{
	return index < topology->node_count ? &topology->nodes[index] : NULL;
}

const struct lm_memory_range *lm_topology_memory(const struct lm_topology *topology, size_t index)
{
	return index < topology->range_count ? &topology->ranges[index] : NULL;
}

const struct lm_cache *lm_topology_cache(const struct lm_topology *topology, size_t index)
{
	return index < topology->cache_count ? &topology->caches[index] : NULL;
}

int lm_topology_node_of_address(const struct lm_topology *topology, uint64_t physical)
{
	size_t count = ranges_up_to(topology, physical);

	if (count == 0 || physical >= topology->ranges[count - 1].end)
		return -1;
	return topology->ranges[count - 1].node;
}

unsigned int lm_topology_line_size(const struct lm_topology *topology)
{
	for (size_t i = 0; i < topology->cache_count; i++) {
		const struct lm_cache *cache = &topology->caches[i];

		if (cache->level == 1 && strcmp(cache->type, "Instruction") != 0)
			return cache->line_size;
	}
	return 0;
}

size_t lm_topology_count_caches(const struct lm_topology *topology, unsigned int level,
				const struct lm_cpu_map *cpus)
{
	size_t count = 0;

	for (size_t i = 0; i < topology->cache_count; i++) {
		const struct lm_cache *cache = &topology->caches[i];
		bool serves = false;

		if (cache->level != level || strcmp(cache->type, "Instruction") == 0)
			continue;
		for (size_t at = 0; !serves && at < lm_cpu_map_count(cache->cpus); at++)
			serves = lm_cpu_map_index(cpus, lm_cpu_map_at(cache->cpus, at)) >= 0;
		count += serves;
	}
	return count;
}
