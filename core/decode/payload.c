/* The RAW payloads of ticks and inferred accesses. A later version may only add at the end. */
#include "decode/payload.h"

#include "base/cursor.h"

#include <endian.h>
#include <linux/perf_event.h>

#define ACCESS_MAGIC 0x43414d4c /* "LMAC" */
#define TICK_MAGIC 0x544c /* "LT" */
#define OBJECT_MAGIC 0x4f484d4c /* "LMHO" */
#define VERSION 1

#define HEAP_TAG_OFFSET 13

static uint8_t *put(uint8_t *at, uint32_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		*at++ = value >> (8 * i);
	return at;
}

static struct lm_cursor little_endian_cursor(const void *payload, size_t size)
{
	return lm_cursor_over(payload, size, BYTE_ORDER == BIG_ENDIAN);
}

void lm_access_encode(const struct lm_access *access, uint8_t payload[LM_ACCESS_PAYLOAD_SIZE])
{
	uint8_t *at = put(payload, ACCESS_MAGIC, 4);

	at = put(at, VERSION, 1);
	at = put(at, access->role, 1);
	at = put(at, access->width, 2);
	at = put(at, access->flags, 2);
	at = put(at, access->base_register, 1);
	at = put(at, access->origin, 1);
	at = put(at, access->origin_register, 1);
	at = put(at, 0, 3);
	at = put(at, access->displacement, 4);
	at = put(at, access->origin_place, 4);
	put(at, access->origin_displacement, 4);
}

bool lm_access_decode(uint64_t ip, uint64_t address, const void *payload, size_t size,
		      struct lm_access *access)
{
	struct lm_cursor cursor = little_endian_cursor(payload, size);

	if (lm_cursor_u32(&cursor) != ACCESS_MAGIC || lm_cursor_u8(&cursor) < VERSION)
		return false;
	*access = (struct lm_access){ .ip = ip, .address = address };
	access->role = lm_cursor_u8(&cursor);
	access->width = lm_cursor_u16(&cursor);
	access->flags = lm_cursor_u16(&cursor);
	access->base_register = lm_cursor_u8(&cursor);
	access->origin = lm_cursor_u8(&cursor);
	access->origin_register = lm_cursor_u8(&cursor);
	lm_cursor_bytes(&cursor, 3);
	access->displacement = (int32_t)lm_cursor_u32(&cursor);
	access->origin_place = (int32_t)lm_cursor_u32(&cursor);
	access->origin_displacement = (int32_t)lm_cursor_u32(&cursor);
	return !cursor.failed && access->role >= LM_ACCESS_STALLING &&
	       access->role <= LM_ACCESS_WATCHED;
}

void lm_access_set_heap_tag(uint8_t payload[LM_ACCESS_PAYLOAD_SIZE], uint32_t tag)
{
	put(payload + HEAP_TAG_OFFSET, tag, 3);
}

uint32_t lm_access_heap_tag(const uint8_t payload[LM_ACCESS_PAYLOAD_SIZE])
{
	const uint8_t *tag = payload + HEAP_TAG_OFFSET;

	return tag[0] | tag[1] << 8 | tag[2] << 16;
}

void lm_object_encode(uint32_t number, uint64_t size, uint8_t payload[LM_OBJECT_PAYLOAD_SIZE])
{
	uint8_t *at = put(put(put(payload, OBJECT_MAGIC, 4), VERSION, 4), number, 4);

	put(put(at, size, 4), size >> 32, 4);
}

bool lm_object_decode(const void *payload, size_t payload_size, uint32_t *number, uint64_t *size)
{
	struct lm_cursor cursor = little_endian_cursor(payload, payload_size);

	if (lm_cursor_u32(&cursor) != OBJECT_MAGIC || lm_cursor_u32(&cursor) < VERSION)
		return false;
	*number = lm_cursor_u32(&cursor);
	*size = lm_cursor_u64(&cursor);
	return !cursor.failed && *number >= LM_FIRST_OBJECT_NUMBER;
}

uint64_t lm_access_data_source(const struct lm_access *access)
{
	uint64_t source = PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA) | PERF_MEM_S(SNOOP, NA) |
			  PERF_MEM_S(TLB, NA);

	if (access->flags & LM_ACCESS_READ)
		source |= PERF_MEM_S(OP, LOAD);
	if (access->flags & LM_ACCESS_WRITE)
		source |= PERF_MEM_S(OP, STORE);
	if (access->flags & LM_ACCESS_LOCKED)
		return source | PERF_MEM_S(LOCK, LOCKED);
	return source | PERF_MEM_S(LOCK, NA);
}

void lm_tick_encode(enum lm_tick_outcome outcome, uint8_t payload[LM_TICK_PAYLOAD_SIZE])
{
	put(put(put(payload, TICK_MAGIC, 2), VERSION, 1), outcome, 1);
}

bool lm_tick_decode(const void *payload, size_t size, enum lm_tick_outcome *outcome)
{
	struct lm_cursor cursor = little_endian_cursor(payload, size);
	uint8_t value;

	if (lm_cursor_u16(&cursor) != TICK_MAGIC || lm_cursor_u8(&cursor) < VERSION)
		return false;
	value = lm_cursor_u8(&cursor);
	if (value < LM_TICK_ACCESS || value > LM_TICK_KERNEL)
		return false;
	*outcome = value;
	return true;
}
