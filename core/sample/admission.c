/* Which records belong in the stream, where the kernel could not be asked for just those. */
#include "sample/sampler.h"

/* What one event records of one thread on one CPU. */
struct stream_key {
	int32_t tid;
	int32_t cpu;
	uint32_t event;
};

struct stream {
	struct stream_key key;
	uint64_t id; /* of the first copy of the event that was heard from */
	uint64_t sample_time;
};

struct lm_table lm_sampler_stream_table(void)
{
	return LM_TABLE(struct stream_key, struct stream);
}

static bool is_about_a_thread(const struct lm_record *record)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_SWITCH:
		return record->event != NULL;
	default:
		return false;
	}
}

/*
 * Each copy of an event that a thread has sees all that the thread does, so one is enough. The
 * kernel fills in a software event's sample once for all copies, id and time included.
 */
static int is_first_copy(struct lm_sampler *sampler, const struct lm_record *record)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	struct stream_key key = { .tid = is_sample ? record->sample.tid : record->sample_id.tid,
				  .cpu = is_sample ? record->sample.cpu : record->sample_id.cpu,
				  .event = (uint32_t)record->event->index };
	uint64_t id = is_sample ? record->sample.id : record->sample_id.id;
	struct stream *stream = lm_table_add(&sampler->streams, &key);

	if (!stream)
		return -ENOMEM;
	stream->id = stream->id ?: id;
	if (stream->id != id || (is_sample && stream->sample_time == record->sample.time))
		return 0;
	if (is_sample)
		stream->sample_time = record->sample.time;
	return 1;
}

/* A new thread may have the number of an old one, and other copies. */
static void forget_streams(struct lm_sampler *sampler, pid_t tid)
{
	for (size_t event = 0; event < sampler->event_count; event++) {
		for (size_t ring = 0; ring < sampler->ring_count; ring++) {
			struct stream_key key = {
				.tid = tid,
				.cpu = sampler->rings[ring].cpu.number,
				.event = (uint32_t)sampler->events[event].recorded->index,
			};

			lm_table_remove(&sampler->streams, &key);
		}
	}
}

static bool is_wanted(const struct lm_sampler *sampler, const struct lm_sampled_event *event,
		      const struct lm_sample *sample)
{
	if (event->only_mode && event->only_mode != (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK))
		return false;
	if (event->tracks &&
	    !lm_time_outside_pauses(&sampler->pauses, sample->time, sample->time + 1))
		return false;
	return !event->on_cpus || lm_table_find(&sampler->threads, &sample->tid);
}

static int follow_threads(struct lm_sampler *sampler, const struct lm_record *record)
{
	if (record->type == PERF_RECORD_EXIT)
		lm_table_remove(&sampler->threads, &record->task.tid);
	if (record->type == PERF_RECORD_FORK && !sampler->options.no_inherit &&
	    !lm_table_add(&sampler->threads, &record->task.tid))
		return -ENOMEM;
	return 0;
}

static bool is_extra(const struct lm_sampled_event *event, const struct lm_record *record)
{
	return event->had_extras && record->type == PERF_RECORD_SAMPLE &&
	       record->sample.period < event->attr.sample_period;
}

int lm_sampler_admit(struct lm_sampler *sampler, const struct lm_record *record)
{
	const struct lm_sampled_event *event;

	if (!is_about_a_thread(record))
		return 1;
	event = &sampler->events[record->event->index - sampler->events[0].recorded->index];
	if (record->type == PERF_RECORD_SAMPLE && !is_wanted(sampler, event, &record->sample))
		return 0;
	if (sampler->may_overlap && !is_extra(event, record)) {
		int first = is_first_copy(sampler, record);

		if (first <= 0)
			return first;
		if (record->type == PERF_RECORD_FORK)
			forget_streams(sampler, record->task.tid);
	}
	return sampler->selects_threads && follow_threads(sampler, record) ? -ENOMEM : 1;
}
