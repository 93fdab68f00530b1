/* Encodes samples as the kernel lays them out. */
#include "old_headers.h"
#include "record/sample.h"

static void word_if(struct lm_packer *packer, uint64_t present, uint64_t value)
{
	if (present)
		lm_pack_u64(packer, value);
}

static void pair_if(struct lm_packer *packer, uint64_t present, int32_t first, int32_t second)
{
	if (present) {
		lm_pack_u32(packer, first);
		lm_pack_u32(packer, second);
	}
}

/* A size field of @field_size bytes and the data, which together end on a word boundary. */
static void pack_sized_bytes(struct lm_packer *packer, size_t field_size, struct lm_bytes bytes)
{
	uint64_t padding = -(field_size + bytes.size) % 8;

	if (field_size == sizeof(uint32_t))
		lm_pack_u32(packer, bytes.size + padding);
	else
		lm_pack_u64(packer, bytes.size + padding);
	lm_pack_array(packer, bytes.data, bytes.size, 1);
	lm_pack_bytes(packer, NULL, padding);
}

void lm_read_values_encode(uint64_t format, const struct lm_read_values *values,
			   struct lm_packer *packer)
{
	lm_pack_u64(packer, format & PERF_FORMAT_GROUP ? values->count : values->single.value);
	word_if(packer, format & PERF_FORMAT_TOTAL_TIME_ENABLED, values->time_enabled);
	word_if(packer, format & PERF_FORMAT_TOTAL_TIME_RUNNING, values->time_running);
	if (format & PERF_FORMAT_GROUP) {
		lm_pack_array(packer, values->group, values->count,
			      lm_read_member_words(format) * sizeof(uint64_t));
		return;
	}
	word_if(packer, format & PERF_FORMAT_ID, values->single.id);
	word_if(packer, format & PERF_FORMAT_LOST, values->single.lost);
}

static void pack_branches(struct lm_packer *packer, uint64_t branch_type,
			  const struct lm_sample *sample)
{
	lm_pack_u64(packer, sample->branch_count);
	word_if(packer, branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, sample->branch_hardware_index);
	lm_pack_array(packer, sample->branches, sample->branch_count, sizeof(*sample->branches));
	if (branch_type & LM_SAMPLE_BRANCH_COUNTERS)
		lm_pack_array(packer, sample->branch_counters, sample->branch_count,
			      sizeof(uint64_t));
}

static void pack_registers(struct lm_packer *packer, uint64_t mask,
			   const struct lm_registers *registers)
{
	lm_pack_u64(packer, registers->abi);
	if (registers->abi != PERF_SAMPLE_REGS_ABI_NONE)
		lm_pack_array(packer, registers->values, __builtin_popcountll(mask),
			      sizeof(uint64_t));
}

static void pack_arrays(struct lm_packer *packer, const struct perf_event_attr *attr,
			const struct lm_sample *sample)
{
	const uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_READ)
		lm_read_values_encode(attr->read_format, &sample->read, packer);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		lm_pack_u64(packer, sample->callchain_count);
		lm_pack_array(packer, sample->callchain, sample->callchain_count, sizeof(uint64_t));
	}
	if (type & PERF_SAMPLE_RAW)
		pack_sized_bytes(packer, sizeof(uint32_t), sample->raw);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		pack_branches(packer, attr->branch_sample_type, sample);
	if (type & PERF_SAMPLE_REGS_USER)
		pack_registers(packer, attr->sample_regs_user, &sample->user_registers);
	if (type & PERF_SAMPLE_STACK_USER) {
		pack_sized_bytes(packer, sizeof(uint64_t), sample->user_stack);
		word_if(packer, sample->user_stack.size, sample->user_stack_used);
	}
}

static uint64_t weight_word(uint64_t type, const struct lm_sample *sample)
{
	if (!(type & PERF_SAMPLE_WEIGHT_STRUCT))
		return sample->weight;
	return MIN(sample->weight, UINT32_MAX) | (uint64_t)sample->weight2 << 32 |
	       (uint64_t)sample->weight3 << 48;
}

void lm_sample_encode(const struct lm_record_event *event, const struct lm_sample *sample,
		      struct lm_packer *packer)
{
	const uint64_t type = event->attr->sample_type;
	const uint64_t id = lm_event_id_or_first(event, sample->id);

	word_if(packer, type & PERF_SAMPLE_IDENTIFIER, id);
	word_if(packer, type & PERF_SAMPLE_IP, sample->ip);
	pair_if(packer, type & PERF_SAMPLE_TID, sample->pid, sample->tid);
	word_if(packer, type & PERF_SAMPLE_TIME, sample->time);
	word_if(packer, type & PERF_SAMPLE_ADDR, sample->address);
	word_if(packer, type & PERF_SAMPLE_ID, id);
	word_if(packer, type & PERF_SAMPLE_STREAM_ID, sample->stream_id);
	pair_if(packer, type & PERF_SAMPLE_CPU, sample->cpu, 0);
	word_if(packer, type & PERF_SAMPLE_PERIOD, sample->period);
	pack_arrays(packer, event->attr, sample);
	word_if(packer, type & PERF_SAMPLE_WEIGHT_TYPE, weight_word(type, sample));
	word_if(packer, type & PERF_SAMPLE_DATA_SRC, sample->data_source);
	word_if(packer, type & PERF_SAMPLE_TRANSACTION, sample->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		pack_registers(packer, event->attr->sample_regs_intr, &sample->interrupt_registers);
	word_if(packer, type & PERF_SAMPLE_PHYS_ADDR, sample->physical_address);
	word_if(packer, type & PERF_SAMPLE_CGROUP, sample->cgroup);
	word_if(packer, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	word_if(packer, type & PERF_SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
	if (type & PERF_SAMPLE_AUX)
		pack_sized_bytes(packer, sizeof(uint64_t), sample->aux);
}

void lm_sample_id_encode(const struct lm_record_event *event, const struct lm_sample_id *id,
			 struct lm_packer *packer)
{
	const uint64_t type = event->attr->sample_type;

	pair_if(packer, type & PERF_SAMPLE_TID, id->pid, id->tid);
	word_if(packer, type & PERF_SAMPLE_TIME, id->time);
	word_if(packer, type & PERF_SAMPLE_ID, lm_event_id_or_first(event, id->id));
	word_if(packer, type & PERF_SAMPLE_STREAM_ID, id->stream_id);
	pair_if(packer, type & PERF_SAMPLE_CPU, id->cpu, 0);
	word_if(packer, type & PERF_SAMPLE_IDENTIFIER, lm_event_id_or_first(event, id->id));
}
