#include "output/trace_line.h"

#include "output/stream.h"

#define NANOSECONDS 1000000000

static void put_string(FILE *out, bool json, struct lm_bytes text)
{
	(json ? stream_json_text : stream_word)(out, text);
}

static void put_number(FILE *out, bool json, const struct lm_tracepoint_field *field, int64_t value)
{
	if (field->kind == LM_FIELD_POINTER) {
		fputs_unlocked(json ? "\"" : "", out);
		stream_hex(out, value);
		fputs_unlocked(json ? "\"" : "", out);
	} else if (field->is_signed) {
		stream_signed(out, value);
	} else {
		stream_unsigned(out, value);
	}
}

static void put_array(FILE *out, bool json, const struct lm_tracepoint_field *field,
		      const struct lm_sample *sample)
{
	int64_t value;

	putc_unlocked('[', out);
	for (size_t i = 0; !lm_tracepoint_field_element(field, sample, i, &value, NULL); i++) {
		if (i)
			fputs_unlocked(json ? ", " : ",", out);
		put_number(out, json, field, value);
	}
	putc_unlocked(']', out);
}

static bool put_value(FILE *out, bool json, const struct lm_tracepoint_field *field,
		      const struct lm_sample *sample)
{
	struct lm_bytes bytes;
	int64_t value;

	if (!lm_tracepoint_field_number(field, sample, &value, NULL)) {
		put_number(out, json, field, value);
	} else if (lm_tracepoint_field_bytes(field, sample, &bytes, NULL)) {
		fputs_unlocked(json ? "null" : "?", out);
		return false;
	} else if (field->kind == LM_FIELD_STRING) {
		put_string(out, json, bytes);
	} else {
		put_array(out, json, field, sample);
	}
	return true;
}

static void put_text_start(FILE *out, const char *event, const struct lm_sample *sample,
			   const char *comm)
{
	stream_unsigned(out, sample->time / NANOSECONDS);
	putc_unlocked('.', out);
	stream_padded(out, sample->time % NANOSECONDS, 9, '0');
	if (sample->cpu >= 0) {
		fputs_unlocked(" [", out);
		stream_padded(out, sample->cpu, 3, '0');
		putc_unlocked(']', out);
	}
	putc_unlocked(' ', out);
	put_string(out, false, bytes_of(comm ?: "?"));
	putc_unlocked(' ', out);
	stream_signed(out, sample->pid);
	putc_unlocked('/', out);
	stream_signed(out, sample->tid);
	putc_unlocked(' ', out);
	stream_text(out, bytes_of(event));
}

static void put_json_id(FILE *out, const char *prefix, int32_t id)
{
	fputs_unlocked(prefix, out);
	if (id >= 0)
		stream_unsigned(out, id);
	else
		fputs_unlocked("null", out);
}

static void put_json_start(FILE *out, const char *event, const struct lm_sample *sample,
			   const char *comm)
{
	fputs_unlocked("{\"format\": \"linesman-trace\", \"version\": 1, \"event\": ", out);
	stream_json_text(out, bytes_of(event));
	fputs_unlocked(", \"time\": ", out);
	stream_unsigned(out, sample->time);
	put_json_id(out, ", \"cpu\": ", sample->cpu);
	put_json_id(out, ", \"pid\": ", sample->pid);
	put_json_id(out, ", \"tid\": ", sample->tid);
	fputs_unlocked(", \"comm\": ", out);
	if (comm)
		stream_json_text(out, bytes_of(comm));
	else
		fputs_unlocked("null", out);
	fputs_unlocked(", \"fields\": {", out);
}

bool put_trace_line(FILE *out, bool json, const struct trace_columns *columns,
		    const struct lm_sample *sample, const char *comm)
{
	bool whole = true;

	(json ? put_json_start : put_text_start)(out, columns->event, sample, comm);
	for (size_t i = 0; i < columns->field_count; i++) {
		fputs_unlocked(!json ? " " : i ? ", " : "", out);
		put_string(out, json, bytes_of(columns->fields[i]->name));
		fputs_unlocked(json ? ": " : "=", out);
		whole &= put_value(out, json, columns->fields[i], sample);
	}
	fputs_unlocked(json ? "}}\n" : "\n", out);
	return whole;
}
