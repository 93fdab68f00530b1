#include "record/reader_take.h"

#include "base/error.h"
#include "record/layout.h"
#include "record/reader_pipe.h"
#include "record/reader_skim.h"

#include <inttypes.h>

/* Rounds that hold more than this, or their absence, make it worth reading the file twice. */
#define LOOK_AHEAD_THRESHOLD (4 << 20)

/* Where it cannot look ahead, the most that it holds before it lets the older half go. */
#define HOLD_ALLOWANCE (64ULL << 20)
#define HOLD_PER_INPUT_BYTE 64
#define HOLD_LIMIT (2ULL << 30)

static void note_malformed(struct lm_reader *reader, uint64_t offset, const struct lm_error *cause)
{
	if (!reader->summary.malformed++)
		lm_error_set(&reader->first_malformed, cause->code,
			     "offset %" PRIu64 " (%#" PRIx64 "): %s", offset, offset,
			     cause->message);
}

static inline int deliver(struct lm_reader *reader, const struct lm_held_record *held,
			  const void *bytes, struct lm_bytes payload, struct lm_error *err)
{
	struct lm_record any,
		*record = lm_reader_decode_fixed(reader, held->event, bytes, held->size);
	struct lm_error cause;

	if (!record &&
	    lm_reader_decode(reader, held->event, bytes, held->size, record = &any, &cause)) {
		note_malformed(reader, held->file_offset, &cause);
		return 0;
	}
	record->file_offset = held->file_offset;
	if (record->type == LM_RECORD_AUXTRACE)
		record->auxtrace.payload = payload;
	if (held->time >= reader->latest)
		reader->latest = held->time;
	else if (held->time && reader->overflowed)
		return LM_FAIL(err, -E2BIG,
			       "%s has too many records to put in time order; save it as an "
			       "uncompressed file, and read that",
			       reader->name);
	else if (held->time)
		reader->summary.out_of_order++;
	return lm_sink_deliver(reader->sink, record, err);
}

/* Only a skimmer's notes are held without an event, since a record without one has no time. */
static int release(void *user, const struct lm_held_record *held, struct lm_error *err)
{
	struct lm_reader *reader = user;

	if (!held->event)
		return reader->skimmer.recall(reader->screen.user, held->bytes)
			       ? LM_FAIL_MEMORY(err)
			       : 0;
	reader->sorter.any_order = !--reader->records_held;
	return deliver(reader, held, held->bytes, (struct lm_bytes){ 0 }, err);
}

__attribute__((noinline)) static uint64_t time_by_decoding(struct lm_reader *reader,
							   const struct lm_record_event *event,
							   const struct lm_frame *frame)
{
	struct lm_record record;

	if (lm_reader_decode(reader, event, frame->bytes, frame->size, &record, NULL))
		return 0;
	return lm_record_time(&record);
}

/* A record's time, or 0. A sample's is in a known place, so samples are decoded only once. */
static inline uint64_t time_of(struct lm_reader *reader, const struct lm_record_event *event,
			       const struct lm_frame *frame)
{
	struct lm_cursor cursor = lm_cursor_over(frame->bytes, frame->size, reader->stream.swap);
	uint64_t time = 0;

	if (event && frame->type != PERF_RECORD_SAMPLE) {
		time = time_by_decoding(reader, event, frame);
	} else if (event && lm_event_plan(event)->sample_time_offset) {
		lm_cursor_bytes(&cursor, lm_event_plan(event)->sample_time_offset);
		time = lm_cursor_u64(&cursor);
	}
	return lm_time_is_known(time) ? time : 0;
}

static const struct lm_record_event *event_of(const struct lm_reader *reader,
					      const struct lm_frame *frame)
{
	return lm_recording_event_of(reader->recording, frame->type, frame->bytes, frame->size,
				     reader->stream.swap);
}

