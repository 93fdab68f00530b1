/* The three forms in which a record holds a set of CPUs. */
#include "machine/cpu_map.h"

#include "record/codec.h"

/* Each starts with its 16-bit number. */
enum cpu_map_form {
	FORM_LIST, /* u16 count, u16 cpus[] */
	FORM_MASK, /* u16 count, u16 word size, and that many words; 64-bit ones after 4 bytes */
	FORM_RANGE, /* u8 has "any", u8 padding, u16 first, u16 last */
};

#define ANY_CPU UINT16_MAX

/* Reads a number, and leaves it in this machine's byte order for the next reader. */
static uint64_t take_number(struct lm_cursor *cursor, size_t size)
{
	void *place = (void *)cursor->at;
	union {
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
	} number;
	uint64_t value;

	if (size == sizeof(number.u16))
		value = number.u16 = lm_cursor_u16(cursor);
	else if (size == sizeof(number.u32))
		value = number.u32 = lm_cursor_u32(cursor);
	else
		value = number.u64 = lm_cursor_u64(cursor);
	if (cursor->swap && !cursor->failed)
		memcpy(place, &number, size);
	return value;
}

static int add_cpu(struct lm_cpu_map *map, int number, struct lm_error *err)
{
	return map ? lm_cpu_map_add(map, (struct lm_cpu){ number }, err) : 0;
}

static int walk_list(struct lm_cursor *cursor, struct lm_cpu_map *map, struct lm_error *err)
{
	size_t count = take_number(cursor, sizeof(uint16_t));
	int ret = 0;

	for (size_t i = 0; !ret && !cursor->failed && i < count; i++) {
		int cpu = take_number(cursor, sizeof(uint16_t));

		ret = add_cpu(map, cpu == ANY_CPU ? -1 : cpu, err);
	}
	return ret;
}

static int walk_mask(struct lm_cursor *cursor, struct lm_cpu_map *map, struct lm_error *err)
{
	size_t count = take_number(cursor, sizeof(uint16_t));
	size_t word_size = take_number(cursor, sizeof(uint16_t));
	int ret = 0;

	if (word_size == sizeof(uint64_t))
		lm_cursor_bytes(cursor, 4);
	else if (word_size != sizeof(uint32_t))
		lm_cursor_fail(cursor);
	for (size_t i = 0; !ret && !cursor->failed && i < count; i++)
		for (uint64_t word = take_number(cursor, word_size); !ret && word; word &= word - 1)
			ret = add_cpu(map, i * word_size * 8 + __builtin_ctzll(word), err);
	return ret;
}

static int walk_range(struct lm_cursor *cursor, struct lm_cpu_map *map, struct lm_error *err)
{
	bool has_any = lm_cursor_u8(cursor);
	int first, last, ret;

	lm_cursor_u8(cursor);
	first = take_number(cursor, sizeof(uint16_t));
	last = take_number(cursor, sizeof(uint16_t));
	ret = has_any ? add_cpu(map, -1, err) : 0;
	for (int cpu = first; map && !ret && cpu <= last && cpu != ANY_CPU; cpu++)
		ret = add_cpu(map, cpu, err);
	return ret;
}

/* Steps over an encoded map, and adds its CPUs to @map unless that is NULL. */
static int walk(struct lm_cursor *cursor, struct lm_cpu_map *map, struct lm_error *err)
{
	switch (take_number(cursor, sizeof(uint16_t))) {
	case FORM_LIST:
		return walk_list(cursor, map, err);
	case FORM_MASK:
		return walk_mask(cursor, map, err);
	case FORM_RANGE:
		return walk_range(cursor, map, err);
	default:
		lm_cursor_fail(cursor);
		return 0;
	}
}

struct lm_bytes lm_cpu_map_take(struct lm_cursor *cursor)
{
	const uint8_t *start = cursor->at;

	walk(cursor, NULL, NULL);
	return (struct lm_bytes){ start, cursor->at - start };
}

int lm_record_cpus(const struct lm_cpu_map_record *body, struct lm_cpu_map **map,
		   struct lm_error *err)
{
	struct lm_cursor cursor = lm_cursor_over(body->encoded.data, body->encoded.size, false);
	AUTO(lm_cpu_map) *cpus = NULL;
	int ret;

	if (body->map)
		return lm_cpu_map_copy(body->map, map, err);
	ret = lm_cpu_map_new(&cpus, err);
	ret = ret ?: walk(&cursor, cpus, err);
	if (ret)
		return ret;
	if (cursor.failed)
		return LM_FAIL(err, -EBADMSG,
			       "a record's CPU map is cut short or of no known form");
	*map = TAKE(cpus);
	return 0;
}

static void pack_list(const struct lm_cpu_map *map, struct lm_packer *packer)
{
	lm_pack_u16(packer, FORM_LIST);
	lm_pack_u16(packer, lm_cpu_map_count(map));
	for (size_t i = 0; i < lm_cpu_map_count(map); i++)
		lm_pack_u16(packer, lm_cpu_map_at(map, i).number);
}

static void pack_mask(const struct lm_cpu_map *map, size_t words, struct lm_packer *packer)
{
	lm_pack_u16(packer, FORM_MASK);
	lm_pack_u16(packer, words);
	lm_pack_u16(packer, sizeof(uint32_t));
	for (size_t i = 0, next = 0; i < words; i++) {
		uint32_t word = 0;

		while (next < lm_cpu_map_count(map) &&
		       (size_t)lm_cpu_map_at(map, next).number / 32 == i)
			word |= 1U << lm_cpu_map_at(map, next++).number % 32;
		lm_pack_u32(packer, word);
	}
}

void lm_cpu_map_pack(const struct lm_cpu_map *map, struct lm_packer *packer)
{
	size_t count = lm_cpu_map_count(map);
	int first = count ? lm_cpu_map_at(map, 0).number : -1;
	int last = count ? lm_cpu_map_at(map, count - 1).number : -1;
	size_t mask_words = last / 32 + 1;

	/* For two CPUs a list is as short as a range, and only a list has "any" in every perf. */
	if (first >= 0 && count > 2 && (size_t)last - first + 1 == count) {
		lm_pack_u16(packer, FORM_RANGE);
		lm_pack_u16(packer, 0);
		lm_pack_u16(packer, first);
		lm_pack_u16(packer, last);
	} else if (first >= 0 && 2 + mask_words * sizeof(uint32_t) < count * sizeof(uint16_t)) {
		pack_mask(map, mask_words, packer);
	} else {
		pack_list(map, packer);
	}
}
