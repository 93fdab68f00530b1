#include "record/stream.h"

#include "base/cursor.h"
#include "base/error.h"
#include "language.h"

#include <inttypes.h>
#include <stdio.h>
#include <zstd.h>

#define HEADER_SIZE sizeof(struct perf_event_header)

/* Samples with empty 64 KiB stacks compress about a thousandfold. Nothing real does much better. */
#define INFLATION_ALLOWANCE (16 << 20)
#define INFLATION_RATIO_LIMIT 4096

/* All compressed records are pieces of one zstd stream, and a record may straddle two of them. */
struct lm_inflater {
	ZSTD_DStream *zstd;
	ZSTD_inBuffer piece;
	uint64_t offset; /* of the record that holds @piece */
	uint64_t allowance; /* bytes that may still come out */
	bool broken;
	size_t start, end;
	uint8_t buffer[2 * (LM_RECORD_SIZE_LIMIT + 1)];
};

int lm_stream_note_damage(struct lm_stream *stream, uint64_t offset, const char *what)
{
	if (!stream->damage[0])
		snprintf(stream->damage, sizeof(stream->damage),
			 "%s at offset %" PRIu64 " (%#" PRIx64 ")", what, offset, offset);
	return 0;
}

static void drop_inflater(struct lm_stream *stream)
{
	if (stream->inflater)
		ZSTD_freeDStream(stream->inflater->zstd);
	free(TAKE(stream->inflater));
	stream->inflating = false;
}

void lm_stream_release(struct lm_stream *stream)
{
	drop_inflater(stream);
	lm_input_release(&stream->input);
}

void lm_stream_seek(struct lm_stream *stream, uint64_t offset, uint64_t limit)
{
	drop_inflater(stream);
	stream->damage[0] = '\0';
	lm_input_seek(&stream->input, offset, limit);
}

/* Reads a header, if there is one. Returns whether the whole record is there. */
static inline bool peek(const uint8_t *bytes, size_t available, bool swap, struct lm_frame *frame)
{
	struct perf_event_header header;

	if (available < sizeof(header)) {
		frame->size = sizeof(header);
		return false;
	}
	memcpy(&header, bytes, sizeof(header));
	frame->type = swap ? __builtin_bswap32(header.type) : header.type;
	frame->size = swap ? __builtin_bswap16(header.size) : header.size;
	frame->bytes = bytes;
	frame->payload = (struct lm_bytes){ 0 };
	return frame->size >= sizeof(header) && frame->size <= available;
}

static struct lm_cursor body_of(const struct lm_stream *stream, const struct lm_frame *frame)
{
	return lm_cursor_over(frame->bytes + HEADER_SIZE, frame->size - HEADER_SIZE, stream->swap);
}

static void stop_inflating(struct lm_stream *stream, const char *why)
{
	lm_stream_note_damage(stream, stream->inflater->offset, why);
	stream->inflater->broken = true;
}

static int start_inflating(struct lm_stream *stream, const struct lm_frame *frame,
			   struct lm_error *err)
{
	struct lm_cursor piece = body_of(stream, frame);
	struct lm_inflater *inflater = stream->inflater;

	if (!inflater) {
		inflater = stream->inflater = calloc(1, sizeof(*inflater));
		if (!inflater)
			return LM_FAIL_MEMORY(err);
		inflater->zstd = ZSTD_createDStream();
		inflater->allowance = INFLATION_ALLOWANCE;
	}
	if (!inflater->zstd)
		return LM_FAIL_MEMORY(err);
	/* The second kind states its length, so that it can be padded. */
	if (frame->type == LM_RECORD_COMPRESSED2)
		piece = lm_cursor_split(&piece, lm_cursor_u64(&piece));
	inflater->piece = (ZSTD_inBuffer){ piece.at, lm_cursor_left(&piece), 0 };
	inflater->offset = frame->offset;
	inflater->allowance += inflater->piece.size * INFLATION_RATIO_LIMIT;
	if (piece.failed)
		stop_inflating(stream, "a compressed record is shorter than it says");
	stream->inflating = true;
	return 1;
}

