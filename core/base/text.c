/* Names are bytes from anywhere: making them printable, and finding the nearest one. */
#include "language.h"

#include <linesman/base.h>

#include <stdio.h>
#include <string.h>

#define LONGEST_COMPARED 127

size_t lm_utf8_decode(const char *bytes, size_t length, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *at = (const unsigned char *)bytes;
	uint32_t value;
	size_t needed;

	if (length == 0)
		return 0;
	if (at[0] < 0x80) {
		*code_point = at[0];
		return 1;
	}
	if (at[0] < 0xc0 || at[0] >= 0xf8)
		return 0;
	needed = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
	if (needed > length)
		return 0;
	value = at[0] & (0x7fU >> needed);
	for (size_t i = 1; i < needed; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (at[i] & 0x3fU);
	}
	if (value < smallest[needed] || value > 0x10ffff || (value >= 0xd800 && value < 0xe000))
		return 0;
	*code_point = value;
	return needed;
}

static bool is_printable(uint32_t code_point)
{
	bool control = code_point < 0x20 || (code_point >= 0x7f && code_point < 0xa0);
	bool breaks_or_reorders = (code_point >= 0x2028 && code_point <= 0x202e) ||
				  (code_point >= 0x2066 && code_point <= 0x2069);
	bool forbidden_in_xml = code_point == 0xfffe || code_point == 0xffff;

	return !control && !breaks_or_reorders && !forbidden_in_xml;
}

/* Writes the first character of @bytes to @piece and returns how many bytes it consumed. */
static size_t escape_character(char piece[static 5], const char *bytes, size_t length)
{
	uint32_t code_point = 0;
	size_t used = lm_utf8_decode(bytes, length, &code_point);

	if (used && is_printable(code_point)) {
		memcpy(piece, bytes, used);
		piece[used] = '\0';
		return used;
	}
	if (*bytes == '\n' || *bytes == '\t')
		snprintf(piece, 5, "\\%c", *bytes == '\n' ? 'n' : 't');
	else
		snprintf(piece, 5, "\\x%02x", (unsigned char)*bytes);
	return 1;
}

size_t lm_escape(char *buffer, size_t size, const char *bytes, size_t length)
{
	size_t needed = 0;

	if (size)
		buffer[0] = '\0';
	for (size_t at = 0; at < length;) {
		char piece[5];
		size_t piece_length;

		at += escape_character(piece, bytes + at, length - at);
		piece_length = strlen(piece);
		if (needed + piece_length < size)
			memcpy(buffer + needed, piece, piece_length + 1);
		needed += piece_length;
	}
	return needed;
}

static bool same_letter(char a, char b)
{
	return a == b || ((a ^ b) == 0x20 && (a | 0x20) >= 'a' && (a | 0x20) <= 'z');
}

unsigned int lm_name_distance(const char *typed, const char *name)
{
	size_t typed_length = strnlen(typed, LONGEST_COMPARED);
	size_t name_length = strnlen(name, LONGEST_COMPARED);
	unsigned int rows[3][LONGEST_COMPARED + 1] = { 0 };

	for (size_t j = 0; j <= name_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= typed_length; i++) {
		const unsigned int *two_up = rows[(i + 1) % 3], *up = rows[(i + 2) % 3];
		unsigned int *row = rows[i % 3];

		row[0] = i;
		for (size_t j = 1; j <= name_length; j++) {
			row[j] = up[j - 1] + !same_letter(typed[i - 1], name[j - 1]);
			row[j] = MIN(row[j], MIN(up[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(typed[i - 1], name[j - 2]) &&
			    same_letter(typed[i - 2], name[j - 1]))
				row[j] = MIN(row[j], two_up[j - 2] + 1);
		}
	}
	return rows[typed_length % 3][name_length];
}
