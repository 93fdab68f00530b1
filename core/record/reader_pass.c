/* One pass over a recording, and the account of its damage. */
#include "base/error.h"
#include "record/read_ahead.h"
#include "record/reader_folder.h"
#include "record/reader_skim.h"
#include "record/reader_take.h"

#include <inttypes.h>

static void report_malformed(const struct lm_reader *reader)
{
	uint64_t count = reader->summary.malformed;

	if (count && !reader->warned)
		lm_context_warn(reader->context,
				"%s: stepped over %" PRIu64
				" malformed record%s; the first is at %s",
				reader->name, count, count == 1 ? "" : "s",
				reader->first_malformed.message);
}

static void report_lost_tail(struct lm_reader *reader, const char *name,
			     const struct lm_stream *stream)
{
	if (!stream->damage[0])
		return;
	reader->summary.truncated = true;
	if (!reader->warned)
		lm_context_warn(reader->context, "%s: %s; the whole records before that were read",
				name, stream->damage);
}

/* Every pass sums up the damage, and the first one warns of it. */
static void report_damage(struct lm_reader *reader)
{
	struct lm_stream *stream = &reader->stream;
	uint64_t end = lm_input_offset(&stream->input);

	if (reader->unfinished)
		lm_stream_note_damage(
			stream, end,
			"its recorder was killed or is still running: it is cut short");
	else if (reader->data_end != UINT64_MAX && end < reader->data_end)
		lm_stream_note_damage(stream, end, "the data is cut short");
	report_malformed(reader);
	report_lost_tail(reader, reader->name, stream);
	for (size_t i = 0; i < reader->part_count; i++)
		report_lost_tail(reader, reader->parts[i].name, &reader->parts[i].stream);
	reader->summary.truncated |= reader->has_parts && !reader->part_count;
	reader->warned = true;
}

static int take_file(struct lm_reader *reader, struct lm_error *err)
{
	struct lm_frame frame;
	int ret;

	while ((ret = lm_stream_next(&reader->stream, &frame, err)) > 0) {
		ret = lm_reader_take(reader, &frame, err) ?: lm_reader_skim(reader, err);
		if (ret)
			return ret;
	}
	if (ret)
		lm_error_prefix(err, "%s", reader->name);
	return ret;
}

int lm_reader_read(struct lm_reader *reader, struct lm_sink sink, struct lm_error *err)
{
	return lm_reader_read_screened(reader, (struct lm_sink){ 0 }, sink, err);
}

int lm_reader_read_screened(struct lm_reader *reader, struct lm_sink screen, struct lm_sink sink,
			    struct lm_error *err)
{
	int ret;

	if (reader->started && !lm_reader_can_rewind(reader))
		return LM_FAIL(err, -ESPIPE, "%s: a pipe can be read only once; save it to a file",
			       reader->name);
	reader->started = true;
	lm_stream_seek(&reader->stream, reader->data_start, reader->data_end);
	reader->stream.input.keep = false;
	ret = lm_reader_begin_taking(reader, screen, sink, err);
	/* Without a skimmer, the copying is too small a part of the work. */
	if (reader->skimmer.take)
		reader->stream.input.ahead = lm_read_ahead_new(&reader->stream.input);
	ret = ret ?: take_file(reader, err);
	lm_read_ahead_free(TAKE(reader->stream.input.ahead));
	ret = ret ?: lm_reader_take_parts(reader, err);
	ret = lm_reader_end_taking(reader, ret, err);
	if (!ret)
		report_damage(reader);
	return ret;
}
