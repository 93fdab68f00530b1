/* A decoded function, and the runs of instructions through it that a thread must have taken. */
#ifndef LM_DECODE_ROUTINE_H
#define LM_DECODE_ROUTINE_H

#include "decode/instruction.h"

#define LM_NOWHERE SIZE_MAX
#define LM_DEPTH_UNKNOWN (-1)

/* The branches to an instruction form a list, by index plus one. */
struct lm_links {
	uint32_t first_source;
	uint32_t next_source; /* to the same target as this one */
	int32_t depth; /* how far the stack has grown since the entry, before this one runs */
};

struct lm_routine {
	const struct lm_architecture *architecture;
	struct lm_instruction *instructions;
	struct lm_links *links;
	size_t count;
	bool has_frame_pointer;
	bool makes_calls;
	bool has_computed_jump; /* which may land on any instruction */
};

#define LM_PATH_REACH 32 /* instructions on either side */

struct lm_path {
	const struct lm_instruction *instructions[2 * LM_PATH_REACH];
	size_t count;
	size_t now; /* the index of the one at the IP, which has not run */
	/* There are several ways to the IP, and those before @now are only the likeliest. */
	bool assumed;
	bool looped; /* the others only enter the loop that this one goes round */
};

/* NULL for an unknown instruction set. */
const struct lm_architecture *lm_architecture_of(enum lm_instruction_set instruction_set);

/* These two return an instruction's index, or LM_NOWHERE. */
static inline size_t lm_routine_index_at(const struct lm_routine *routine, uint64_t offset)
{
	size_t low = 0, high = routine->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (routine->instructions[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < routine->count && routine->instructions[low].offset == offset ? low
										   : LM_NOWHERE;
}

static inline size_t lm_routine_branch_target(const struct lm_routine *routine, size_t index)
{
	const struct lm_instruction *instruction = &routine->instructions[index];

	if (instruction->flow != LM_FLOW_BRANCH && instruction->flow != LM_FLOW_JUMP)
		return LM_NOWHERE;
	return lm_routine_index_at(routine, instruction->target);
}

/* Whether the instruction before @index can go on to it. False for an index out of range. */
static inline bool lm_routine_falls_into(const struct lm_routine *routine, size_t index)
{
	const struct lm_instruction *previous;

	if (!index || index >= routine->count)
		return false;
	previous = &routine->instructions[index - 1];
	return previous->offset + previous->length == routine->instructions[index].offset &&
	       (previous->flow == LM_FLOW_NEXT || previous->flow == LM_FLOW_BRANCH ||
		previous->flow == LM_FLOW_CALL);
}

/*
 * For code that may start anywhere: the first offset from which decoding meets an instruction at
 * @ip, or LM_NOWHERE. Decoding from a wrong byte falls into step within a few instructions.
 */
size_t lm_find_sweep_start(const struct lm_machine_code *code, uint64_t ip);

/* Fills in the depths. Returns 0 or -ENOMEM. */
int lm_routine_measure_stack(struct lm_routine *routine);
/* Reads @width bytes, at most 8, at @address. False when @state's stack sample lacks them. */
bool lm_routine_read_stack(const struct lm_routine *routine, const struct lm_thread_state *state,
			   uint64_t address, unsigned int width, uint64_t *number);

/*
 * The path through the instruction at @offset; false when none starts there. With @after_previous,
 * the one before it in memory is known to have just run.
 */
bool lm_routine_path(const struct lm_routine *routine, uint64_t offset,
		     const struct lm_thread_state *state, bool after_previous,
		     struct lm_path *path);

#endif
