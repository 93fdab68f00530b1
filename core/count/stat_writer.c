/* Counts to the records of `perf stat record`. */
#include "count/counts.h"
#include "count/stat_modes.h"
#include "language.h"

#include <linesman/synth.h>

/* A reader needs an id only to find the event, so each has one for all its counters. */
static uint64_t id_of(size_t event)
{
	return event + 1;
}

int lm_counts_describe(const struct lm_counts *counts, struct lm_recording *recording,
		       struct lm_error *err)
{
	int ret = 0;

	if (lm_recording_event_count(recording))
		return LM_FAIL(err, -EEXIST, "a recording of counts can have no other events");
	for (size_t i = 0; !ret && i < counts->event_count; i++) {
		const struct lm_event *event = lm_event_list_at(counts->events, i);
		struct perf_event_attr attr = *event->attr;
		const struct lm_record_event *recorded;

		attr.size = sizeof(attr);
		/* Each STAT record is one counter's, and perf wants all events to read alike. */
		attr.read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
		ret = lm_recording_add_event(recording, &attr, event->name, &recorded, err)
			      ?: lm_recording_add_id(recording, recorded, id_of(i), err);
	}
	lm_recording_add_flags(recording, LM_RECORDING_STAT);
	return ret;
}

static int write_unit(const struct lm_event *event, uint64_t id, struct lm_sink sink,
		      struct lm_error *err)
{
	struct lm_record record = {
		.type = LM_RECORD_EVENT_UPDATE,
		.event_update = { .id = id, .text = event->unit, .scale = event->scale },
	};
	int ret = 0;

	record.event_update.kind = LM_EVENT_UPDATE_UNIT;
	if (*event->unit)
		ret = lm_sink_deliver(sink, &record, err);
	record.event_update.kind = LM_EVENT_UPDATE_SCALE;
	if (!ret && event->scale != 1)
		ret = lm_sink_deliver(sink, &record, err);
	return ret;
}

int lm_stat_write_start(const struct lm_stat_round *round, struct lm_sink sink,
			struct lm_error *err)
{
	const struct lm_counts *counts = round->counts;
	int ret = 0;

	for (size_t i = 0; !ret && i < counts->event_count; i++)
		ret = write_unit(lm_event_list_at(counts->events, i), id_of(i), sink, err);
	if (!ret)
		ret = lm_synth_thread_map(counts->threads, sink, err);
	if (!ret)
		ret = lm_synth_cpu_map(counts->cpus, sink, err);
	return ret
		       ?: lm_synth_stat_config(lm_stat_mode_encode(round->aggregation),
					       round->interval_ms, !round->unscaled, sink, err);
}

static int write_event(const struct lm_counts *counts, size_t event, struct lm_sink sink,
		       struct lm_error *err)
{
	int ret = 0;

	for (size_t thread = 0; thread < counts->thread_count; thread++) {
		for (size_t cpu = 0; !ret && cpu < counts->cpu_count; cpu++) {
			const struct lm_reading *reading =
				lm_counts_reading(counts, event, cpu, thread);
			struct lm_stat_record record = {
				.id = id_of(event),
				.cpu = lm_cpu_map_at(counts->cpus, cpu).number,
				.thread = thread,
			};

			if (!reading)
				continue;
			record.value = reading->value;
			record.time_enabled = reading->time_enabled;
			record.time_running = reading->time_running;
			ret = lm_synth_stat(&record, sink, err);
		}
	}
	return ret;
}

int lm_stat_write_round(const struct lm_stat_round *round, struct lm_sink sink,
			struct lm_error *err)
{
	int ret = 0;

	for (size_t event = 0; !ret && event < round->counts->event_count; event++)
		ret = write_event(round->counts, event, sink, err);
	return ret
		       ?: lm_synth_stat_round(round->interval_ms ? LM_STAT_ROUND_INTERVAL
								 : LM_STAT_ROUND_FINAL,
					      round->time_ns, sink, err);
}
