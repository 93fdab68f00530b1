/* A tracepoint's fields, as libtraceevent parses them, and their values in a sample. */
#include "base/array.h"
#include "base/cursor.h"
#include "base/error.h"
#include "event/tracepoint.h"

#include <regex.h>
#include <stdio.h>
#include <traceevent/event-parse.h>

#define FORMAT_SIZE_LIMIT (64 << 10)
#define PRINT_FORMAT "\nprint fmt:"

struct field {
	struct lm_tracepoint_field exposed;
	uint32_t offset;
	uint32_t size; /* 0 for an array that runs to the end of the payload */
	unsigned long flags; /* TEP_FIELD_IS_* */
	bool swap;
};

struct lm_tracepoint {
	struct tep_handle *parser; /* owns the fields' names */
	char *name;
	uint64_t id;
	struct field *fields;
	size_t field_count, field_capacity;
};

void lm_tracepoint_free(struct lm_tracepoint *tracepoint)
{
	if (!tracepoint)
		return;
	if (tracepoint->parser)
		tep_free(tracepoint->parser);
	free(tracepoint->name);
	free(tracepoint->fields);
	free(tracepoint);
}

static bool is_number_size(unsigned int size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static enum lm_field_kind kind_of(const struct tep_format_field *field)
{
	/* libtraceevent takes any array of bytes for a string, even an IP address. */
	if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char") &&
	    !strstr(field->type, "unsigned") && !(field->flags & TEP_FIELD_IS_POINTER))
		return LM_FIELD_STRING;
	if (field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC) ||
	    !is_number_size(field->size))
		return LM_FIELD_ARRAY;
	if (field->flags & TEP_FIELD_IS_POINTER)
		return LM_FIELD_POINTER;
	return field->flags & TEP_FIELD_IS_SIGNED ? LM_FIELD_SIGNED : LM_FIELD_UNSIGNED;
}

/*
 * The tracepoints of system calls give each argument a whole register and call it unsigned,
 * whatever its type. An int in one has its sign in bit 31, above which may be anything.
 */
static void narrow_system_call_argument(struct field *field)
{
	static const char *const ints[] = { "int",   "pid_t", "clockid_t", "const clockid_t",
					    "key_t", "mqd_t", "timer_t",   "key_serial_t",
					    "__s32", "rwf_t" };
	static const char *const longs[] = { "long", "off_t", "loff_t" };
	bool big_endian = field->swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);

	if (field->exposed.kind != LM_FIELD_UNSIGNED)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(longs); i++)
		if (!strcmp(field->exposed.type, longs[i]))
			field->exposed.kind = LM_FIELD_SIGNED;
	for (size_t i = 0; i < ARRAY_SIZE(ints); i++) {
		if (strcmp(field->exposed.type, ints[i]) != 0 || field->size < sizeof(int32_t))
			continue;
		field->offset += big_endian ? field->size - sizeof(int32_t) : 0;
		field->exposed.kind = LM_FIELD_SIGNED;
		field->exposed.element_size = field->size = sizeof(int32_t);
	}
	field->exposed.is_signed = field->exposed.kind == LM_FIELD_SIGNED;
}

static int add_fields(struct lm_tracepoint *tracepoint, const struct tep_format_field *parsed,
		      bool common, const struct lm_tracepoint_format *format)
{
	for (; parsed; parsed = parsed->next) {
		struct field *field = lm_array_append(&tracepoint->fields, &tracepoint->field_count,
						      &tracepoint->field_capacity, sizeof(*field));
		enum lm_field_kind kind = kind_of(parsed);
		unsigned int element =
			kind < LM_FIELD_STRING ? (unsigned int)parsed->size : parsed->elementsize;

		if (!field)
			return -ENOMEM;
		*field = (struct field){ .exposed = { parsed->name, parsed->type, kind, common,
						      parsed->flags & TEP_FIELD_IS_SIGNED &&
							      kind != LM_FIELD_POINTER,
						      is_number_size(element) ? element : 1 },
					 .offset = parsed->offset,
					 .size = parsed->size,
					 .flags = parsed->flags,
					 .swap = format->swap };
		if (!strcmp(format->system, "syscalls"))
			narrow_system_call_argument(field);
	}
	return 0;
}

