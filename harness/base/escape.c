#include "base/escape.h"

#include "base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Enough to round-trip what is measured, without 0.1 becoming 0.10000000000000001. */
#define JSON_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

static char *escape_sized(const char *bytes, size_t length)
{
	size_t size = lm_escape(NULL, 0, bytes, length) + 1;
	char *text = xmalloc(size);

	lm_escape(text, size, bytes, length);
	return text;
}

char *escape_text(const char *bytes)
{
	return escape_sized(bytes, strlen(bytes));
}

void put_text_sized(FILE *out, const char *bytes, size_t length)
{
	AUTOFREE char *text = escape_sized(bytes, length);

	fputs(text, out);
}

void put_text(FILE *out, const char *bytes)
{
	put_text_sized(out, bytes, strlen(bytes));
}

static void put_markup_line(FILE *out, const char *bytes, size_t length)
{
	static const char *const entities[128] = {
		['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;",
	};
	AUTOFREE char *text = escape_sized(bytes, length);

	for (const unsigned char *at = (unsigned char *)text; *at; at++) {
		if (*at < ARRAY_SIZE(entities) && entities[*at])
			fputs(entities[*at], out);
		else
			fputc(*at, out);
	}
}

void put_markup(FILE *out, const char *bytes)
{
	while (*bytes) {
		size_t length = strcspn(bytes, "\n");

		put_markup_line(out, bytes, length);
		bytes += length;
		if (*bytes) {
			fputs("&#10;", out);
			bytes++;
		}
	}
}

/* GitHub makes links of bare addresses, by their "://" or their "www.". */
static bool starts_link(const char *text, const char *at)
{
	return strncmp(at, "://", 3) == 0 || (at - text >= 3 && strncmp(at - 3, "www.", 4) == 0);
}

void put_markdown(FILE *out, const char *bytes)
{
	AUTOFREE char *text = escape_text(bytes);

	for (const char *at = text; *at; at++) {
		if (strchr("\\`*_[]<>|~&#!$", *at) || starts_link(text, at))
			fputc('\\', out);
		fputc(*at, out);
		/* Mentions are found after escapes are undone; a zero-width space breaks one. */
		if (*at == '@' && isalnum((unsigned char)at[1]))
			fputs("&#8203;", out);
	}
}

void put_csv(FILE *out, const char *bytes, const char *separator)
{
	AUTOFREE char *text = escape_text(bytes);
	bool quoted = strchr(text, '"') || (*separator && strstr(text, separator));

	if (quoted)
		fputc('"', out);
	if (*text && strchr("=+-@", *text))
		fputc('\'', out);
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc(*at, out);
	}
	if (quoted)
		fputc('"', out);
}

void put_shell_word(FILE *out, const char *bytes)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=%@:,./";
	size_t length = strlen(bytes);
	bool printable = lm_escape(NULL, 0, bytes, length) == length;

	if (length && strspn(bytes, plain) == length) {
		fputs(bytes, out);
		return;
	}
	fputs(printable ? "'" : "$'", out);
	for (const unsigned char *at = (const unsigned char *)bytes; *at; at++) {
		if (printable && *at == '\'')
			fputs("'\\''", out);
		else if (!printable && (*at < ' ' || *at > '~' || *at == '\'' || *at == '\\'))
			fprintf(out, "\\%03o", *at);
		else
			fputc(*at, out);
	}
	fputc('\'', out);
}

json_t *json_text_sized(const char *bytes, size_t length)
{
	AUTOFREE char *text = xcalloc(length + 1, 4);
	size_t written = 0;

	for (size_t at = 0; at < length;) {
		uint32_t code_point = 0;
		size_t used = lm_utf8_decode(bytes + at, length - at, &code_point);

		if (used && code_point) {
			memcpy(text + written, bytes + at, used);
			written += used;
			at += used;
		} else {
			written += sprintf(text + written, "\\x%02x", (unsigned char)bytes[at++]);
		}
	}
	return json_stringn_nocheck(text, written);
}

json_t *json_text(const char *bytes)
{
	return bytes ? json_text_sized(bytes, strlen(bytes)) : json_null();
}

json_t *json_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

json_t *json_measure(double value)
{
	if (!isfinite(value))
		return json_null();
	if (value == floor(value) && fabs(value) < 0x1p63)
		return json_integer((json_int_t)value);
	return json_real(value);
}

void put_json(FILE *out, const json_t *document)
{
	json_dumpf(document, out, JSON_FLAGS | JSON_INDENT(2));
	fputc('\n', out);
}

void put_json_line(FILE *out, const json_t *value)
{
	json_dumpf(value, out, JSON_FLAGS);
	fputc('\n', out);
}
