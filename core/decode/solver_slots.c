/* Frame slots as values: unoptimised code keeps its pointers there, and reloads them often. */
#include "decode/solver.h"

#include "language.h"

bool lm_operand_is_in_frame(const struct lm_routine *routine, const struct lm_operand *operand)
{
	return operand->address.base == routine->architecture->stack_pointer ||
	       (operand->address.base == routine->architecture->frame_pointer &&
		routine->has_frame_pointer);
}

/* The frame slot that a step plainly loads or stores. */
static bool slot_of(const struct lm_solution *solution, size_t step, uint64_t *address)
{
	const struct lm_operand *operand = &solution->path->instructions[step]->operands[0];

	return solution->steps[step].operands[0].value && operand->width &&
	       lm_operand_is_in_frame(solution->routine, operand) &&
	       lm_solution_address(solution, step, 0, address);
}

/* A store through a pointer that is not known is taken to miss the frame. */
static bool may_write(const struct lm_solution *solution, size_t step, uint64_t slot,
		      unsigned int width, bool through_pointers_only)
{
	const struct lm_instruction *instruction = solution->path->instructions[step];

	for (size_t i = 0; i < instruction->operand_count; i++) {
		const struct lm_operand *operand = &instruction->operands[i];
		bool in_frame = lm_operand_is_in_frame(solution->routine, operand);
		uint64_t address;

		if (!(operand->flags & LM_ACCESS_WRITE) || (in_frame && through_pointers_only))
			continue;
		if (instruction->repeats || !operand->width)
			return true;
		if (lm_solution_address(solution, step, i, &address)
			    ? lm_ranges_overlap(address, operand->width, slot, width)
			    : in_frame)
			return true;
	}
	return false;
}

/* The value that an earlier step left or saw in the slot that @step loads; 0 for none. */
static uint16_t earlier_slot(const struct lm_solution *solution, size_t step, uint64_t slot,
			     unsigned int width)
{
	const struct lm_path *path = solution->path;
	uint64_t address;

	while (step-- > (path->assumed ? path->now : 0)) {
		if (slot_of(solution, step, &address) && address == slot &&
		    path->instructions[step]->operands[0].width == width)
			return solution->steps[step].operands[0].slot;
		if (may_write(solution, step, slot, width, false))
			break;
	}
	return 0;
}

/* Takes what a slot held after @step from the stack sample, unless it was written in between. */
static void read_sampled_slot(struct lm_solution *solution, size_t step, uint64_t slot,
			      unsigned int width, const struct lm_thread_state *state)
{
	size_t now = solution->path->now;
	uint64_t number;

	if (!lm_routine_read_stack(solution->routine, state, slot, width, &number))
		return;
	for (size_t i = MIN(step + 1, now); i < MAX(step + 1, now); i++)
		if (may_write(solution, i, slot, width, false))
			return;
	lm_value_learn(&solution->values[solution->steps[step].operands[0].slot], number, 64);
}

bool lm_solution_bind_slots(struct lm_solution *solution, const struct lm_thread_state *state)
{
	const struct lm_path *path = solution->path;
	bool any = false;

	for (size_t i = path->assumed ? path->now : 0; i < path->count; i++) {
		const struct lm_operand *operand = &path->instructions[i]->operands[0];
		uint16_t *slot = &solution->steps[i].operands[0].slot;
		uint64_t address;

		if (!slot_of(solution, i, &address))
			continue;
		if (operand->flags & LM_ACCESS_READ)
			*slot = earlier_slot(solution, i, address, operand->width);
		if (!*slot)
			*slot = lm_value_new(solution, operand->width * 8, true);
		read_sampled_slot(solution, i, address, operand->width, state);
		any = true;
	}
	return any;
}

bool lm_solution_slots_are_aliased(const struct lm_solution *solution)
{
	const struct lm_path *path = solution->path;
	uint64_t address;

	for (size_t i = 0; i < path->count; i++) {
		if (!solution->steps[i].operands[0].slot || !slot_of(solution, i, &address))
			continue;
		for (size_t j = 0; j < path->count; j++)
			if (may_write(solution, j, address,
				      path->instructions[i]->operands[0].width, true))
				return true;
	}
	return false;
}
