#include "decode/spe_stream.h"

#include "base/error.h"
#include "language.h"

/* No real record is near this long: a longer unfinished one is damage, and is not carried on. */
#define RECORD_SIZE_LIMIT 4096

/* One AUX area. A block may end within a record, which the next one continues. */
struct area {
	uint32_t index;
	uint64_t next_offset;
	uint64_t largest_block;
	uint64_t last_timestamp;
	uint8_t *unfinished;
	size_t unfinished_size;
};

void lm_spe_streams_init(struct lm_spe_streams *streams)
{
	*streams = (struct lm_spe_streams){ .areas = LM_TABLE(uint32_t, struct area) };
}

void lm_spe_streams_release(struct lm_spe_streams *streams)
{
	for (size_t i = 0; i < streams->areas.count; i++)
		free(((struct area *)lm_table_at(&streams->areas, i))->unfinished);
	lm_table_release(&streams->areas);
}

static void abandon_unfinished(struct lm_spe_streams *streams, struct area *area)
{
	streams->damaged += area->unfinished_size != 0;
	area->unfinished_size = 0;
}

void lm_spe_streams_end(struct lm_spe_streams *streams)
{
	for (size_t i = 0; i < streams->areas.count; i++)
		abandon_unfinished(streams, lm_table_at(&streams->areas, i));
}

static bool extend_unfinished(struct area *area, const void *bytes, size_t size)
{
	uint8_t *longer = realloc(area->unfinished, area->unfinished_size + size);

	if (!longer)
		return false;
	memcpy(longer + area->unfinished_size, bytes, size);
	area->unfinished = longer;
	area->unfinished_size += size;
	return true;
}

/* Returns NULL when out of memory. */
static struct area *enter_block(struct lm_spe_streams *streams,
				const struct lm_auxtrace_record *block)
{
	struct area *area = lm_table_add(&streams->areas, &block->index);
	uint64_t size = block->payload.size;

	if (!area)
		return NULL;
	if (block->offset != area->next_offset)
		abandon_unfinished(streams, area);
	area->next_offset = block->offset + size;
	if (size > area->largest_block) {
		streams->round_size += size - area->largest_block;
		area->largest_block = size;
	}
	return area;
}

int lm_spe_streams_decode(struct lm_spe_streams *streams, const struct lm_auxtrace_record *block,
			  lm_spe_visitor *visit, void *user, struct lm_error *err)
{
	struct lm_cursor cursor = lm_cursor_over(block->payload.data, block->payload.size, false);
	struct area *area = enter_block(streams, block);
	AUTOFREE uint8_t *joined = NULL;
	struct lm_spe_record record;
	enum lm_spe_outcome outcome;
	int result = 0;

	if (!area)
		return LM_FAIL_MEMORY(err);
	if (area->unfinished_size) {
		if (!extend_unfinished(area, cursor.at, lm_cursor_left(&cursor)))
			return LM_FAIL_MEMORY(err);
		joined = TAKE(area->unfinished);
		cursor = lm_cursor_over(joined, area->unfinished_size, false);
		area->unfinished_size = 0;
	}
	while (!result && (outcome = lm_spe_next_record(&cursor, &record)) != LM_SPE_EXHAUSTED) {
		if (outcome == LM_SPE_DAMAGED) {
			streams->damaged++;
			continue;
		}
		record.timestamp = area->last_timestamp = record.timestamp ?: area->last_timestamp;
		result = visit(user, block, &record, err);
	}
	if (result || !lm_cursor_left(&cursor))
		return result;
	if (lm_cursor_left(&cursor) > RECORD_SIZE_LIMIT)
		streams->damaged++;
	else if (!extend_unfinished(area, cursor.at, lm_cursor_left(&cursor)))
		return LM_FAIL_MEMORY(err);
	return 0;
}
