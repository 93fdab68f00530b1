#include "commands/dump/record_printer.h"

#include "base/memory.h"
#include "commands/dump/sample_names.h"
#include "output/stream.h"

#include <errno.h>
#include <math.h>

struct json_line {
	FILE *out;
	bool opened; /* no comma is due */
	char closers[8];
	size_t depth;
};

static void put_json_scalar(FILE *out, const struct lm_record_value *value)
{
	bool quoted = value->kind == LM_VALUE_HEX || value->kind == LM_VALUE_BYTES;

	if (quoted)
		putc_unlocked('"', out);
	if (value->kind == LM_VALUE_UNSIGNED)
		stream_unsigned(out, value->number);
	else if (value->kind == LM_VALUE_SIGNED)
		stream_signed(out, (int64_t)value->number);
	else if (value->kind == LM_VALUE_HEX)
		stream_hex(out, value->number);
	else if (value->kind == LM_VALUE_BYTES)
		stream_bytes(out, value->bytes);
	else if (value->kind == LM_VALUE_TEXT)
		stream_json_text(out, value->bytes);
	else if (isfinite(value->real))
		fprintf(out, "%.15g", value->real);
	else
		fputs_unlocked("null", out);
	if (quoted)
		putc_unlocked('"', out);
}

static void put_json_value(void *user, const struct lm_record_value *value)
{
	struct json_line *line = user;

	if (value->kind != LM_VALUE_END && !line->opened)
		fputs_unlocked(", ", line->out);
	if (value->name) {
		stream_json_text(line->out, bytes_of(value->name));
		fputs_unlocked(": ", line->out);
	}
	line->opened = value->kind == LM_VALUE_LIST || value->kind == LM_VALUE_GROUP;
	if (line->opened) {
		putc_unlocked(value->kind == LM_VALUE_LIST ? '[' : '{', line->out);
		line->closers[line->depth++] = value->kind == LM_VALUE_LIST ? ']' : '}';
	} else if (value->kind == LM_VALUE_END) {
		putc_unlocked(line->closers[--line->depth], line->out);
	} else {
		put_json_scalar(line->out, value);
	}
}

static void put_json_record(const struct record_printer *printer, const struct lm_record *record)
{
	FILE *out = printer->out;
	const char *name = lm_record_type_name(record->type);
	struct json_line line = { .out = out };

	fputs_unlocked("{\"format\": \"linesman-record\", \"version\": 1, \"type\": \"", out);
	fputs_unlocked(name ?: "UNKNOWN_", out);
	if (!name)
		stream_unsigned(out, record->type);
	fputs_unlocked("\", \"offset\": ", out);
	stream_unsigned(out, record->file_offset);
	fputs_unlocked(", \"misc\": ", out);
	stream_unsigned(out, record->misc);
	lm_record_visit(record, put_json_value, &line);
	if (printer->resolver)
		visit_sample_names(printer->resolver, record, put_json_value, &line);
	putc_unlocked('}', out);
}

static void put_text_name(void *user, const struct lm_record_value *value)
{
	fprintf(user, " %s=", value->name);
	if (value->kind == LM_VALUE_TEXT)
		stream_word(user, value->bytes);
	else
		stream_hex(user, value->number);
}

static void put_text_record(struct record_printer *printer, const struct lm_record *record)
{
	size_t length = lm_record_describe(record, printer->line, printer->line_size);

	if (length >= printer->line_size) {
		free(printer->line);
		printer->line_size = 2 * length + 1;
		printer->line = xmalloc(printer->line_size);
		lm_record_describe(record, printer->line, printer->line_size);
	}
	stream_hex(printer->out, record->file_offset);
	putc_unlocked(' ', printer->out);
	fwrite_unlocked(printer->line, 1, length, printer->out);
	if (printer->resolver)
		visit_sample_names(printer->resolver, record, put_text_name, printer->out);
}

static int print_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct record_printer *printer = user;

	if (printer->resolver && lm_resolver_add(printer->resolver, record, err))
		return err->code;
	if (printer->json)
		put_json_record(printer, record);
	else
		put_text_record(printer, record);
	putc_unlocked('\n', printer->out);
	return ferror_unlocked(printer->out) ? LM_FAIL_SYSTEM(err, errno, "cannot print") : 0;
}

struct lm_sink record_printer_sink(struct record_printer *printer)
{
	return (struct lm_sink){ print_record, printer };
}

void record_printer_release(struct record_printer *printer)
{
	free(TAKE(printer->line));
}
