/*
 * Neighbours are taken from a ring in which all first hardware threads come before all second ones.
 * So each CPU is in several groups with different partners, and a faulty one can be told from them.
 */
#include "check/run/cpu_groups.h"

#include "base/memory.h"

DEFINE_AUTO(lm_cpu_map);

struct seat {
	struct lm_cpu_place place;
	size_t thread; /* its rank within its core */
	const struct lm_cache *l2; /* NULL when unknown */
};

static bool same_core(const struct seat *a, const struct seat *b)
{
	return a->place.cpu.number == b->place.cpu.number ||
	       (a->place.core >= 0 && a->place.core == b->place.core &&
		a->place.die == b->place.die && a->place.socket == b->place.socket);
}

static int compare_seats(const void *left, const void *right)
{
	const struct seat *a = left, *b = right;

	return COMPARE(a->thread, b->thread) ?: COMPARE(a->place.cpu.number, b->place.cpu.number);
}

static struct seat seat_of(const struct lm_topology *topology, struct lm_cpu cpu)
{
	const struct lm_cpu_place *place = lm_topology_place(topology, cpu);

	return (struct seat){ .place = place ? *place
					     : (struct lm_cpu_place){ cpu, -1, -1, -1, -1 } };
}

static const struct lm_cache *l2_of(const struct lm_topology *topology, struct lm_cpu cpu)
{
	const struct lm_cache *cache;

	for (size_t i = 0; (cache = lm_topology_cache(topology, i)); i++) {
		if (cache->level == 2 && lm_cpu_map_index(cache->cpus, cpu) >= 0)
			break;
	}
	return cache;
}

static struct seat *make_ring(const struct lm_topology *topology, const struct lm_cpu_map *cpus)
{
	size_t count = lm_cpu_map_count(cpus);
	struct seat *ring = xcalloc(count, sizeof(*ring));

	for (size_t i = 0; i < count; i++) {
		ring[i] = seat_of(topology, lm_cpu_map_at(cpus, i));
		ring[i].l2 = l2_of(topology, ring[i].place.cpu);
		for (size_t earlier = 0; earlier < i; earlier++)
			ring[i].thread += same_core(&ring[earlier], &ring[i]);
	}
	qsort(ring, count, sizeof(*ring), compare_seats);
	return ring;
}

/* What a group should be, the more important last. No transfer shows within one L2 cache. */
enum wish {
	ONE_NODE = 1 << 0,
	SEPARATE_L2 = 1 << 1,
};

/* Fills @chosen going round from @first. Returns whether it found @width seats. */
static bool choose(const struct seat *ring, size_t count, size_t first, int wishes,
		   struct seat *chosen, size_t width)
{
	size_t taken = 0;

	for (size_t i = 0; i < count && taken < width; i++) {
		const struct seat *seat = &ring[(first + i) % count];
		bool fits = !(wishes & ONE_NODE) || seat->place.node == ring[first].place.node;

		for (size_t other = 0; other < taken; other++)
			fits &= !same_core(seat, &chosen[other]) &&
				!(wishes & SEPARATE_L2 && seat->l2 && seat->l2 == chosen[other].l2);
		if (fits)
			chosen[taken++] = *seat;
	}
	return taken == width;
}

static bool has_group(const struct cpu_groups *groups, const struct seat *chosen, size_t width)
{
	for (size_t i = 0; i < groups->count; i++) {
		size_t shared = 0;

		while (shared < width &&
		       lm_cpu_map_index(groups->groups[i], chosen[shared].place.cpu) >= 0)
			shared++;
		if (shared == width)
			return true;
	}
	return false;
}

int cpu_groups_add(struct cpu_groups *groups, const struct lm_topology *topology,
		   const struct lm_cpu_map *cpus, size_t width, struct lm_error *err)
{
	AUTOFREE struct seat *ring = make_ring(topology, cpus);
	AUTOFREE struct seat *chosen = xcalloc(width, sizeof(*chosen));
	size_t count = lm_cpu_map_count(cpus);

	for (size_t i = 0; i < count; i++) {
		AUTO(lm_cpu_map) *group = NULL;
		size_t first = 0;
		int ret, wishes = ONE_NODE | SEPARATE_L2;

		while (ring[first].place.cpu.number != lm_cpu_map_at(cpus, i).number)
			first++;
		while (wishes >= 0 && !choose(ring, count, first, wishes, chosen, width))
			wishes--;
		if (wishes < 0)
			return 0;
		if (has_group(groups, chosen, width))
			continue;
		ret = lm_cpu_map_new(&group, err);
		for (size_t member = 0; !ret && member < width; member++)
			ret = lm_cpu_map_add(group, chosen[member].place.cpu, err);
		if (ret)
			return ret;
		*APPEND(groups->groups, groups->count) = TAKE(group);
	}
	return 0;
}

static bool shares_a_core(const struct lm_topology *topology, const struct lm_cpu_map *group,
			  const struct seat *taken, size_t count)
{
	for (size_t member = 0; member < lm_cpu_map_count(group); member++) {
		struct seat seat = seat_of(topology, lm_cpu_map_at(group, member));

		for (size_t i = 0; i < count; i++) {
			if (same_core(&seat, &taken[i]))
				return true;
		}
	}
	return false;
}

size_t cpu_groups_gather(struct cpu_groups *groups, const struct lm_topology *topology,
			 size_t first, size_t limit)
{
	AUTOFREE struct seat *taken = NULL;
	size_t end = first, count = 0;

	for (size_t i = first; i < groups->count && end - first < limit; i++) {
		struct lm_cpu_map *group = groups->groups[i];

		if (shares_a_core(topology, group, taken, count))
			continue;
		for (size_t member = 0; member < lm_cpu_map_count(group); member++)
			*APPEND(taken, count) = seat_of(topology, lm_cpu_map_at(group, member));
		for (size_t place = i; place > end; place--)
			groups->groups[place] = groups->groups[place - 1];
		groups->groups[end++] = group;
	}
	return end;
}

void cpu_groups_release(struct cpu_groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		lm_cpu_map_free(groups->groups[i]);
	free(groups->groups);
}
