#include "output/stream.h"

#include "base/escape.h"

#include <string.h>

static const char digits[] = "0123456789abcdef";

static inline void stream_digits(FILE *out, uint64_t value, unsigned int base, int width,
				 char padding)
{
	char reversed[20];
	int count = 0;

	do {
		reversed[count++] = digits[value % base];
		value /= base;
	} while (value);
	for (; width > count; width--)
		putc_unlocked(padding, out);
	while (count)
		putc_unlocked(reversed[--count], out);
}

void stream_padded(FILE *out, uint64_t value, int width, char padding)
{
	stream_digits(out, value, 10, width, padding);
}

void stream_unsigned(FILE *out, uint64_t value)
{
	stream_padded(out, value, 0, 0);
}

void stream_signed(FILE *out, int64_t value)
{
	if (value < 0)
		putc_unlocked('-', out);
	stream_unsigned(out, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void stream_hex(FILE *out, uint64_t value)
{
	fputs_unlocked("0x", out);
	stream_digits(out, value, 16, 0, 0);
}

void stream_bytes(FILE *out, struct lm_bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		stream_digits(out, ((const uint8_t *)bytes.data)[i], 16, 2, '0');
}

static bool needs_no_escape(struct lm_bytes text)
{
	const unsigned char *bytes = text.data;

	for (size_t i = 0; i < text.size; i++)
		if (bytes[i] < ' ' || bytes[i] > '~' || bytes[i] == '"' || bytes[i] == '\\')
			return false;
	return true;
}

void stream_text(FILE *out, struct lm_bytes text)
{
	if (needs_no_escape(text))
		fwrite_unlocked(text.data, 1, text.size, out);
	else
		put_text_sized(out, text.data, text.size);
}

void stream_word(FILE *out, struct lm_bytes text)
{
	const char *quote = !text.size || memchr(text.data, ' ', text.size) ? "\"" : "";

	fputs_unlocked(quote, out);
	stream_text(out, text);
	fputs_unlocked(quote, out);
}

void stream_json_text(FILE *out, struct lm_bytes text)
{
	json_auto_t *string = NULL;

	if (needs_no_escape(text)) {
		putc_unlocked('"', out);
		fwrite_unlocked(text.data, 1, text.size, out);
		putc_unlocked('"', out);
		return;
	}
	string = json_text_sized(text.data, text.size);
	json_dumpf(string, out, JSON_ENCODE_ANY);
}