/*
 * libtraceevent trusts its input, and crashes on some malformed declarations. A recording may hold
 * anything, so it gets only text of the shape that kernels write.
 */
static bool is_well_formed(const char *text, size_t length)
{
#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define TYPE WORD "( +" WORD "| +__attribute__\\(\\(" WORD "\\)\\)| *\\*| *\\*" WORD ")*"
#define LENGTH "\\[[A-Za-z0-9_ ()+*/<>&|~?:,.%=!-]*]"
#define DECLARATION "(__(data|rel)_loc " TYPE " ?\\[] " WORD "|" TYPE " +" WORD "(" LENGTH ")?)"
#define FIELD "\tfield:" DECLARATION ";\toffset:[0-9]+;\tsize:[0-9]+;(\tsigned:[01];)?\n"
	static const char shape[] =
		"^name: [A-Za-z0-9_-]+\nID: [0-9]+\nformat:\n(" FIELD ")+\n(" FIELD ")*\n?$";
	AUTOFREE char *copy = strndup(text, length);
	regex_t compiled;
	bool matches;

	for (size_t i = 0; i < length; i++)
		if (!text[i] || text[i] & 0x80)
			return false;
	if (!copy || regcomp(&compiled, shape, REG_EXTENDED | REG_NOSUB))
		return false;
	matches = !regexec(&compiled, copy, 0, NULL, 0);
	regfree(&compiled);
	return matches;
}

/* The print format is a C expression that we have no use for, so it is not parsed. */
static struct tep_event *parse_fields(struct tep_handle *parser,
				      const struct lm_tracepoint_format *format)
{
	static const char empty_print[] = PRINT_FORMAT " \"\"\n";
	const char *text = format->text.data;
	const char *print =
		text ? memmem(text, format->text.size, PRINT_FORMAT, strlen(PRINT_FORMAT)) : NULL;
	LM_AUTOPACKER copy = { 0 };
	struct tep_event *event;

	if (!print || print - text > FORMAT_SIZE_LIMIT || !is_well_formed(text, print + 1 - text))
		return NULL;
	lm_pack_bytes(&copy, text, print - text);
	lm_pack_bytes(&copy, empty_print, sizeof(empty_print));
	tep_set_long_size(parser, (int)format->long_size);
	if (copy.failed ||
	    tep_parse_format(parser, &event, (char *)copy.data, copy.size - 1, format->system))
		return NULL;
	return event;
}

int lm_tracepoint_parse(const struct lm_tracepoint_format *format,
			struct lm_tracepoint **tracepoint, struct lm_error *err)
{
	AUTO(lm_tracepoint) *made = calloc(1, sizeof(*made));
	const struct tep_event *event;
	char *name;

	if (made)
		made->parser = tep_alloc();
	if (!made || !made->parser)
		return LM_FAIL_MEMORY(err);
	event = parse_fields(made->parser, format);
	if (!event)
		return LM_FAIL(err, -EBADMSG, "the format of a tracepoint in system %s is corrupt",
			       format->system);
	if (asprintf(&name, "%s:%s", format->system, event->name) < 0)
		return LM_FAIL_MEMORY(err);
	made->name = name;
	made->id = (unsigned int)event->id;
	if (add_fields(made, event->format.common_fields, true, format) ||
	    add_fields(made, event->format.fields, false, format))
		return LM_FAIL_MEMORY(err);
	*tracepoint = TAKE(made);
	return 0;
}

const char *lm_tracepoint_name(const struct lm_tracepoint *tracepoint)
{
	return tracepoint->name;
}

uint64_t lm_tracepoint_id(const struct lm_tracepoint *tracepoint)
{
	return tracepoint->id;
}

const struct lm_tracepoint_field *lm_tracepoint_field_at(const struct lm_tracepoint *tracepoint,
							 size_t index)
{
	return index < tracepoint->field_count ? &tracepoint->fields[index].exposed : NULL;
}

static bool is_in_scope(const struct lm_tracepoint_field *field, enum lm_field_scope scope)
{
	return scope == LM_FIELD_ANY || field->common == (scope == LM_FIELD_COMMON);
}