/* Fills in each stretch with the times of its own records. Returns whether that could be done. */
static bool survey(struct lm_reader *reader, struct lm_stream *ahead)
{
	struct lm_frame frame;
	int ret;

	while ((ret = lm_stream_next(ahead, &frame, NULL)) > 0) {
		uint64_t time = time_of(reader, event_of(reader, &frame), &frame);

		if (lm_frame_is_compressed(&frame) || frame.type == LM_RECORD_ATTR ||
		    !lm_stretch_note(&reader->stretches, frame.offset, time))
			return false;
	}
	return !ret && reader->stretches.count;
}

static void forget_stretches(struct lm_reader *reader)
{
	lm_stretches_release(&reader->stretches);
	reader->stretch = 0;
	reader->in_order = false;
}

/* Releases what no later record can precede. */
static int enter_stretch(struct lm_reader *reader, size_t index, struct lm_error *err)
{
	const struct lm_stretch *stretch = &reader->stretches.at[index];
	bool last = index + 1 == reader->stretches.count;
	int ret = lm_sorter_flush(&reader->sorter, stretch->floor, err);

	reader->stretch = index;
	reader->in_order = !reader->sorter.memory && stretch->ordered &&
			   (last || stretch->newest <= stretch[1].floor);
	return ret;
}

static int follow_stretches(struct lm_reader *reader, struct lm_error *err)
{
	struct lm_stretch *stretches = reader->stretches.at;

	stretches[reader->stretches.count - 1].end = UINT64_MAX;
	for (size_t i = reader->stretches.count - 1; i > 0; i--)
		stretches[i - 1].floor = MIN(stretches[i - 1].floor, stretches[i].floor);
	return enter_stretch(reader, 0, err);
}

/* Reads the rest of the file for its times alone, which then bound memory as rounds would. */
static int look_ahead(struct lm_reader *reader, struct lm_error *err)
{
	const struct lm_input *input = &reader->stream.input;
	struct lm_stream ahead = {
		.input = { .fd = input->fd, .seekable = true, .origin = input->origin },
		.swap = reader->stream.swap,
	};
	bool surveyed;

	reader->looked_ahead = true;
	if (!input->seekable || reader->stream.inflater || reader->part_count)
		return 0;
	lm_stream_seek(&ahead, lm_input_offset(input), input->limit);
	surveyed = survey(reader, &ahead);
	lm_stream_release(&ahead);
	if (!surveyed) {
		forget_stretches(reader);
		return 0;
	}
	return follow_stretches(reader, err);
}

int lm_reader_limit_held(struct lm_reader *reader, struct lm_error *err)
{
	uint64_t bytes_read = lm_input_offset(&reader->stream.input) + reader->part_bytes, limit;

	if (reader->sorter.memory <= LOOK_AHEAD_THRESHOLD)
		return 0;
	if (!reader->looked_ahead)
		return look_ahead(reader, err);
	limit = MIN(HOLD_ALLOWANCE + bytes_read * HOLD_PER_INPUT_BYTE, HOLD_LIMIT);
	if (reader->sorter.memory <= limit)
		return 0;
	reader->overflowed = true;
	return lm_sorter_shrink(&reader->sorter, limit / 2, err);
}

/* Stretches say more than rounds do, and a round in one part says nothing of the others. */
static bool goes_by_rounds(const struct lm_reader *reader)
{
	return !reader->stretches.count && !reader->part_count;
}

/* Records without a time are delivered as they come, but some first act on those that are held. */
static int take_untimed(struct lm_reader *reader, const struct lm_held_record *held,
			const struct lm_frame *frame, struct lm_error *err)
{
	struct lm_error cause;
	int ret = 0;

	if (frame->type >= LM_RECORD_ATTR)
		ret = lm_reader_apply(reader, frame, &cause);
	if (ret == -ENOMEM)
		return LM_FAIL_MEMORY(err);
	if (ret) {
		note_malformed(reader, frame->offset, &cause);
		return 0;
	}
	if (!lm_record_layout(frame->type))
		reader->summary.unknown++;
	else if (frame->type == LM_RECORD_FINISHED_ROUND && goes_by_rounds(reader))
		ret = lm_sorter_finish_round(&reader->sorter, err);
	/* Where only samples have times, a mapping must not overtake the samples before it. */
	else if (frame->type != PERF_RECORD_SAMPLE && held->event &&
		 !held->event->attr->sample_id_all)
		ret = lm_sorter_flush(&reader->sorter, UINT64_MAX, err);
	return ret ?: deliver(reader, held, frame->bytes, frame->payload, err);
}

