/* The parts of records whose layout an event's attribute decides. */
#ifndef LM_RECORD_SAMPLE_H
#define LM_RECORD_SAMPLE_H

#include "base/cursor.h"
#include "old_headers.h"
#include "record/packer.h"
#include "record/recording.h"

/* A bit of branch_sample_type since Linux 6.8. */
#define LM_SAMPLE_BRANCH_COUNTERS (1ULL << 19)

/* The 64-bit words that each member of a group takes in read_format @format. */
static inline size_t lm_read_member_words(uint64_t format)
{
	return 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
}

struct lm_fixed_layout lm_fixed_layout_of(uint64_t sample_type);

/* One of the two numbers in word @index of a record. */
static inline int32_t lm_fixed_half(const uint64_t *words, unsigned int index, size_t half)
{
	int32_t number;

	memcpy(&number, (const char *)&words[index] + half * sizeof(number), sizeof(number));
	return number;
}

/* The same, or -1 when @index is 0. */
static inline int32_t lm_fixed_number(const uint64_t *words, unsigned int index, size_t half)
{
	return index ? lm_fixed_half(words, index, half) : -1;
}

/*
 * As lm_sample_decode(), for the commonest samples: @words is a whole aligned record, in this
 * machine's byte order and of at least @at->size bytes, which is not 0. It leaves
 * alone the fields that no fixed layout has.
 */
static inline __attribute__((always_inline)) void
lm_sample_decode_fixed(const struct lm_event_plan *plan, const struct lm_fixed_layout *at,
		       const uint64_t *words, struct lm_sample *sample)
{
	uint64_t weight = at->weight ? words[at->weight] : 0;
	uint64_t parts = plan->sample_type & PERF_SAMPLE_WEIGHT_STRUCT ? weight >> 32 : 0;

	sample->pid = lm_fixed_number(words, at->thread, 0);
	sample->tid = lm_fixed_number(words, at->thread, 1);
	sample->cpu = lm_fixed_number(words, at->cpu, 0);
	sample->ip = at->ip ? words[at->ip] : 0;
	sample->time = at->time ? words[at->time] : 0;
	sample->address = at->address ? words[at->address] : 0;
	sample->id = at->id ? words[at->id] : 0;
	sample->stream_id = at->stream_id ? words[at->stream_id] : 0;
	sample->period = at->period ? words[at->period] : plan->default_period;
	sample->weight = weight ^ parts << 32;
	sample->weight2 = (uint16_t)parts;
	sample->weight3 = (uint16_t)(parts >> 16);
	sample->data_source = at->data_source ? words[at->data_source] : 0;
	sample->physical_address = at->physical ? words[at->physical] : 0;
}

/* Sets every field of @sample but @event and @misc. Returns false if the bytes are too few. */
bool lm_sample_decode(const struct lm_event_plan *plan, const void *body, size_t size, bool swap,
		      struct lm_sample *sample);
void lm_sample_id_decode(const struct lm_event_plan *plan, struct lm_cursor *cursor,
			 struct lm_sample_id *id);
void lm_read_values_decode(uint64_t format, struct lm_cursor *cursor,
			   struct lm_read_values *values);

void lm_sample_encode(const struct lm_record_event *event, const struct lm_sample *sample,
		      struct lm_packer *packer);
void lm_sample_id_encode(const struct lm_record_event *event, const struct lm_sample_id *id,
			 struct lm_packer *packer);
void lm_read_values_encode(uint64_t format, const struct lm_read_values *values,
			   struct lm_packer *packer);

#endif
