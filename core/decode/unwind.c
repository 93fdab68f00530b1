/* Steps from a function to its caller, by what its own instructions do to the stack pointer. */
#include "decode/routine.h"

#include "language.h"

#define ARM64_LINK_REGISTER 30

/* The depth after @instruction, or LM_DEPTH_UNKNOWN. A call leaves the stack as it found it. */
static int32_t depth_after(const struct lm_architecture *architecture,
			   const struct lm_instruction *instruction, int32_t depth)
{
	const struct lm_effect *effect = &instruction->effect;
	unsigned int pointer = architecture->stack_pointer;
	int64_t after;

	if (!(instruction->clobbers >> pointer & 1) || instruction->flow == LM_FLOW_CALL)
		return depth;
	if (effect->operation != LM_OPERATION_SUM || effect->target != pointer ||
	    effect->sum.base != pointer || effect->sum.index != LM_REGISTER_ZERO)
		return LM_DEPTH_UNKNOWN;
	after = depth - effect->sum.constant;
	return after >= 0 && after <= INT32_MAX ? (int32_t)after : LM_DEPTH_UNKNOWN;
}

int lm_routine_measure_stack(struct lm_routine *routine)
{
	AUTOFREE uint32_t *pending = calloc(routine->count + 1, sizeof(*pending));
	size_t count = routine->count > 0;

	if (!pending)
		return -ENOMEM;
	for (size_t i = 1; i < routine->count; i++)
		routine->links[i].depth = LM_DEPTH_UNKNOWN;
	while (count) {
		size_t index = pending[--count];
		const struct lm_instruction *instruction = &routine->instructions[index];
		int32_t depth = depth_after(routine->architecture, instruction,
					    routine->links[index].depth);
		size_t ways[] = { lm_routine_falls_into(routine, index + 1) ? index + 1
									    : LM_NOWHERE,
				  lm_routine_branch_target(routine, index) };

		routine->makes_calls |= instruction->flow == LM_FLOW_CALL;
		for (size_t i = 0; depth != LM_DEPTH_UNKNOWN && i < ARRAY_SIZE(ways); i++) {
			if (ways[i] == LM_NOWHERE ||
			    routine->links[ways[i]].depth != LM_DEPTH_UNKNOWN)
				continue;
			routine->links[ways[i]].depth = depth;
			pending[count++] = ways[i];
		}
	}
	return 0;
}

bool lm_routine_read_stack(const struct lm_routine *routine, const struct lm_thread_state *state,
			   uint64_t address, unsigned int width, uint64_t *number)
{
	uint64_t offset = address - state->registers[routine->architecture->stack_pointer];
	const uint8_t *bytes = state->stack;

	if (state->stack_size < width || offset > state->stack_size - width)
		return false;
	*number = 0;
	for (unsigned int i = 0; i < width; i++)
		*number |= (uint64_t)bytes[offset + i] << 8 * i;
	return true;
}

/* Reads the word at @address from the stack sample, and drops all of the sample up to its end. */
static bool pop_at(const struct lm_routine *routine, struct lm_thread_state *state,
		   uint64_t address, uint64_t *word)
{
	uint64_t *pointer = &state->registers[routine->architecture->stack_pointer];
	uint64_t dropped = address + sizeof(*word) - *pointer;

	if (!lm_routine_read_stack(routine, state, address, sizeof(*word), word))
		return false;
	state->stack = (const uint8_t *)state->stack + dropped;
	state->stack_size -= dropped;
	*pointer += dropped;
	return true;
}

bool lm_routine_unwind(const struct lm_routine *routine, uint64_t start,
		       struct lm_thread_state *state)
{
	const struct lm_architecture *architecture = routine->architecture;
	uint64_t *frame = &state->registers[architecture->frame_pointer], record = *frame;
	size_t index = lm_routine_index_at(routine, state->ip - start);

	if (index == LM_NOWHERE)
		return false;
	if (architecture == &lm_architecture_x86_64)
		return routine->links[index].depth != LM_DEPTH_UNKNOWN &&
		       pop_at(routine, state,
			      state->registers[architecture->stack_pointer] +
				      routine->links[index].depth,
			      &state->ip);
	/* On arm64, a function that makes calls keeps its link register in a frame record. */
	if (routine->makes_calls)
		return routine->has_frame_pointer && pop_at(routine, state, record, frame) &&
		       pop_at(routine, state, record + 8, &state->ip);
	state->ip = state->registers[ARM64_LINK_REGISTER];
	return true;
}

bool lm_routine_follows_call(const struct lm_routine *routine, uint64_t start, uint64_t ip)
{
	size_t index = lm_routine_index_at(routine, ip - start);

	return lm_routine_falls_into(routine, index) &&
	       routine->instructions[index - 1].flow == LM_FLOW_CALL;
}
