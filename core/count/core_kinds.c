#include "count/core_kinds.h"

#include "base/error.h"
#include "language.h"

#define MOST_KINDS 8
/* The kinds of one event are as far apart as its group is large. */
#define FARTHEST_KIND 128

/* One generic event on several PMUs. */
struct kinds {
	size_t events[MOST_KINDS];
	size_t count;
};

static uint64_t pmu_of(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;

	return generic ? attr->config >> PERF_PMU_TYPE_SHIFT : 0;
}

static bool is_another_kind(const struct lm_counts *counts, const struct kinds *kinds, size_t event)
{
	const struct perf_event_attr *attr = lm_event_list_at(counts->events, event)->attr;

	for (size_t i = 0; i < kinds->count; i++) {
		const struct perf_event_attr *known =
			lm_event_list_at(counts->events, kinds->events[i])->attr;

		if (pmu_of(attr) == pmu_of(known) || attr->type != known->type ||
		    (attr->config ^ known->config) & PERF_HW_EVENT_MASK)
			return false;
	}
	return pmu_of(attr) && counts->supported[event];
}

/* The shares of the previous round add up to its whole time. */
static void share_time(struct lm_counts_history *history, const struct kinds *kinds, size_t cpu,
		       size_t thread)
{
	double whole = 0, shared = 0, ran[MOST_KINDS], all_ran = 0;
	const struct lm_reading *before[MOST_KINDS];
	struct lm_reading *now[MOST_KINDS];

	for (size_t i = 0; i < kinds->count; i++) {
		size_t cell = lm_counts_index(&history->total, kinds->events[i], cpu, thread);

		now[i] = &history->total.cells[cell].reading;
		before[i] = &history->previous.cells[cell].reading;
		whole = MAX(whole, (double)now[i]->time_enabled);
		shared += (double)before[i]->time_enabled;
		ran[i] = MAX((double)now[i]->time_running - (double)before[i]->time_running, 0.0);
		all_ran += ran[i];
	}
	for (size_t i = 0; i < kinds->count; i++) {
		double part = all_ran ? ran[i] / all_ran : 1.0 / (double)kinds->count;
		double share = MIN(MAX(part * (whole - shared), ran[i]), (double)INT64_MAX);

		now[i]->time_enabled = before[i]->time_enabled + (uint64_t)(share + 0.5);
	}
}

int lm_share_time_among_core_kinds(struct lm_counts_history *history, struct lm_error *err)
{
	const struct lm_counts *counts = &history->total;
	size_t anywhere = lm_cpu_map_index(counts->cpus, (struct lm_cpu){ -1 });
	AUTOFREE bool *taken = calloc(counts->event_count + 1, sizeof(*taken));

	if (!taken)
		return LM_FAIL_MEMORY(err);
	for (size_t first = 0; anywhere < counts->cpu_count && first < counts->event_count;
	     first++) {
		size_t end = MIN(first + FARTHEST_KIND, counts->event_count);
		struct kinds kinds = { 0 };

		for (size_t event = first; event < end && kinds.count < MOST_KINDS; event++) {
			if (!taken[event] && is_another_kind(counts, &kinds, event)) {
				taken[event] = true;
				kinds.events[kinds.count++] = event;
			} else if (!kinds.count) {
				break;
			}
		}
		for (size_t thread = 0; kinds.count > 1 && thread < counts->thread_count; thread++)
			share_time(history, &kinds, anywhere, thread);
	}
	return 0;
}
