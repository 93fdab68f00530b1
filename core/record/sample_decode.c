/* Decodes samples. This is the reader's hot path: it copies no array and allocates nothing. */
#include "old_headers.h"
#include "record/byte_order.h"
#include "record/sample.h"

/* Inlining lets the compiler keep the cursor in registers and drop the byte-order tests. */
#define INLINE static inline __attribute__((always_inline))

/* Few recordings have any of these, so one test steps over them all. */
#define RARE_BEFORE_WEIGHT \
	(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)
#define RARE_AFTER_ADDRESS                                                              \
	(PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE | \
	 PERF_SAMPLE_AUX)

INLINE uint64_t word_if(struct lm_cursor *cursor, uint64_t present)
{
	return present ? lm_cursor_u64(cursor) : 0;
}

INLINE int32_t number_if(struct lm_cursor *cursor, uint64_t present)
{
	return present ? (int32_t)lm_cursor_u32(cursor) : -1;
}

INLINE int32_t cpu_if(struct lm_cursor *cursor, uint64_t present)
{
	int32_t cpu = number_if(cursor, present);

	number_if(cursor, present); /* reserved */
	return cpu;
}

INLINE struct lm_bytes take_bytes(struct lm_cursor *cursor, uint64_t size)
{
	struct lm_bytes bytes = { lm_cursor_bytes(cursor, size), size };

	lm_cursor_align(cursor);
	return bytes;
}

INLINE void take_read_values(uint64_t format, struct lm_cursor *cursor,
			     struct lm_read_values *values)
{
	uint64_t first = lm_cursor_u64(cursor);

	*values = (struct lm_read_values){ .format = format, .count = 1 };
	values->time_enabled = word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	values->time_running = word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	if (format & PERF_FORMAT_GROUP) {
		values->count = first;
		values->group = lm_cursor_words(cursor, first, lm_read_member_words(format));
		return;
	}
	values->single.value = first;
	values->single.id = word_if(cursor, format & PERF_FORMAT_ID);
	values->single.lost = word_if(cursor, format & PERF_FORMAT_LOST);
}

void lm_read_values_decode(uint64_t format, struct lm_cursor *cursor, struct lm_read_values *values)
{
	take_read_values(format, cursor, values);
}