/* Returns whether it got any further. */
static bool inflate_more(struct lm_stream *stream)
{
	struct lm_inflater *inflater = stream->inflater;
	size_t kept = inflater->end - inflater->start, consumed = inflater->piece.pos;
	ZSTD_outBuffer out = { inflater->buffer, sizeof(inflater->buffer), kept };

	memmove(inflater->buffer, inflater->buffer + inflater->start, kept);
	if (ZSTD_isError(ZSTD_decompressStream(inflater->zstd, &out, &inflater->piece)))
		stop_inflating(stream, "compressed data is corrupt");
	else if (out.pos - kept > inflater->allowance)
		stop_inflating(stream, "compressed data grows more than 4096-fold");
	inflater->allowance -= out.pos - kept;
	inflater->start = 0;
	inflater->end = out.pos;
	return out.pos > kept || inflater->piece.pos > consumed;
}

static bool next_inflated(struct lm_stream *stream, struct lm_frame *frame)
{
	struct lm_inflater *inflater = stream->inflater;

	while (!inflater->broken) {
		if (peek(inflater->buffer + inflater->start, inflater->end - inflater->start,
			 stream->swap, frame)) {
			inflater->start += frame->size;
			frame->offset = inflater->offset;
			return true;
		}
		if (frame->size < HEADER_SIZE)
			stop_inflating(stream, "a record with an impossible size is compressed");
		else if (!inflate_more(stream))
			break;
	}
	stream->inflating = false;
	return false;
}

static int end_of_data(struct lm_stream *stream)
{
	const struct lm_inflater *inflater = stream->inflater;

	if (lm_input_available(&stream->input))
		return lm_stream_note_damage(stream, lm_input_offset(&stream->input),
					     "the data is cut short or ends in something else");
	if (inflater && inflater->start != inflater->end)
		return lm_stream_note_damage(stream, inflater->offset,
					     "compressed data is cut short");
	return 0;
}

/* Two types are followed by bytes that their header does not count. */
static int take_payload(struct lm_stream *stream, struct lm_frame *frame, struct lm_error *err)
{
	struct lm_input *input = &stream->input;
	struct lm_cursor body = body_of(stream, frame);
	uint64_t size =
		frame->type == LM_RECORD_AUXTRACE ? lm_cursor_u64(&body) : lm_cursor_u32(&body);
	int ret;

	if (size > input->limit - frame->offset - frame->size)
		return end_of_data(stream);
	ret = lm_input_fill(input, frame->size + size, err);
	if (ret || lm_input_available(input) < frame->size + size)
		return ret ?: end_of_data(stream);
	frame->bytes = lm_input_bytes(input);
	frame->payload = (struct lm_bytes){ frame->bytes + frame->size, size };
	input->start += frame->size + size;
	return 1;
}

/* Kept out of line, so that the usual case needs no stack frame. */
__attribute__((noinline)) static int next_slowly(struct lm_stream *stream, struct lm_frame *frame,
						 struct lm_error *err)
{
	struct lm_input *input = &stream->input;

	if (stream->inflating && next_inflated(stream, frame))
		return 1;
	frame->offset = lm_input_offset(input);
	while (!peek(lm_input_bytes(input), lm_input_available(input), stream->swap, frame)) {
		int ret;

		if (frame->size < HEADER_SIZE)
			return lm_stream_note_damage(stream, frame->offset,
						     "a record has an impossible size");
		ret = lm_input_fill(input, frame->size, err);
		if (ret || lm_input_available(input) < frame->size)
			return ret ?: end_of_data(stream);
	}
	if (frame->type == LM_RECORD_AUXTRACE || frame->type == LM_RECORD_TRACING_DATA)
		return take_payload(stream, frame, err);
	input->start += frame->size;
	return lm_frame_is_compressed(frame) ? start_inflating(stream, frame, err) : 1;
}

int lm_stream_next(struct lm_stream *stream, struct lm_frame *frame, struct lm_error *err)
{
	struct lm_input *input = &stream->input;

	if (stream->inflating ||
	    !peek(lm_input_bytes(input), lm_input_available(input), stream->swap, frame) ||
	    frame->type >= LM_RECORD_ATTR)
		return next_slowly(stream, frame, err);
	frame->offset = lm_input_offset(input);
	input->start += frame->size;
	return 1;
}
