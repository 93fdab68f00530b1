/* Reads the features that say where CPUs, nodes, caches and memory are. */
#include "base/error.h"
#include "machine/cpu_map.h"
#include "machine/topology.h"
#include "record/features.h"

#include <stdio.h>

/* Enough for 65,536 CPUs in each kind of list, and every level of cache. */
#define LISTED_LIMIT (1 << 20)
/* A node or a range may have to be put in order among the others. */
#define NODE_COST 256
#define RANGE_COST 16

static int spend(struct lm_feature_parser *parser, uint64_t cost, struct lm_error *err)
{
	parser->listed += cost;
	if (parser->listed > LISTED_LIMIT)
		return LM_FAIL(err, -EBADMSG, "it lists more than any machine has");
	return 0;
}

static int take_cpu_list(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			 struct lm_cpu_map **cpus, struct lm_error *err)
{
	int ret = lm_cpu_map_parse(lm_cursor_counted_string(cursor), cpus, err);

	return ret ?: spend(parser, lm_cpu_map_count(*cpus) + 1, err);
}

struct place {
	bool listed;
	int socket, core, die;
};

/* Reads lists of siblings, and numbers the member at @offset of each CPU's place by its list. */
static int take_siblings(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			 struct place *places, size_t offset, struct lm_error *err)
{
	uint32_t count = lm_cursor_u32(cursor);

	for (uint32_t list = 0; !cursor->failed && list < count; list++) {
		AUTO(lm_cpu_map) *cpus = NULL;
		int ret = take_cpu_list(parser, cursor, &cpus, err);

		if (ret)
			return ret;
		for (size_t i = 0; i < lm_cpu_map_count(cpus); i++) {
			uint32_t cpu = lm_cpu_map_at(cpus, i).number;

			if (cpu >= parser->cpu_count)
				continue;
			places[cpu].listed = true;
			*(int *)((char *)&places[cpu] + offset) = (int)list;
		}
	}
	return 0;
}

/* Later versions of perf append the kernel's ids, and then dies. A pipe pads the section. */
static int take_places(struct lm_feature_parser *parser, struct lm_cursor *cursor,
		       struct place *places, struct lm_error *err)
{
	int ret = take_siblings(parser, cursor, places, offsetof(struct place, socket), err);

	ret = ret ?: take_siblings(parser, cursor, places, offsetof(struct place, core), err);
	if (ret || lm_cursor_left(cursor) / sizeof(uint64_t) < MAX(parser->cpu_count, 1))
		return ret;
	for (uint32_t cpu = 0; cpu < parser->cpu_count; cpu++) {
		places[cpu].core = (int32_t)lm_cursor_u32(cursor);
		places[cpu].socket = (int32_t)lm_cursor_u32(cursor);
	}
	if (lm_cursor_left(cursor) < sizeof(uint64_t))
		return 0;
	ret = take_siblings(parser, cursor, places, offsetof(struct place, die), err);
	for (uint32_t cpu = 0; cpu < parser->cpu_count; cpu++)
		places[cpu].die = (int32_t)lm_cursor_u32(cursor);
	return ret;
}

int lm_cpu_topology_parse(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			  struct lm_error *err)
{
	AUTOFREE struct place *places = calloc(parser->cpu_count + 1, sizeof(*places));
	int ret;

	if (!places)
		return LM_FAIL_MEMORY(err);
	for (uint32_t cpu = 0; cpu < parser->cpu_count; cpu++)
		places[cpu] = (struct place){ .socket = -1, .core = -1, .die = -1 };
	ret = take_places(parser, cursor, places, err);
	for (uint32_t cpu = 0; !ret && !cursor->failed && cpu < parser->cpu_count; cpu++)
		if (places[cpu].listed)
			ret = lm_topology_add_cpu(parser->recording->topology,
						  (struct lm_cpu){ (int)cpu }, places[cpu].core,
						  places[cpu].die, places[cpu].socket, err);
	return ret;
}

int lm_numa_topology_parse(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			   struct lm_error *err)
{
	int ret = 0;

	for (uint32_t left = lm_cursor_u32(cursor); !ret && !cursor->failed && left; left--) {
		AUTO(lm_cpu_map) *cpus = NULL;
		struct lm_node node = { .id = (int32_t)lm_cursor_u32(cursor) };

		node.memory_total = lm_cursor_u64(cursor) * 1024;
		node.memory_free = lm_cursor_u64(cursor) * 1024;
		ret = spend(parser, NODE_COST, err) ?: take_cpu_list(parser, cursor, &cpus, err);
		node.cpus = cpus;
		if (!ret && !cursor->failed)
			ret = lm_topology_add_node(parser->recording->topology, &node, err);
	}
	return ret;
}

int lm_caches_parse(struct lm_feature_parser *parser, struct lm_cursor *cursor,
		    struct lm_error *err)
{
	int ret = 0;

	if (lm_cursor_u32(cursor) != 1) /* the version */
		return 0;
	for (uint32_t left = lm_cursor_u32(cursor); !ret && !cursor->failed && left; left--) {
		AUTO(lm_cpu_map) *cpus = NULL;
		struct lm_cache cache = { .level = lm_cursor_u32(cursor) };

		cache.line_size = lm_cursor_u32(cursor);
		cache.sets = lm_cursor_u32(cursor);
		cache.ways = lm_cursor_u32(cursor);
		snprintf(cache.type, sizeof(cache.type), "%s", lm_cursor_counted_string(cursor));
		cache.size = lm_cache_size_parse(lm_cursor_counted_string(cursor));
		ret = take_cpu_list(parser, cursor, &cpus, err);
		cache.cpus = cpus;
		if (!ret && !cursor->failed)
			ret = lm_topology_add_cache(parser->recording->topology, &cache, err);
	}
	return ret;
}

/* Turns a node's bitmap of memory blocks into ranges. */
static int take_blocks(struct lm_feature_parser *parser, struct lm_cursor *cursor, int node,
		       uint64_t block_size, struct lm_error *err)
{
	uint64_t blocks = lm_cursor_u64(cursor), word = 0, first = 0;
	bool inside = false;
	int ret = 0;

	if (!lm_cursor_holds(cursor, blocks / 64 + !!(blocks % 64), sizeof(word)))
		return 0;
	if (!block_size || blocks > UINT64_MAX / block_size)
		return LM_FAIL(err, -EBADMSG, "its memory does not fit an address space");
	for (uint64_t block = 0; !ret && block <= blocks; block++, word >>= 1) {
		struct lm_memory_range range = { first * block_size, block * block_size, node };

		if (block % 64 == 0 && block < blocks)
			word = lm_cursor_u64(cursor);
		if (inside == (block < blocks && word & 1))
			continue;
		if (inside)
			ret = spend(parser, RANGE_COST, err)
				      ?: lm_topology_add_memory(parser->recording->topology, &range,
								err);
		inside = !inside;
		first = block;
	}
	return ret;
}

int lm_memory_topology_parse(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			     struct lm_error *err)
{
	uint64_t block_size;
	int ret = 0;

	if (lm_cursor_u64(cursor) != 1) /* the version */
		return 0;
	block_size = lm_cursor_u64(cursor);
	for (uint64_t left = lm_cursor_u64(cursor); !ret && !cursor->failed && left; left--) {
		int node = (int)lm_cursor_u64(cursor);

		lm_cursor_u64(cursor); /* the bitmap's size, which it repeats */
		ret = take_blocks(parser, cursor, node, block_size, err);
	}
	return ret;
}