INLINE void take_branches(uint64_t branch_type, struct lm_cursor *cursor, struct lm_sample *sample)
{
	sample->branch_count = lm_cursor_u64(cursor);
	sample->branch_hardware_index = word_if(cursor, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	sample->branches = lm_cursor_words(cursor, sample->branch_count, 3);
	if (cursor->swap && sample->branches)
		lm_swap_branch_flags((void *)sample->branches, sample->branch_count);
	if (branch_type & LM_SAMPLE_BRANCH_COUNTERS)
		sample->branch_counters = lm_cursor_words(cursor, sample->branch_count, 1);
}

INLINE void take_registers(uint64_t mask, struct lm_cursor *cursor, struct lm_registers *registers)
{
	registers->abi = lm_cursor_u64(cursor);
	if (registers->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	registers->mask = mask;
	registers->values = lm_cursor_words(cursor, __builtin_popcountll(mask), 1);
}

INLINE void take_user_stack(struct lm_cursor *cursor, struct lm_sample *sample)
{
	sample->user_stack = take_bytes(cursor, lm_cursor_u64(cursor));
	sample->user_stack_used = word_if(cursor, sample->user_stack.size);
	if (sample->user_stack_used > sample->user_stack.size)
		lm_cursor_fail(cursor);
}

/* Field by field: one memset() of this size becomes a string instruction that is slow to start. */
INLINE void clear_optional_fields(struct lm_sample *sample)
{
	sample->raw = (struct lm_bytes){ 0 };
	sample->cgroup = sample->data_page_size = sample->code_page_size = 0;
	sample->read = (struct lm_read_values){ 0 };
	sample->callchain_count = sample->branch_count = sample->branch_hardware_index = 0;
	sample->callchain = sample->branch_counters = NULL;
	sample->branches = NULL;
	sample->user_registers = sample->interrupt_registers = (struct lm_registers){ 0 };
	sample->user_stack = sample->aux = (struct lm_bytes){ 0 };
	sample->user_stack_used = 0;
}

INLINE void take_leading_fields(const struct lm_event_plan *plan, struct lm_cursor *cursor,
				struct lm_sample *sample)
{
	const uint64_t type = plan->sample_type;

	sample->id = word_if(cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(cursor, type & PERF_SAMPLE_IP);
	sample->pid = number_if(cursor, type & PERF_SAMPLE_TID);
	sample->tid = number_if(cursor, type & PERF_SAMPLE_TID);
	sample->time = word_if(cursor, type & PERF_SAMPLE_TIME);
	sample->address = word_if(cursor, type & PERF_SAMPLE_ADDR);
	if (type & PERF_SAMPLE_ID)
		sample->id = lm_cursor_u64(cursor);
	sample->stream_id = word_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	sample->cpu = cpu_if(cursor, type & PERF_SAMPLE_CPU);
	sample->period = type & PERF_SAMPLE_PERIOD ? lm_cursor_u64(cursor) : plan->default_period;
}

INLINE void take_arrays(const struct lm_event_plan *plan, struct lm_cursor *cursor,
			struct lm_sample *sample)
{
	const struct perf_event_attr *attr = plan->event.attr;
	const uint64_t type = plan->sample_type;

	if (type & PERF_SAMPLE_READ)
		take_read_values(attr->read_format, cursor, &sample->read);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		sample->callchain_count = lm_cursor_u64(cursor);
		sample->callchain = lm_cursor_words(cursor, sample->callchain_count, 1);
	}
	if (type & PERF_SAMPLE_RAW)
		sample->raw = take_bytes(cursor, lm_cursor_u32(cursor));
	if (!(type & RARE_BEFORE_WEIGHT))
		return;
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(attr->branch_sample_type, cursor, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		take_registers(attr->sample_regs_user, cursor, &sample->user_registers);
	if (type & PERF_SAMPLE_STACK_USER)
		take_user_stack(cursor, sample);
}

INLINE void take_trailing_fields(const struct lm_event_plan *plan, struct lm_cursor *cursor,
				 struct lm_sample *sample)
{
	const uint64_t type = plan->sample_type;
	uint64_t weight = word_if(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	uint64_t parts = type & PERF_SAMPLE_WEIGHT_STRUCT ? weight >> 32 : 0;

	sample->weight = weight ^ parts << 32;
	sample->weight2 = (uint16_t)parts;
	sample->weight3 = (uint16_t)(parts >> 16);
	sample->data_source = word_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = word_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(plan->event.attr->sample_regs_intr, cursor,
			       &sample->interrupt_registers);
	sample->physical_address = word_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	if (!(type & RARE_AFTER_ADDRESS))
		return;
	sample->cgroup = word_if(cursor, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = word_if(cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		sample->aux = take_bytes(cursor, lm_cursor_u64(cursor));
}

INLINE bool take_sample(const struct lm_event_plan *plan, struct lm_cursor cursor,
			struct lm_sample *sample)
{
	clear_optional_fields(sample);
	take_leading_fields(plan, &cursor, sample);
	take_arrays(plan, &cursor, sample);
	take_trailing_fields(plan, &cursor, sample);
	return !cursor.failed;
}

bool lm_sample_decode(const struct lm_event_plan *plan, const void *body, size_t size, bool swap,
		      struct lm_sample *sample)
{
	if (swap)
		return take_sample(plan, lm_cursor_over(body, size, true), sample);
	return take_sample(plan, lm_cursor_over(body, size, false), sample);
}

struct lm_fixed_layout lm_fixed_layout_of(uint64_t type)
{
	struct lm_fixed_layout layout = { 0 };
	const struct {
		uint64_t bits;
		uint8_t *place;
	} fields[] = {
		{ PERF_SAMPLE_IDENTIFIER, &layout.id },
		{ PERF_SAMPLE_IP, &layout.ip },
		{ PERF_SAMPLE_TID, &layout.thread },
		{ PERF_SAMPLE_TIME, &layout.time },
		{ PERF_SAMPLE_ADDR, &layout.address },
		{ PERF_SAMPLE_ID, &layout.id },
		{ PERF_SAMPLE_STREAM_ID, &layout.stream_id },
		{ PERF_SAMPLE_CPU, &layout.cpu },
		{ PERF_SAMPLE_PERIOD, &layout.period },
		{ PERF_SAMPLE_WEIGHT_TYPE, &layout.weight },
		{ PERF_SAMPLE_DATA_SRC, &layout.data_source },
		{ PERF_SAMPLE_PHYS_ADDR, &layout.physical },
	};
	uint8_t words = 1;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (type & fields[i].bits)
			*fields[i].place = words++;
		type &= ~fields[i].bits;
	}
	layout.size = type ? 0 : words * sizeof(uint64_t);
	return layout;
}

void lm_sample_id_decode(const struct lm_event_plan *plan, struct lm_cursor *cursor,
			 struct lm_sample_id *id)
{
	const uint64_t type = plan->sample_type;

	id->pid = number_if(cursor, type & PERF_SAMPLE_TID);
	id->tid = number_if(cursor, type & PERF_SAMPLE_TID);
	id->time = word_if(cursor, type & PERF_SAMPLE_TIME);
	id->id = word_if(cursor, type & PERF_SAMPLE_ID);
	id->stream_id = word_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	id->cpu = cpu_if(cursor, type & PERF_SAMPLE_CPU);
	if (type & PERF_SAMPLE_IDENTIFIER)
		id->id = lm_cursor_u64(cursor);
}

struct lm_read_value lm_read_value_at(const struct lm_read_values *values, size_t index)
{
	struct lm_read_value member = { 0 };
	const uint64_t *words;

	if (!values->group)
		return values->single;
	words = values->group + index * lm_read_member_words(values->format);
	member.value = *words++;
	if (values->format & PERF_FORMAT_ID)
		member.id = *words++;
	if (values->format & PERF_FORMAT_LOST)
		member.lost = *words;
	return member;
}

bool lm_registers_get(const struct lm_registers *registers, unsigned int number, uint64_t *value)
{
	if (!registers->values || number >= 64 || !(registers->mask >> number & 1))
		return false;
	*value = registers->values[__builtin_popcountll(registers->mask & ((1ULL << number) - 1))];
	return true;
}
