/* The equations between values, and the order in which they are applied. */
#include "decode/solver.h"

#include "language.h"

static uint64_t low_bits(uint64_t number, unsigned int bits)
{
	return bits < 64 ? number & ((1ULL << bits) - 1) : number;
}

static uint64_t extend(uint64_t number, unsigned int bits, bool is_signed)
{
	uint64_t sign = is_signed ? 1ULL << (bits - 1) : 0;

	return (low_bits(number, bits) ^ sign) - sign;
}

bool lm_value_learn(struct lm_value *value, uint64_t number, unsigned int bits)
{
	if (bits <= value->known_bits)
		return false;
	value->number = low_bits(number, MIN(bits, value->bits));
	value->known_bits = bits >= value->bits ? 64 : bits;
	return true;
}

uint16_t lm_value_new(struct lm_solution *solution, unsigned int bits, bool assigned)
{
	solution->values[solution->value_count] =
		(struct lm_value){ .bits = bits, .assigned = assigned };
	return solution->value_count++;
}

/* The scaled index of @sum, if enough of it is known for a result of @bits. */
static bool index_term(const struct lm_value *index, const struct lm_sum *sum, unsigned int bits,
		       uint64_t *term)
{
	*term = extend(index->number, sum->index_bits, sum->index_signed) * (uint64_t)sum->scale;
	return index->known_bits >= MIN(bits, sum->index_bits);
}

static bool evaluate(const struct lm_solution *solution, const struct lm_sum *sum,
		     struct lm_bound_sum bound, unsigned int bits, uint64_t *result)
{
	const struct lm_value *base = &solution->values[bound.base];

	if (!index_term(&solution->values[bound.index], sum, bits, result) ||
	    base->known_bits < bits)
		return false;
	*result += base->number + (uint64_t)sum->constant;
	return true;
}

static bool apply_forwards(struct lm_solution *solution, const struct lm_effect *effect,
			   const struct lm_step *step)
{
	const struct lm_value *base = &solution->values[step->inputs.base];
	int64_t constant = effect->sum.constant;
	uint64_t number;

	if (!evaluate(solution, &effect->sum, step->inputs, effect->bits, &number))
		return false;
	if (effect->operation == LM_OPERATION_PAGE)
		number &= ~4095ULL;
	else if (effect->operation == LM_OPERATION_AND)
		number = base->number & (uint64_t)constant;
	else if (effect->operation == LM_OPERATION_SHIFT_RIGHT)
		number = low_bits(base->number, effect->bits) >> constant;
	else if (effect->operation == LM_OPERATION_SHIFT_RIGHT_SIGNED)
		number = (int64_t)extend(base->number, effect->bits, true) >> constant;
	return lm_value_learn(&solution->values[step->result], number, 64);
}

static bool apply_backwards(struct lm_solution *solution, const struct lm_effect *effect,
			    const struct lm_step *step)
{
	struct lm_value *base = &solution->values[step->inputs.base];
	struct lm_value *index = &solution->values[step->inputs.index];
	const struct lm_value *result = &solution->values[step->result];
	unsigned int bits = MIN(result->known_bits, effect->bits);
	uint64_t rest = result->number - (uint64_t)effect->sum.constant, term;

	if (effect->operation != LM_OPERATION_SUM || !bits ||
	    effect->sum.base == LM_REGISTER_UNKNOWABLE)
		return false;
	if (index_term(index, &effect->sum, bits, &term))
		return lm_value_learn(base, rest - term, bits);
	if (base->known_bits < bits || (effect->sum.scale != 1 && effect->sum.scale != -1))
		return false;
	return lm_value_learn(index, (rest - base->number) * (uint64_t)effect->sum.scale,
			      MIN(bits, effect->sum.index_bits));
}

/* A slot and the register that is moved to or from it agree in the slot's bits. */
static bool apply_move(struct lm_solution *solution, const struct lm_operand *operand,
		       const struct lm_bound_operand *bound)
{
	struct lm_value *slot = &solution->values[bound->slot];
	struct lm_value *value = &solution->values[bound->value];
	unsigned int bits = operand->width * 8;

	if (slot->known_bits < bits)
		return lm_value_learn(slot, value->number, MIN(value->known_bits, bits));
	if (operand->flags & LM_ACCESS_WRITE)
		return lm_value_learn(value, slot->number, bits);
	return lm_value_learn(value, extend(slot->number, bits, operand->value_signed), 64);
}

static bool apply(struct lm_solution *solution, size_t index)
{
	const struct lm_instruction *instruction = solution->path->instructions[index];
	const struct lm_step *step = &solution->steps[index];
	bool news = false;

	if (instruction->effect.operation) {
		news = apply_forwards(solution, &instruction->effect, step);
		news |= apply_backwards(solution, &instruction->effect, step);
	}
	if (step->operands[0].slot)
		news |= apply_move(solution, &instruction->operands[0], &step->operands[0]);
	return news;
}

void lm_solution_propagate(struct lm_solution *solution)
{
	const struct lm_path *path = solution->path;
	size_t first = path->assumed ? path->now : 0;
	bool news;

	do {
		news = false;
		for (size_t i = path->now; i > first; i--)
			news |= apply(solution, i - 1);
		for (size_t i = first; i < path->count; i++)
			news |= apply(solution, i);
	} while (news);
}

bool lm_solution_address(const struct lm_solution *solution, size_t step, size_t index,
			 uint64_t *address)
{
	const struct lm_operand *operand = &solution->path->instructions[step]->operands[index];
	const struct lm_value *thread = &solution->values[solution->thread_pointer];

	if (!evaluate(solution, &operand->address, solution->steps[step].operands[index].address,
		      64, address))
		return false;
	if (operand->thread_local)
		*address += thread->number;
	return !operand->thread_local || thread->known_bits == 64;
}
