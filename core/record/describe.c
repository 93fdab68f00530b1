/* A record as one line of text. */
#include "language.h"

#include <linesman/record.h>

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct line {
	char *buffer;
	size_t size;
	size_t length; /* may pass @size */
	bool opened; /* the last thing written was a bracket that opens */
	char closers[8];
	size_t depth;
};

static char *place(const struct line *line)
{
	return line->length < line->size ? line->buffer + line->length : NULL;
}

static size_t room(const struct line *line)
{
	return line->length < line->size ? line->size - line->length : 0;
}

LM_PRINTF(2, 3)
static void add(struct line *line, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	line->length += vsnprintf(place(line), room(line), format, arguments);
	va_end(arguments);
}

static void add_text(struct line *line, struct lm_bytes text)
{
	const char *quote = !text.size || memchr(text.data, ' ', text.size) ? "\"" : "";

	add(line, "%s", quote);
	line->length += lm_escape(place(line), room(line), text.data, text.size);
	add(line, "%s", quote);
}

/* The caller's locale may have a decimal comma. */
static void add_real(struct line *line, double real)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", real);
	if (strchr(text, ','))
		*strchr(text, ',') = '.';
	add(line, "%s", text);
}

static void add_value(void *user, const struct lm_record_value *value)
{
	struct line *line = user;

	if (value->kind != LM_VALUE_END)
		add(line, "%s%s%s", line->opened ? "" : " ", value->name ?: "",
		    value->name ? "=" : "");
	line->opened = value->kind == LM_VALUE_LIST || value->kind == LM_VALUE_GROUP;
	switch (value->kind) {
	case LM_VALUE_UNSIGNED:
		add(line, "%" PRIu64, value->number);
		break;
	case LM_VALUE_SIGNED:
		add(line, "%" PRId64, (int64_t)value->number);
		break;
	case LM_VALUE_HEX:
		add(line, "0x%" PRIx64, value->number);
		break;
	case LM_VALUE_REAL:
		add_real(line, value->real);
		break;
	case LM_VALUE_TEXT:
		add_text(line, value->bytes);
		break;
	case LM_VALUE_BYTES:
		for (size_t i = 0; i < value->bytes.size; i++)
			add(line, "%02x", ((const uint8_t *)value->bytes.data)[i]);
		break;
	case LM_VALUE_LIST:
	case LM_VALUE_GROUP:
		add(line, value->kind == LM_VALUE_LIST ? "[" : "{");
		line->closers[line->depth++] = value->kind == LM_VALUE_LIST ? ']' : '}';
		break;
	case LM_VALUE_END:
		add(line, "%c", line->closers[--line->depth]);
		break;
	}
}

size_t lm_record_describe(const struct lm_record *record, char *buffer, size_t size)
{
	struct line line = { .buffer = buffer, .size = size };
	const char *name = lm_record_type_name(record->type);

	if (name)
		add(&line, "%s", name);
	else
		add(&line, "UNKNOWN_%u", record->type);
	lm_record_visit(record, add_value, &line);
	return line.length;
}