/* A malformed sample is passed on, to be counted once, when its turn comes. */
static int screen_sample(struct lm_reader *reader, const struct lm_held_record *held,
			 const struct lm_frame *frame, struct lm_error *err)
{
	struct lm_record record;
	int ret;

	if (!reader->screen.deliver || frame->type != PERF_RECORD_SAMPLE)
		return 1;
	ret = lm_reader_offer_sample(reader, held, frame->bytes, err);
	if (ret <= 0)
		return ret;
	if (lm_reader_decode(reader, held->event, frame->bytes, frame->size, &record, NULL))
		return 1;
	record.file_offset = frame->offset;
	return lm_sink_deliver(reader->screen, &record, err);
}

/* Inlining all that it calls here saves a tenth of the instructions of a record. */
__attribute__((flatten)) int lm_reader_take(struct lm_reader *reader, const struct lm_frame *frame,
					    struct lm_error *err)
{
	struct lm_held_record held = { .event = event_of(reader, frame),
				       .file_offset = frame->offset,
				       .size = frame->size };
	int ret;

	if (reader->stretches.count && frame->offset >= reader->stretches.at[reader->stretch].end) {
		ret = enter_stretch(reader, reader->stretch + 1, err);
		if (ret)
			return ret;
	}
	if (frame->type == PERF_RECORD_SAMPLE)
		reader->last_sampled = held.event;
	reader->time_taken = held.time = time_of(reader, held.event, frame);
	if (reader->charting)
		reader->charting = lm_stretch_note(&reader->chart, frame->offset, held.time);
	if (!held.time)
		return take_untimed(reader, &held, frame, err);
	if (reader->file_order || reader->in_order)
		return deliver(reader, &held, frame->bytes, frame->payload, err);
	ret = screen_sample(reader, &held, frame, err);
	if (ret <= 0)
		return ret;
	return lm_reader_hold(reader, &held, frame->bytes, err)
		       ?: lm_reader_limit_held(reader, err);
}

/* A screened pass charts a finished file for the next one, which then need not look ahead. */
static int use_chart(struct lm_reader *reader, struct lm_error *err)
{
	reader->stretches = reader->chart;
	reader->chart = (struct lm_stretch_list){ 0 };
	reader->looked_ahead = reader->stretches.count;
	reader->charting = reader->screen.deliver && !reader->looked_ahead && !reader->unfinished &&
			   reader->data_end != UINT64_MAX && !reader->part_count &&
			   lm_reader_can_rewind(reader);
	return reader->looked_ahead ? follow_stretches(reader, err) : 0;
}

int lm_reader_begin_taking(struct lm_reader *reader, struct lm_sink screen, struct lm_sink sink,
			   struct lm_error *err)
{
	reader->sink = sink;
	reader->screen = screen;
	reader->sorter.release = release;
	reader->sorter.user = reader;
	reader->sorter.any_order = true;
	reader->records_held = 0;
	reader->overflowed = false;
	reader->summary = (struct lm_reader_summary){ 0 };
	reader->descriptions_seen = reader->part_bytes = reader->latest = 0;
	return use_chart(reader, err);
}

int lm_reader_end_taking(struct lm_reader *reader, int result, struct lm_error *err)
{
	if (result || !reader->charting || reader->stream.inflater)
		lm_stretches_release(&reader->chart);
	result = result ?: lm_sorter_flush(&reader->sorter, UINT64_MAX, err);
	lm_sorter_clear(&reader->sorter);
	forget_stretches(reader);
	return result;
}