int lm_tracepoint_field_find(const struct lm_tracepoint *tracepoint, const char *name,
			     enum lm_field_scope scope, const struct lm_tracepoint_field **field,
			     struct lm_error *err)
{
	char names[LM_ERROR_MESSAGE_SIZE] = "none";
	size_t length = 0;

	for (size_t i = 0; i < tracepoint->field_count; i++) {
		const struct lm_tracepoint_field *candidate = &tracepoint->fields[i].exposed;

		if (!is_in_scope(candidate, scope))
			continue;
		if (!strcmp(candidate->name, name)) {
			*field = candidate;
			return 0;
		}
		if (length < sizeof(names))
			length += snprintf(names + length, sizeof(names) - length, "%s%s",
					   length ? ", " : "", candidate->name);
	}
	return LM_FAIL(err, -ENOENT, "%s has no %sfield '%.100s'; it has %s", tracepoint->name,
		       scope == LM_FIELD_COMMON	    ? "common "
		       : scope == LM_FIELD_SPECIFIC ? "specific "
						    : "",
		       name, names);
}

static struct lm_cursor payload_from(const struct field *field, const struct lm_sample *sample,
				     uint64_t offset)
{
	struct lm_cursor cursor = lm_cursor_over(sample->raw.data, sample->raw.size, field->swap);

	lm_cursor_bytes(&cursor, offset);
	return cursor;
}

int lm_tracepoint_field_bytes(const struct lm_tracepoint_field *field,
			      const struct lm_sample *sample, struct lm_bytes *bytes,
			      struct lm_error *err)
{
	const struct field *layout = (const struct field *)field;
	struct lm_cursor cursor = payload_from(layout, sample, layout->offset);
	uint64_t size = layout->size ?: lm_cursor_left(&cursor);

	/* A dynamic field holds the length and the offset of its data, in 16 bits each. */
	if (layout->flags & TEP_FIELD_IS_DYNAMIC) {
		uint32_t location = lm_cursor_u32(&cursor);
		uint64_t base = layout->flags & TEP_FIELD_IS_RELATIVE
					? (uint64_t)layout->offset + layout->size
					: 0;

		size = location >> 16;
		if (!cursor.failed)
			cursor = payload_from(layout, sample, base + (location & 0xffff));
	}
	*bytes = (struct lm_bytes){ lm_cursor_bytes(&cursor, size), size };
	if (cursor.failed)
		return LM_FAIL(err, -EBADMSG, "field %s lies outside the sample's %u raw bytes",
			       field->name, (unsigned int)sample->raw.size);
	if (field->kind == LM_FIELD_STRING)
		bytes->size = strnlen(bytes->data, size);
	return 0;
}

int lm_tracepoint_field_element(const struct lm_tracepoint_field *field,
				const struct lm_sample *sample, size_t index, int64_t *value,
				struct lm_error *err)
{
	const struct field *layout = (const struct field *)field;
	unsigned int size = field->element_size, spare_bits = 64 - 8 * size;
	struct lm_cursor cursor;
	struct lm_bytes bytes;
	uint64_t bits;
	int ret = lm_tracepoint_field_bytes(field, sample, &bytes, err);

	if (ret)
		return ret;
	if (index >= bytes.size / size)
		return LM_FAIL(err, -ERANGE, "field %s has %zu elements, and so no number %zu",
			       field->name, (size_t)(bytes.size / size), index);
	cursor = lm_cursor_over((const char *)bytes.data + index * size, size, layout->swap);
	bits = size == 8   ? lm_cursor_u64(&cursor)
	       : size == 4 ? lm_cursor_u32(&cursor)
	       : size == 2 ? lm_cursor_u16(&cursor)
			   : lm_cursor_u8(&cursor);
	if (field->is_signed)
		*value = (int64_t)(bits << spare_bits) >> spare_bits;
	else
		*value = (int64_t)bits;
	return 0;
}

int lm_tracepoint_field_number(const struct lm_tracepoint_field *field,
			       const struct lm_sample *sample, int64_t *value, struct lm_error *err)
{
	if (field->kind == LM_FIELD_STRING || field->kind == LM_FIELD_ARRAY)
		return LM_FAIL(err, -EINVAL, "field %s is %s, not a number", field->name,
			       field->kind == LM_FIELD_STRING ? "a string" : "an array");
	return lm_tracepoint_field_element(field, sample, 0, value, err);
}
