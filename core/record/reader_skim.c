/*
 * Nearly all of a large recording is samples of one fixed layout, one after another. These loops
 * take a run of them with the checks that hold for the whole run made once. Anything else ends
 * the run, and is left to the reader's general path.
 */
#include "record/reader_skim.h"

#include "base/error.h"
#include "record/reader_take.h"

/* In bytes. A block that was read ahead is in the other CPU's cache. */
#define FETCH_AHEAD 2048

void lm_reader_set_skimmer(struct lm_reader *reader, struct lm_skimmer skimmer)
{
	reader->skimmer = skimmer;
}

void *lm_reader_note(struct lm_reader *reader, uint64_t time, size_t size)
{
	struct lm_held_record *held = lm_sorter_place(&reader->sorter, time, size);

	if (!held)
		return NULL;
	held->event = NULL;
	return held->bytes;
}

/* Which word of a sample tells its event, or 0 when the first event has them all. */
static size_t id_word_of(const struct lm_recording *recording)
{
	return recording->event_count > 1
		       ? recording->events[0]->sample_id_offset / sizeof(uint64_t)
		       : 0;
}

static inline const struct lm_event_plan *plan_of(const struct lm_recording *recording,
						  const uint64_t *words, size_t id_word)
{
	const struct lm_event_by_id *known;
	uint64_t id = words[id_word];

	if (!id_word)
		return recording->events[0];
	known = &recording->ids_by_low_bits[id % ARRAY_SIZE(recording->ids_by_low_bits)];
	return lm_event_plan(known->id == id ? known->event
					     : lm_recording_event_by_id(recording, id));
}

/* How many samples of @size bytes are at hand and start before a stretch ends. */
static size_t room_for_run(const struct lm_reader *reader, size_t size)
{
	const struct lm_input *input = &reader->stream.input;
	uint64_t offset = lm_input_offset(input), stop = UINT64_MAX;

	if (reader->stretches.count)
		stop = reader->stretches.at[reader->stretch].end;
	if (reader->charting)
		stop = MIN(stop, reader->chart.at[reader->chart.count - 1].end);
	if (stop <= offset)
		return 0;
	return MIN(MIN(lm_input_available(input) / size, (stop - offset - 1) / size + 1),
		   LM_SAMPLE_RUN_LIMIT);
}

/* How many of the @room samples at @words are in order, and of events with @plan's sample type. */
static size_t count_alike(const struct lm_recording *recording, const uint64_t *words, size_t room,
			  const struct lm_event_plan *plan)
{
	const struct perf_event_header mask = { .type = UINT32_MAX, .size = UINT16_MAX };
	const struct perf_event_header header = { .type = PERF_RECORD_SAMPLE,
						  .size = plan->fixed.size };
	const size_t stride = plan->fixed.size / sizeof(*words), time = plan->fixed.time;
	const size_t id_word = id_word_of(recording);
	const uint64_t type = plan->sample_type, *at = words, *const end = words + room * stride;
	uint64_t wanted, compared, newest = 1; /* 0 is no time */

	memcpy(&wanted, &header, sizeof(wanted));
	memcpy(&compared, &mask, sizeof(compared));
	for (; at < end && (*at & compared) == wanted && at[time] >= newest; at += stride) {
		const struct lm_event_plan *own = id_word ? plan_of(recording, at, id_word) : plan;

		__builtin_prefetch((const char *)at + FETCH_AHEAD);
		if (!own || own->sample_type != type)
			break;
		newest = at[time];
	}
	while (at > words && !lm_time_is_known((at - stride)[time]))
		at -= stride;
	return (at - words) / stride;
}

/* Finds the samples like those of @plan that come next in order, and charts their times. */
static struct lm_sample_run find_run(struct lm_reader *reader, const struct lm_event_plan *plan)
{
	struct lm_sample_run run = { (const uint64_t *)lm_input_bytes(&reader->stream.input),
				     .plan = plan };

	run.count = count_alike(reader->recording, run.words,
				room_for_run(reader, plan->fixed.size), plan);
	if (!run.count)
		return run;
	run.oldest = run.words[plan->fixed.time];
	run.newest = lm_run_sample(&run, run.count - 1)[plan->fixed.time];
	run.settled = reader->in_order ? run.newest : reader->sorter.settled;
	if (reader->charting) {
		lm_stretch_add_time(&reader->chart.at[reader->chart.count - 1], run.oldest);
		lm_stretch_add_time(&reader->chart.at[reader->chart.count - 1], run.newest);
	}
	return run;
}

