#include "base/error.h"
#include "base/options.h"
#include "base/output.h"
#include "language.h"
#include "record/writer_header.h"

#define FLUSH_THRESHOLD (256 << 10)

struct lm_writer {
	const struct lm_recording *recording;
	struct lm_output *output;
	bool pipe_mode;
	bool started, finished;
	struct lm_error failure; /* after one, the file has a hole and can never be finished */
	struct lm_declaration declaration;
	struct lm_file_header header;
	struct lm_packer buffer;
	uint64_t written;
	size_t binaries_told; /* in pipe mode */
};

DEFINE_AUTO(lm_writer);

/* Recordings hold addresses and command lines, so they are private, as perf's are. */
static const LM_OPTIONS(lm_output_options, recording_file, .kind = "a recording",
			.signature = "^(PERFILE2|2ELIFREP|" LM_OLD_FILE_MAGIC ")",
			.owner_only = true, .keep_old = true, .visible = true);

static int status(const struct lm_writer *writer, struct lm_error *err)
{
	if (writer->failure.code && err)
		*err = writer->failure;
	return writer->failure.code;
}

static int write_out(struct lm_writer *writer, const void *bytes, size_t size, struct lm_error *err)
{
	int ret;

	if (writer->buffer.failed)
		lm_error_set(&writer->failure, -ENOMEM, "out of memory");
	if (writer->failure.code)
		return status(writer, err);
	ret = lm_write_fully(writer->output->fd, bytes, size);
	if (ret)
		lm_error_set_system(&writer->failure, ret, "cannot write %s", writer->output->path);
	else
		writer->written += size;
	return status(writer, err);
}

static int flush(struct lm_writer *writer, struct lm_error *err)
{
	int ret = write_out(writer, writer->buffer.data, writer->buffer.size, err);

	writer->buffer.size = 0;
	return ret;
}

/* A pipe has no header to complete at the end, and its reader needs an id before the mapping. */
static void tell_of_binaries(struct lm_writer *writer)
{
	const struct lm_recording *recording = writer->recording;

	while (writer->pipe_mode && writer->binaries_told < recording->binary_count)
		lm_binary_pack(&recording->binaries[writer->binaries_told++], LM_RECORD_BUILD_ID,
			       &writer->buffer);
}

static int start(struct lm_writer *writer, struct lm_error *err)
{
	if (writer->finished)
		return LM_FAIL(err, -EINVAL, "%s is already finished", writer->output->path);
	if (writer->started) {
		tell_of_binaries(writer);
		return status(writer, err);
	}
	writer->started = true;
	writer->binaries_told = writer->recording->binary_count;
	if (lm_declaration_make(&writer->declaration, writer->recording, writer->pipe_mode,
				&writer->failure))
		return status(writer, err);
	if (writer->pipe_mode)
		lm_pipe_header_pack(&writer->declaration, &writer->buffer);
	else
		lm_file_header_pack(&writer->declaration, &writer->header, &writer->buffer);
	return flush(writer, err);
}

static int encode(struct lm_writer *writer, const struct lm_record *record, struct lm_error *err)
{
	struct lm_packer *buffer = &writer->buffer;
	int size;

	if (buffer->capacity - buffer->size < LM_RECORD_SIZE_LIMIT &&
	    !lm_packer_grow(buffer, LM_RECORD_SIZE_LIMIT))
		return LM_FAIL_MEMORY(err);
	size = lm_record_encode(record, buffer->data + buffer->size, LM_RECORD_SIZE_LIMIT, err);
	if (size < 0)
		return size;
	buffer->size += size;
	return 0;
}

/* Gives a kernel record an event and an id that the file declares, if it lacks either. */
static int encode_kernel_record(struct lm_writer *writer, const struct lm_record *record,
				struct lm_error *err)
{
	const struct lm_declaration *declaration = &writer->declaration;
	bool sample = record->type == PERF_RECORD_SAMPLE;
	const struct lm_record_event *event = record->event;
	uint64_t id = sample ? record->sample.id : record->sample_id.id;
	struct lm_record copy;

	if (!event && sample)
		event = record->sample.event;
	event = event ?: lm_recording_event_at(writer->recording, 0);
	if (event->index >= declaration->event_count)
		return LM_FAIL(err, -EINVAL, "event %s was added after the first record of %s",
			       event->name, writer->output->path);
	if (record->event && (!lm_event_plan(event)->sample_id_offset ||
			      lm_declaration_has_id(declaration, event, id)))
		return encode(writer, record, err);
	/* perf's made-up records have id 0, and an unknown type has no id that we can find. */
	if (record->bytes && (!sample || declaration->event_count == 1) && record->event && !id)
		return encode(writer, record, err);
	copy = *record;
	copy.bytes = NULL;
	copy.event = event;
	if (!lm_declaration_has_id(declaration, event, id))
		*(sample ? &copy.sample.id : &copy.sample_id.id) =
			declaration->events[event->index].ids[0];
	/* A type whose body we do not decode can only be copied. */
	return encode(writer, &copy, NULL) ? encode(writer, record, err) : 0;
}

