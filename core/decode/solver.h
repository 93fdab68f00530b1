/*
 * Works out the values along a path from the registers at one point of it. Each assignment makes a
 * new value, each instruction is an equation between values, and the equations are applied in both
 * directions until they give nothing more.
 */
#ifndef LM_DECODE_SOLVER_H
#define LM_DECODE_SOLVER_H

#include "decode/routine.h"

/* The load that a pointer came from, and what was added to it since. */
struct lm_provenance {
	int64_t place;
	int64_t displacement;
	uint16_t pointer; /* the value that was loaded */
	uint16_t holder; /* the value of @holder_register at the load; 0 for no provenance */
	uint8_t holder_register;
	bool indexed;
};

struct lm_value {
	uint64_t number;
	uint8_t known_bits; /* counted from the lowest */
	uint8_t bits; /* those above are zero */
	bool assigned; /* by an instruction of the path */
	struct lm_provenance provenance;
};

/* Indices of values. */
struct lm_bound_sum {
	uint16_t base;
	uint16_t index;
};

struct lm_bound_operand {
	struct lm_bound_sum address;
	uint16_t value; /* of the register that is loaded or stored; 0 for none */
	uint16_t slot; /* the contents of the frame slot; 0 for other memory */
	struct lm_provenance provenance; /* of the address */
};

struct lm_step {
	struct lm_bound_operand operands[LM_OPERAND_LIMIT];
	struct lm_bound_sum inputs;
	uint16_t result;
	uint16_t repeat_count;
};

#define LM_STEP_VALUE_LIMIT (4 * LM_OPERAND_LIMIT + 4)

struct lm_solution {
	const struct lm_routine *routine;
	const struct lm_path *path;
	uint16_t thread_pointer;
	size_t value_count;
	struct lm_step steps[2 * LM_PATH_REACH];
	struct lm_value values[1 + 2 * LM_REGISTER_LIMIT + 2 * LM_PATH_REACH * LM_STEP_VALUE_LIMIT];
};

/* @state is that before the instruction at @path->now, and @start is the routine's address. */
void lm_solve(const struct lm_routine *routine, const struct lm_path *path, uint64_t start,
	      const struct lm_thread_state *state, struct lm_solution *solution);

/* The address of an operand of a step, if it is certain. */
bool lm_solution_address(const struct lm_solution *solution, size_t step, size_t operand,
			 uint64_t *address);

/* Whether @operand is addressed from the stack pointer, or from a frame pointer that is one. */
bool lm_operand_is_in_frame(const struct lm_routine *routine, const struct lm_operand *operand);

static inline bool lm_ranges_overlap(uint64_t first, uint64_t first_size, uint64_t second,
				     uint64_t second_size)
{
	return first - second < second_size || second - first < first_size;
}

/* The rest is for the solver's own files. */

/* Adds an unknown value of @bits, and returns its index. */
uint16_t lm_value_new(struct lm_solution *solution, unsigned int bits, bool assigned);
/* Records the low @bits of a value. Returns whether that is news. */
bool lm_value_learn(struct lm_value *value, uint64_t number, unsigned int bits);
/* Applies the equations until they give nothing more. */
void lm_solution_propagate(struct lm_solution *solution);

/* Starts afresh: gives each use of a register its value, of which only @state's are known. */
void lm_solution_bind_registers(struct lm_solution *solution, uint64_t start,
				const struct lm_thread_state *state);
/* Gives a value to each frame slot whose address is known by now. False when there is none. */
bool lm_solution_bind_slots(struct lm_solution *solution, const struct lm_thread_state *state);
/* Whether a pointer has turned out to lead to one of the slots that were relied on. */
bool lm_solution_slots_are_aliased(const struct lm_solution *solution);

#endif
