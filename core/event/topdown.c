#include "event/topdown.h"

#include <string.h>

/* Event 0 is no real one: its unit mask 4 stands for the slots, and 0x80 to 0x87 for metrics. */
#define SLOTS 0x400
#define FIRST_METRIC 0x8000
#define METRIC_NUMBER 0x700

/* Other cores give the same codes other meanings, and E-cores count these names as any other. */
static bool has_metrics(struct lm_pmu *pmu)
{
	return pmu && lm_pmu_event_find(pmu, "slots") && lm_pmu_event_find(pmu, "topdown-retiring");
}

bool lm_is_topdown_metric(struct lm_pmu *pmu, const struct perf_event_attr *attr)
{
	return attr->type == lm_pmu_type(pmu) && (attr->config & ~METRIC_NUMBER) == FIRST_METRIC &&
	       has_metrics(pmu);
}

static struct lm_pmu *pmu_of_type(const struct lm_pmu_list *pmus, uint32_t type)
{
	struct lm_pmu *pmu;

	for (size_t i = 0; (pmu = lm_pmu_list_at(pmus, i)) && lm_pmu_type(pmu) != type; i++)
		continue;
	return pmu;
}

static bool stands_alone(const struct lm_event_list *list, size_t index)
{
	return list->entries[index]->event.leader == index &&
	       (index + 1 == list->count || list->entries[index + 1]->event.leader != index);
}

static void move_down(struct lm_event_list *list, size_t from, size_t to)
{
	struct lm_event_entry *moved = list->entries[from];

	memmove(&list->entries[to + 1], &list->entries[to], (from - to) * sizeof(moved));
	list->entries[to] = moved;
}

/* Until the end, an event's leader only tells which others share its group. */
static void gather(struct lm_event_list *list, size_t first, size_t slots, struct lm_pmu *pmu)
{
	struct lm_event_entry *leader = list->entries[slots];
	size_t group = leader->event.leader, start = first, end;
	struct perf_event_attr *former = &list->entries[group]->attr;

	if (group != slots) {
		leader->attr.pinned = former->pinned;
		leader->attr.exclusive = former->exclusive;
	}
	for (size_t i = first; i < list->count; i++)
		if (stands_alone(list, i) && lm_is_topdown_metric(pmu, &list->entries[i]->attr))
			list->entries[i]->event.leader = group;
	while (list->entries[start]->event.leader != group)
		start++;
	move_down(list, slots, start);
	end = start + 1;
	for (size_t i = end; i < list->count; i++) {
		if (list->entries[i]->event.leader != group)
			continue;
		list->entries[i]->attr.pinned = list->entries[i]->attr.exclusive = 0;
		move_down(list, i, end++);
	}
}

static void renumber_leaders(struct lm_event_list *list, size_t first)
{
	size_t group = SIZE_MAX, leader = first;

	for (size_t i = first; i < list->count; i++) {
		struct lm_event *event = &list->entries[i]->event;

		leader = event->leader == group ? leader : i;
		group = event->leader;
		event->leader = leader;
	}
}

int lm_topdown_regroup(struct lm_event_list *list, size_t first, struct lm_error *err)
{
	for (size_t i = first; i < list->count; i++) {
		const struct perf_event_attr *attr = &list->entries[i]->attr;
		struct lm_pmu_list *pmus;
		int ret;

		if (attr->config != SLOTS ||
		    (attr->type != PERF_TYPE_RAW && attr->type < PERF_TYPE_MAX))
			continue;
		ret = lm_event_list_pmus(list, &pmus, err);
		if (ret)
			return ret;
		if (!has_metrics(pmu_of_type(pmus, attr->type)))
			continue;
		gather(list, first, i, pmu_of_type(pmus, attr->type));
		renumber_leaders(list, first);
	}
	return 0;
}