static int write_auxtrace(struct lm_writer *writer, const struct lm_record *record,
			  struct lm_error *err)
{
	struct lm_bytes payload = record->auxtrace.payload;
	struct lm_record padded = *record;
	int ret;

	padded.bytes = NULL;
	padded.auxtrace.payload.size = roundup(payload.size, 8);
	ret = encode(writer, &padded, err);
	ret = ret ?: flush(writer, err);
	ret = ret ?: write_out(writer, payload.data, payload.size, err);
	lm_pack_bytes(&writer->buffer, NULL, padded.auxtrace.payload.size - payload.size);
	return ret;
}

static int write_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct lm_writer *writer = user;
	int ret = start(writer, err);

	if (ret)
		return ret;
	switch (record->type) {
	/* What a reader delivers of these, our header says, or the records that follow do. */
	case LM_RECORD_ATTR:
	case LM_RECORD_EVENT_TYPE:
	case LM_RECORD_TRACING_DATA:
	case LM_RECORD_BUILD_ID:
	case LM_RECORD_FEATURE:
	case LM_RECORD_COMPRESSED:
	case LM_RECORD_COMPRESSED2:
		return 0;
	case LM_RECORD_AUXTRACE:
		return write_auxtrace(writer, record, err);
	case LM_RECORD_FINISHED_ROUND:
		return encode(writer, record, err) ?: flush(writer, err);
	default:
		ret = record->type < LM_RECORD_ATTR ? encode_kernel_record(writer, record, err)
						    : encode(writer, record, err);
		return ret || writer->buffer.size < FLUSH_THRESHOLD ? ret : flush(writer, err);
	}
}

int lm_writer_open(const char *path, const struct lm_recording *recording,
		   const struct lm_writer_options *options, struct lm_writer **writer,
		   struct lm_error *err)
{
	AUTO(lm_writer) *made = NULL;
	struct lm_writer_options chosen;
	int ret = lm_options_copy(&chosen, sizeof(chosen), options, err);

	if (ret)
		return ret;
	made = calloc(1, sizeof(*made));
	if (!made)
		return LM_FAIL_MEMORY(err);
	made->recording = recording;
	ret = lm_output_open(path, &recording_file, &made->output, err);
	if (ret)
		return ret;
	if (isatty(made->output->fd))
		return LM_FAIL(err, -EINVAL,
			       "%s is a terminal; send the recording to a file or a pipe",
			       made->output->path);
	made->pipe_mode = chosen.pipe_mode || !made->output->created;
	*writer = TAKE(made);
	return 0;
}

void lm_writer_free(struct lm_writer *writer)
{
	if (!writer)
		return;
	lm_output_free(writer->output);
	lm_declaration_release(&writer->declaration);
	lm_packer_release(&writer->buffer);
	free(writer);
}

struct lm_sink lm_writer_sink(struct lm_writer *writer)
{
	return (struct lm_sink){ write_record, writer };
}

int lm_writer_flush(struct lm_writer *writer, struct lm_error *err)
{
	return start(writer, err) ?: flush(writer, err);
}

static int complete_file(struct lm_writer *writer, struct lm_error *err)
{
	struct lm_file_header *header = &writer->header;
	struct lm_packer *buffer = &writer->buffer;
	int ret;

	/* A file without data would pass for an unfinished one. */
	if (writer->written == header->data.offset)
		lm_pack_record_end(buffer,
				   lm_pack_record_begin(buffer, LM_RECORD_FINISHED_ROUND, 0));
	lm_file_trailer_pack(&writer->declaration, lm_writer_size(writer), header, buffer);
	ret = flush(writer, err);
	if (!ret && pwrite(writer->output->fd, header, sizeof(*header), 0) != sizeof(*header))
		return LM_FAIL_SYSTEM(err, errno, "cannot write %s", writer->output->path);
	return ret;
}

int lm_writer_finish(struct lm_writer *writer, struct lm_error *err)
{
	int ret = lm_writer_flush(writer, err);

	writer->finished = true;
	if (!ret && !writer->pipe_mode)
		ret = complete_file(writer, err);
	return ret ?: lm_output_commit(writer->output, err);
}

uint64_t lm_writer_size(const struct lm_writer *writer)
{
	return writer->written + writer->buffer.size;
}