static inline int pass_on(struct lm_reader *reader, const struct lm_record *record,
			  struct lm_error *err)
{
	int ret;

	if (reader->file_order || reader->in_order) {
		reader->summary.out_of_order += record->sample.time < reader->latest;
		reader->latest = MAX(reader->latest, record->sample.time);
		return lm_sink_deliver(reader->sink, record, err);
	}
	ret = reader->screen.deliver ? lm_sink_deliver(reader->screen, record, err) : 1;
	if (ret <= 0)
		return ret;
	return lm_reader_hold(reader,
			      &(struct lm_held_record){ record->sample.time, record->event,
							record->file_offset, record->size },
			      record->bytes, err);
}

static int take_singly(struct lm_reader *reader, const struct lm_sample_run *run,
		       struct lm_error *err)
{
	const struct lm_fixed_layout layout = run->plan->fixed;
	uint64_t offset = lm_input_offset(&reader->stream.input);
	size_t id_word = id_word_of(reader->recording);
	struct lm_record *record = &reader->fixed_sample;
	int ret = 0;

	record->size = layout.size;
	for (size_t i = 0; !ret && i < run->count; i++) {
		const uint64_t *words = lm_run_sample(run, i);
		const struct lm_event_plan *plan = plan_of(reader->recording, words, id_word);

		record->misc = record->sample.misc = lm_fixed_misc(words);
		record->bytes = words;
		record->event = record->sample.event = &plan->event;
		record->file_offset = offset + i * layout.size;
		lm_sample_decode_fixed(plan, &layout, words, &record->sample);
		ret = pass_on(reader, record, err);
	}
	return ret;
}

static int offer_run(struct lm_reader *reader, const struct lm_sample_run *run,
		     struct lm_error *err)
{
	bool skims = reader->skimmer.take && reader->screen.deliver && !reader->file_order;
	int ret = skims ? reader->skimmer.take(reader->screen.user, run) : 1;

	return ret < 0 ? LM_FAIL_MEMORY(err) : ret;
}

int lm_reader_offer_sample(struct lm_reader *reader, const struct lm_held_record *held,
			   const void *bytes, struct lm_error *err)
{
	const struct lm_event_plan *plan = lm_event_plan(held->event);
	const struct lm_sample_run run = { .words = bytes,
					   .count = 1,
					   .plan = plan,
					   .oldest = held->time,
					   .newest = held->time,
					   .settled = reader->sorter.settled };

	if (held->size != plan->fixed.size || reader->stream.swap ||
	    (uintptr_t)bytes % sizeof(uint64_t))
		return 1;
	return offer_run(reader, &run, err) ?: lm_reader_limit_held(reader, err);
}

static int take_run(struct lm_reader *reader, const struct lm_sample_run *run, struct lm_error *err)
{
	int ret = offer_run(reader, run, err);

	if (ret > 0)
		ret = take_singly(reader, run, err);
	reader->stream.input.start += run->count * run->plan->fixed.size;
	if (ret)
		return ret;
	return reader->in_order ? lm_sorter_flush(&reader->sorter, UINT64_MAX, err)
				: lm_reader_limit_held(reader, err);
}

int lm_reader_skim(struct lm_reader *reader, struct lm_error *err)
{
	const struct lm_event_plan *plan = lm_event_plan(reader->last_sampled);
	bool looked_ahead = reader->looked_ahead;
	int ret = 0;

	if (!plan || !plan->fixed.size || !plan->fixed.time || reader->stream.swap ||
	    reader->stream.inflating ||
	    (uintptr_t)lm_input_bytes(&reader->stream.input) % sizeof(uint64_t) ||
	    reader->recording->events[0]->sample_id_offset >= plan->fixed.size)
		return 0;
	/* Holding a run may set off a look ahead, after which other stretches apply. */
	while (!ret && reader->looked_ahead == looked_ahead) {
		struct lm_sample_run run = find_run(reader, plan);

		if (!run.count)
			break;
		ret = take_run(reader, &run, err);
	}
	return ret;
}
