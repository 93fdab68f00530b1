#include "custom/call_site.h"

#include "base/array.h"
#include "language.h"

#include <linesman/symbol.h>

#include <string.h>

/* Enough to get out of the C library's waiting functions and a few calls further. */
#define STACK_BYTES 1024

void lm_call_site_request(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = 1;
	attr->sample_regs_user = lm_unwind_registers();
	if (!attr->sample_regs_user)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_stack_user = STACK_BYTES;
}

static const void *keep_bytes(uint8_t **at, const void *bytes, size_t size)
{
	uint8_t *start = *at;

	if (size)
		*at = mempcpy(start, bytes, size);
	return start;
}

int lm_call_site_keep(struct lm_call_site *site, const struct lm_sample *sample)
{
	const struct lm_registers *registers = &sample->user_registers;
	size_t chain_size = sample->callchain_count * sizeof(uint64_t);
	size_t register_size =
		registers->abi ? (size_t)__builtin_popcountll(registers->mask) * sizeof(uint64_t)
			       : 0;
	size_t stack_size = MIN(sample->user_stack.size, sample->user_stack_used);
	struct lm_sample kept = { .ip = sample->ip,
				  .callchain_count = sample->callchain_count,
				  .user_registers = *registers,
				  .user_stack.size = stack_size,
				  .user_stack_used = stack_size };
	uint8_t *at;

	if (lm_array_reserve(&site->words, &site->capacity,
			     (chain_size + register_size + stack_size) / sizeof(uint64_t) + 1,
			     sizeof(uint64_t)))
		return -ENOMEM;
	at = (uint8_t *)site->words;
	kept.callchain = keep_bytes(&at, sample->callchain, chain_size);
	kept.user_registers.values = keep_bytes(&at, registers->values, register_size);
	kept.user_stack.data = keep_bytes(&at, sample->user_stack.data, stack_size);
	site->sample = kept;
	return 0;
}
