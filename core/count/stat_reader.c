/* The records of `perf stat record` back to counts. */
#include "count/core_kinds.h"
#include "count/counts.h"
#include "count/stat_modes.h"
#include "event/list.h"
#include "machine/cpu_map.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

struct replay {
	const struct lm_context *context;
	const struct lm_recording *recording;
	int (*visit)(void *user, const struct lm_stat_round *round, struct lm_error *err);
	void *user;
	struct lm_event_list *events; /* NULL until the first reading fixes the grid's shape */
	struct lm_cpu_map *cpus;
	struct lm_thread_map *threads;
	struct lm_counts_history counts;
	struct lm_stat_round round;
	size_t rounds;
	size_t strays; /* readings of an event, a CPU or a thread that was never announced */
};

static void release_replay(struct replay *replay)
{
	lm_counts_history_release(&replay->counts);
	lm_event_list_free(replay->events);
	lm_cpu_map_free(replay->cpus);
	lm_thread_map_free(replay->threads);
}

static const char *producer(const struct replay *replay)
{
	return lm_recording_text(replay->recording, LM_RECORDING_TOOL_VERSION);
}

static int take_threads(struct replay *replay, const struct lm_thread_map_record *map,
			struct lm_error *err)
{
	int ret = lm_thread_map_new(&replay->threads, err);

	for (uint64_t i = 0; !ret && i < map->count; i++) {
		char comm[sizeof(map->entries[i].comm)] = { 0 };

		memcpy(comm, map->entries[i].comm, sizeof(comm) - 1);
		ret = lm_thread_map_add(replay->threads, -1, (pid_t)map->entries[i].tid, comm, err);
	}
	return ret;
}

static void take_config(struct replay *replay, const struct lm_stat_config_record *config)
{
	struct lm_stat_round *round = &replay->round;

	for (uint64_t i = 0; i < config->count; i++) {
		uint64_t tag = config->entries[i].tag, value = config->entries[i].value;

		if (tag == LM_STAT_CONFIG_INTERVAL)
			round->interval_ms = value;
		else if (tag == LM_STAT_CONFIG_SCALE)
			round->unscaled = !value;
		else if (tag == LM_STAT_CONFIG_AGGREGATION &&
			 !lm_stat_mode_decode(producer(replay), value, &round->aggregation))
			lm_context_warn(replay->context,
					"the recording sums by cluster, by cache or in a newer way "
					"(mode %" PRIu64 "); showing totals unless told otherwise",
					value);
	}
}

static int take_event(struct replay *replay, const struct lm_record_event *recorded,
		      struct lm_error *err)
{
	const struct lm_event event = {
		.name = recorded->name,
		.attr = recorded->attr,
		.cpus = recorded->cpus,
		.unit = recorded->unit,
		.scale = isfinite(recorded->scale) ? recorded->scale : 1,
	};
	int ret = lm_event_list_add(replay->events, &event, err);

	/* Beside a followed thread, an uncore event is still counted on CPUs of its own. */
	if (!event.cpus || lm_cpu_map_index(replay->cpus, (struct lm_cpu){ -1 }) < 0)
		return ret;
	for (size_t i = 0; !ret && i < lm_cpu_map_count(event.cpus); i++)
		ret = lm_cpu_map_add(replay->cpus, lm_cpu_map_at(event.cpus, i), err);
	return ret;
}

static int prepare(struct replay *replay, struct lm_error *err)
{
	const struct lm_record_event *recorded;
	int ret;

	if (replay->events)
		return 0;
	if (!replay->cpus || !replay->threads)
		return LM_FAIL(err, -EBADMSG, "counts come before the %s map; the file is damaged",
			       replay->cpus ? "thread" : "CPU");
	ret = lm_event_list_new(replay->context, &replay->events, err);
	for (size_t i = 0; !ret && (recorded = lm_recording_event_at(replay->recording, i)); i++)
		ret = take_event(replay, recorded, err);
	return ret
		       ?: lm_counts_history_init(&replay->counts, replay->events, replay->cpus,
						 replay->threads, err);
}

static void take_reading(struct replay *replay, const struct lm_stat_record *stat)
{
	const struct lm_record_event *event = lm_recording_event_by_id(replay->recording, stat->id);
	struct lm_counts *total = &replay->counts.total;
	struct lm_cpu cpu = { (int)stat->cpu };
	size_t index;

	if (event && lm_stat_cpu_is_index(producer(replay))) {
		const struct lm_cpu_map *cpus = event->cpus ?: replay->cpus;

		if (stat->cpu < lm_cpu_map_count(cpus))
			cpu = lm_cpu_map_at(cpus, stat->cpu);
	}
	index = lm_cpu_map_index(replay->cpus, cpu);
	if (!event || event->index >= total->event_count || index >= total->cpu_count ||
	    stat->thread >= total->thread_count) {
		replay->strays++;
		return;
	}
	total->supported[event->index] = true;
	total->cells[lm_counts_index(total, event->index, index, stat->thread)] =
		(struct lm_counts_cell){ { stat->value, stat->time_enabled, stat->time_running },
					 true };
}

static bool has_time_on_each_kind(const char *tool)
{
	return tool && strstr(tool, "linesman ") == tool && strcmp(tool, "linesman 0.1.0") != 0;
}

static int finish_round(struct replay *replay, uint64_t time_ns, struct lm_error *err)
{
	struct lm_stat_round *round = &replay->round;

	if (!has_time_on_each_kind(producer(replay)) &&
	    lm_share_time_among_core_kinds(&replay->counts, err))
		return -ENOMEM;
	lm_counts_history_advance(&replay->counts);
	round->counts = &replay->counts.total;
	round->interval = &replay->counts.interval;
	round->time_ns = time_ns;
	replay->rounds++;
	return replay->visit(replay->user, round, err);
}

static int take_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct replay *replay = user;
	int ret = 0;

	switch (record->type) {
	case LM_RECORD_THREAD_MAP:
		return replay->threads ? 0 : take_threads(replay, &record->thread_map, err);
	case LM_RECORD_CPU_MAP:
		return replay->cpus ? 0 : lm_record_cpus(&record->cpu_map, &replay->cpus, err);
	case LM_RECORD_STAT_CONFIG:
		take_config(replay, &record->stat_config);
		return 0;
	case LM_RECORD_STAT:
		ret = prepare(replay, err);
		if (!ret)
			take_reading(replay, &record->stat);
		return ret;
	case LM_RECORD_STAT_ROUND:
		return prepare(replay, err) ?: finish_round(replay, record->stat_round.time, err);
	default:
		return 0;
	}
}

int lm_stat_read(const struct lm_context *context, struct lm_reader *reader,
		 int (*visit)(void *user, const struct lm_stat_round *round, struct lm_error *err),
		 void *user, struct lm_error *err)
{
	__attribute__((cleanup(release_replay))) struct replay replay = {
		.context = context,
		.recording = lm_reader_recording(reader),
		.visit = visit,
		.user = user,
		.round.size = sizeof(replay.round),
	};
	int ret = lm_reader_read(reader, (struct lm_sink){ take_record, &replay }, err);

	if (replay.strays)
		lm_context_warn(context, "%zu counts belong to no known event, CPU or thread",
				replay.strays);
	if (!ret && !replay.rounds)
		return LM_FAIL(
			err, -ENODATA,
			"it holds no complete counts; `linesman stat record` makes such files");
	return ret;
}
