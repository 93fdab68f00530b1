#include "c2c/pool.h"

#include "language.h"

struct known_map {
	uint64_t hash; /* of its CPUs; or the next free number, where another set has that */
	struct lm_cpu_map *map;
};

void lm_c2c_pool_begin(struct lm_c2c_pool *pool)
{
	*pool = (struct lm_c2c_pool){ .cpu_maps = LM_TABLE(uint64_t, struct known_map) };
}

void lm_c2c_pool_release(struct lm_c2c_pool *pool)
{
	for (size_t i = 0; i < pool->cpu_maps.count; i++)
		lm_cpu_map_free(((struct known_map *)lm_table_at(&pool->cpu_maps, i))->map);
	lm_table_release(&pool->cpu_maps);
	lm_arena_release(&pool->arena);
}

static bool holds_exactly(const struct lm_cpu_map *map, const struct lm_cpu *cpus, size_t count)
{
	if (lm_cpu_map_count(map) != count)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (lm_cpu_map_at(map, i).number != cpus[i].number)
			return false;
	}
	return true;
}

static const struct lm_cpu_map *make_map(struct known_map *known, const struct lm_cpu *cpus,
					 size_t count)
{
	int result = lm_cpu_map_new(&known->map, NULL);

	for (size_t i = 0; !result && i < count; i++)
		result = lm_cpu_map_add(known->map, cpus[i], NULL);
	return result ? NULL : known->map;
}

const struct lm_cpu_map *lm_c2c_pool_cpu_map(struct lm_c2c_pool *pool, const struct lm_cpu *cpus,
					     size_t count)
{
	for (uint64_t hash = lm_hash_bytes(cpus, count * sizeof(*cpus));; hash++) {
		struct known_map *known = lm_table_add(&pool->cpu_maps, &hash);

		if (!known)
			return NULL;
		if (!known->map)
			return make_map(known, cpus, count);
		if (holds_exactly(known->map, cpus, count))
			return known->map;
	}
}
