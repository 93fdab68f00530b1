#include "machine/cpu_map.h"

#include "base/array.h"
#include "base/error.h"
#include "machine/status.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>

int lm_cpu_map_new(struct lm_cpu_map **map, struct lm_error *err)
{
	*map = calloc(1, sizeof(**map));
	return *map ? 0 : LM_FAIL_MEMORY(err);
}

void lm_cpu_map_free(struct lm_cpu_map *map)
{
	if (map)
		free(map->cpus);
	free(map);
}

/* The index of the first CPU that is not below @cpu. */
static size_t lower_bound(const struct lm_cpu_map *map, struct lm_cpu cpu)
{
	size_t low = 0, high = map->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (map->cpus[middle].number < cpu.number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int lm_cpu_map_index(const struct lm_cpu_map *map, struct lm_cpu cpu)
{
	size_t index = lower_bound(map, cpu);

	return index < map->count && map->cpus[index].number == cpu.number ? (int)index : -1;
}

int lm_cpu_map_add(struct lm_cpu_map *map, struct lm_cpu cpu, struct lm_error *err)
{
	size_t index = lower_bound(map, cpu);

	if (cpu.number < -1 || cpu.number >= LM_CPU_LIMIT)
		return LM_FAIL(err, -ERANGE, "there is no CPU %d: numbers end at %d", cpu.number,
			       LM_CPU_LIMIT - 1);
	if (index < map->count && map->cpus[index].number == cpu.number)
		return 0;
	if (lm_array_reserve(&map->cpus, &map->capacity, map->count + 1, sizeof(cpu)))
		return LM_FAIL_MEMORY(err);
	memmove(map->cpus + index + 1, map->cpus + index, (map->count++ - index) * sizeof(cpu));
	map->cpus[index] = cpu;
	return 0;
}

static bool take_number(const char **at, int *number)
{
	char *end;
	long value;

	*at += strspn(*at, " ");
	if (**at < '0' || **at > '9')
		return false;
	value = strtol(*at, &end, 10);
	*at = end + strspn(end, " \n");
	*number = (int)value;
	return value < LM_CPU_LIMIT;
}

static bool take_range(const char **at, int *first, int *last)
{
	if (!take_number(at, first))
		return false;
	*last = *first;
	if (**at == '-') {
		++*at;
		if (!take_number(at, last) || *last < *first)
			return false;
	}
	if (**at == ',')
		return *++*at != '\0';
	return **at == '\0';
}

/* Marks ranges in a bitmap first, so that a long list costs no more than its length. */
int lm_cpu_map_parse(const char *list, struct lm_cpu_map **map, struct lm_error *err)
{
	uint64_t listed[LM_CPU_LIMIT / 64] = { 0 };
	AUTO(lm_cpu_map) *parsed = NULL;
	int first, last, highest = -1, ret;

	for (const char *at = list + strspn(list, " \n"); *at;) {
		if (!take_range(&at, &first, &last))
			return LM_FAIL(err, -EINVAL, "'%.200s' is not a CPU list such as 0-3,8",
				       list);
		for (int cpu = first; cpu <= last;) {
			bool whole_word = cpu % 64 == 0 && last - cpu >= 63;

			listed[cpu / 64] |= whole_word ? UINT64_MAX : 1ULL << cpu % 64;
			cpu += whole_word ? 64 : 1;
		}
		highest = MAX(highest, last);
	}
	ret = lm_cpu_map_new(&parsed, err);
	for (int cpu = 0; !ret && cpu <= highest; cpu++)
		if (listed[cpu / 64] >> cpu % 64 & 1)
			ret = lm_cpu_map_add(parsed, (struct lm_cpu){ cpu }, err);
	if (!ret)
		*map = TAKE(parsed);
	return ret;
}

int lm_cpu_map_read(const struct lm_context *context, const char *folder, const char *file,
		    struct lm_cpu_map **map, struct lm_error *err)
{
	AUTOFREE char *list = NULL;
	int ret = lm_context_read(context, &list, err, "%s/%s", folder, file);

	if (ret)
		return ret;
	ret = lm_cpu_map_parse(list, map, err);
	if (ret)
		lm_error_prefix(err, "%s/%s", folder, file);
	return ret;
}

int lm_cpu_map_online(const struct lm_context *context, struct lm_cpu_map **map,
		      struct lm_error *err)
{
	return lm_cpu_map_read(context, "/sys/devices/system/cpu", "online", map, err);
}

int lm_cpu_map_allowed(const struct lm_context *context, struct lm_cpu_map **map,
		       struct lm_error *err)
{
	AUTO(lm_cpu_map) *online = NULL;
	AUTO(lm_cpu_map) *allowed = NULL;
	AUTOFREE char *list = lm_own_status_field(context, "Cpus_allowed_list");
	int ret = lm_cpu_map_online(context, &online, err);

	if (ret)
		return ret;
	if (list) {
		ret = lm_cpu_map_parse(list, &allowed, err);
		if (ret)
			return ret;
		lm_cpu_map_intersect(online, allowed);
	}
	*map = TAKE(online);
	return 0;
}

int lm_cpu_map_copy(const struct lm_cpu_map *from, struct lm_cpu_map **map, struct lm_error *err)
{
	AUTO(lm_cpu_map) *copy = NULL;
	int ret = lm_cpu_map_new(&copy, err);

	for (size_t i = 0; !ret && i < from->count; i++)
		ret = lm_cpu_map_add(copy, from->cpus[i], err);
	if (!ret)
		*map = TAKE(copy);
	return ret;
}

void lm_cpu_map_intersect(struct lm_cpu_map *map, const struct lm_cpu_map *other)
{
	size_t kept = 0;

	for (size_t i = 0; i < map->count; i++)
		if (lm_cpu_map_index(other, map->cpus[i]) >= 0)
			map->cpus[kept++] = map->cpus[i];
	map->count = kept;
}

size_t lm_cpu_map_count(const struct lm_cpu_map *map)
{
	return map->count;
}

struct lm_cpu lm_cpu_map_at(const struct lm_cpu_map *map, size_t index)
{
	return index < map->count ? map->cpus[index] : (struct lm_cpu){ -1 };
}

size_t lm_cpu_map_format(const struct lm_cpu_map *map, char *buffer, size_t size)
{
	size_t length = 0;

	if (size)
		buffer[0] = '\0';
	for (size_t i = 0; i < map->count; i++) {
		char *rest = length < size ? buffer + length : NULL;
		size_t room = rest ? size - length : 0;
		const char *comma = i ? "," : "";
		int first = map->cpus[i].number;

		while (first >= 0 && i + 1 < map->count &&
		       map->cpus[i + 1].number == map->cpus[i].number + 1)
			i++;
		if (map->cpus[i].number == first)
			length += snprintf(rest, room, "%s%d", comma, first);
		else
			length +=
				snprintf(rest, room, "%s%d-%d", comma, first, map->cpus[i].number);
	}
	return length;
}

char *lm_cpu_map_text(const struct lm_cpu_map *map)
{
	size_t size = lm_cpu_map_format(map, NULL, 0) + 1;
	char *text = malloc(size);

	if (text)
		lm_cpu_map_format(map, text, size);
	return text;
}

int lm_cpu_map_bind(const struct lm_cpu_map *map, pid_t tid, struct lm_error *err)
{
	cpu_set_t set[LM_CPU_LIMIT / CPU_SETSIZE];
	char list[256];

	CPU_ZERO_S(sizeof(set), set);
	for (size_t i = 0; i < map->count; i++)
		CPU_SET_S((size_t)map->cpus[i].number, sizeof(set), set);
	lm_cpu_map_format(map, list, sizeof(list));
	if (sched_setaffinity(tid, sizeof(set), set))
		return LM_FAIL_SYSTEM(err, errno, "cannot run on CPUs %s", list);
	return 0;
}
