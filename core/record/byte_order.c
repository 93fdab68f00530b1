#include "record/byte_order.h"

#include "language.h"

static void reverse_bytes(uint8_t *bytes, size_t size)
{
	for (size_t low = 0, high = size - 1; low < high; low++, high--) {
		uint8_t byte = bytes[low];

		bytes[low] = bytes[high];
		bytes[high] = byte;
	}
}

void lm_swap_words(void *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		reverse_bytes((uint8_t *)words + i * sizeof(uint64_t), sizeof(uint64_t));
}

/*
 * Big-endian compilers fill a word with bit-fields from its top, and little-endian ones from its
 * bottom. Fields past the @count in @widths are single bits.
 */
static void mirror_bit_fields(void *word, const uint8_t *widths, size_t count)
{
	const bool little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
	uint64_t theirs, ours = 0;

	memcpy(&theirs, word, sizeof(theirs));
	for (unsigned int i = 0, low = 0; low < 64; i++) {
		unsigned int width = i < count ? widths[i] : 1;
		unsigned int high = 64 - low - width;
		uint64_t field = theirs >> (little ? high : low) & ((1ULL << width) - 1);

		ours |= field << (little ? low : high);
		low += width;
	}
	memcpy(word, &ours, sizeof(ours));
}

void lm_swap_attr(struct perf_event_attr *attr, size_t size)
{
	/* From `type` to the word after `aux_sample_size`. Later members are 64-bit. */
	static const uint8_t member_sizes[] = { 4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8,
						8, 8, 4, 4, 8, 4, 2, 2, 4, 4 };
	/* From `disabled` to `precise_ip`. */
	static const uint8_t flag_widths[] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2 };
	uint8_t *bytes = (uint8_t *)attr;

	for (size_t i = 0, offset = 0;; i++) {
		size_t member = i < ARRAY_SIZE(member_sizes) ? member_sizes[i] : sizeof(uint64_t);

		if (offset + member > size)
			break;
		reverse_bytes(bytes + offset, member);
		offset += member;
	}
	mirror_bit_fields(bytes + offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t),
			  flag_widths, ARRAY_SIZE(flag_widths));
}

void lm_swap_branch_flags(void *entries, size_t count)
{
	/* mispred, predicted, in_tx, abort, cycles, type, spec, new_type, priv */
	static const uint8_t widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };

	for (size_t i = 0; i < count; i++)
		mirror_bit_fields((uint64_t *)entries + 3 * i + 2, widths, ARRAY_SIZE(widths));
}
