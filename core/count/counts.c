#include "count/counts.h"

#include "base/error.h"
#include "language.h"

#include <string.h>

/* More counters than any open-file limit allows, and few enough for memory. */
#define MOST_CELLS (1 << 22)

uint64_t lm_reading_scaled(const struct lm_reading *reading)
{
	double scaled;

	if (!reading->time_running)
		return 0;
	if (reading->time_running >= reading->time_enabled)
		return reading->value;
	scaled = (double)reading->value * reading->time_enabled / reading->time_running;
	return scaled < 0x1p64 ? (uint64_t)scaled : UINT64_MAX;
}

int lm_counts_history_init(struct lm_counts_history *history, const struct lm_event_list *events,
			   const struct lm_cpu_map *cpus, const struct lm_thread_map *threads,
			   struct lm_error *err)
{
	struct lm_counts *grids[] = { &history->total, &history->previous, &history->interval };
	const struct lm_counts shape = {
		.events = events,
		.cpus = cpus,
		.threads = threads,
		.event_count = lm_event_list_count(events),
		.cpu_count = lm_cpu_map_count(cpus),
		.thread_count = lm_thread_map_count(threads),
	};

	if ((double)shape.event_count * shape.cpu_count * shape.thread_count > MOST_CELLS)
		return LM_FAIL(err, -E2BIG,
			       "%zu events on %zu CPUs and %zu threads make more than %d counters",
			       shape.event_count, shape.cpu_count, shape.thread_count, MOST_CELLS);
	for (size_t i = 0; i < ARRAY_SIZE(grids); i++) {
		*grids[i] = shape;
		grids[i]->cells = calloc(lm_counts_index(&shape, shape.event_count, 0, 0) + 1,
					 sizeof(*shape.cells));
		grids[i]->supported = calloc(shape.event_count + 1, sizeof(*shape.supported));
		if (!grids[i]->cells || !grids[i]->supported)
			return LM_FAIL_MEMORY(err);
	}
	return 0;
}

void lm_counts_history_release(struct lm_counts_history *history)
{
	struct lm_counts *grids[] = { &history->total, &history->previous, &history->interval };

	for (size_t i = 0; i < ARRAY_SIZE(grids); i++) {
		free(grids[i]->cells);
		free(grids[i]->supported);
	}
}

static uint64_t growth(uint64_t before, uint64_t now)
{
	return now > before ? now - before : 0;
}

void lm_counts_history_advance(struct lm_counts_history *history)
{
	const struct lm_counts *total = &history->total;
	size_t per_event = total->cpu_count * total->thread_count;

	for (size_t i = 0; i < total->event_count * per_event; i++) {
		const struct lm_reading *now = &total->cells[i].reading;
		struct lm_reading *before = &history->previous.cells[i].reading;

		if (!total->cells[i].present)
			continue;
		history->interval.cells[i] = total->cells[i];
		if (!lm_event_list_at(total->events, i / per_event)->snapshot)
			history->interval.cells[i].reading = (struct lm_reading){
				.value = growth(before->value, now->value),
				.time_enabled = growth(before->time_enabled, now->time_enabled),
				.time_running = growth(before->time_running, now->time_running),
			};
		*before = *now;
	}
	memcpy(history->interval.supported, total->supported, total->event_count * sizeof(bool));
}

const struct lm_event_list *lm_counts_events(const struct lm_counts *counts)
{
	return counts->events;
}

const struct lm_cpu_map *lm_counts_cpus(const struct lm_counts *counts)
{
	return counts->cpus;
}

const struct lm_thread_map *lm_counts_threads(const struct lm_counts *counts)
{
	return counts->threads;
}

const struct lm_reading *lm_counts_reading(const struct lm_counts *counts, size_t event, size_t cpu,
					   size_t thread)
{
	const struct lm_counts_cell *cell;

	if (event >= counts->event_count || cpu >= counts->cpu_count ||
	    thread >= counts->thread_count)
		return NULL;
	cell = &counts->cells[lm_counts_index(counts, event, cpu, thread)];
	return cell->present ? &cell->reading : NULL;
}
