#include "decode/result.h"

#include "decode/solver.h"
#include "language.h"

#include <endian.h>

/* A variable takes its value soon, and a wrapper soon returns. */
#define STEP_LIMIT 96
#define FORK_LIMIT 8

#define X86_PRESERVED 0xf0c8 /* RBX, RBP, RSP and R12 to R15 */
#define ARM64_PRESERVED 0xbff80000 /* X19 to X29, and SP */

DEFINE_AUTO(lm_routine);

/* One way on from the call. */
struct way {
	size_t index;
	uint32_t holders; /* a bit for each register that has the pointer */
	uint8_t slot_register; /* of the frame slot that has it too, or LM_NO_REGISTER */
	int64_t slot_offset;
};

struct search {
	const struct lm_routine *routine;
	const uint8_t *bytes;
	uint64_t start;
	struct lm_sum first_store; /* of the pointer */
	bool has_stored;
	struct lm_result_trail *trail;
	struct way forks[FORK_LIMIT];
	size_t fork_count;
};

static bool holds(const struct way *way, unsigned int number)
{
	return number < LM_REGISTER_COUNT && way->holders >> number & 1;
}

static void add_place(struct search *search, struct lm_result_place place)
{
	if (search->trail->count < LM_RESULT_PLACE_LIMIT)
		search->trail->places[search->trail->count++] = place;
}

static void follow_store(struct search *search, struct way *way,
			 const struct lm_instruction *instruction)
{
	const struct lm_operand *operand = &instruction->operands[0];
	const struct lm_sum *address = &operand->address;
	bool global = address->base == LM_REGISTER_START;

	if (!search->has_stored)
		search->first_store = *address;
	search->has_stored = true;
	if (lm_operand_is_in_frame(search->routine, operand)) {
		way->slot_register = address->base;
		way->slot_offset = address->constant;
	} else {
		search->trail->kept = true;
	}
	if (address->index != LM_REGISTER_ZERO || operand->thread_local ||
	    (!global && address->base >= LM_REGISTER_COUNT) || holds(way, address->base))
		return;
	add_place(search,
		  (struct lm_result_place){
			  .ip = search->start + instruction->offset,
			  .offset = address->constant + (global ? (int64_t)search->start : 0),
			  .base_register = global ? LM_NO_REGISTER : address->base,
			  .stored = true,
		  });
}

/* Only x86's MOV r/m64, imm32 is looked for: REX.W, C7, and the constant at the end. */
static void note_next_word(struct search *search, const struct lm_instruction *instruction)
{
	const struct lm_sum *address = &instruction->operands[0].address;
	const uint8_t *bytes = search->bytes + instruction->offset;
	int32_t constant;

	if (search->routine->architecture != &lm_architecture_x86_64 || !search->has_stored ||
	    search->trail->has_next_word || address->base != search->first_store.base ||
	    address->index != LM_REGISTER_ZERO ||
	    address->constant != search->first_store.constant + 8 || instruction->length < 7 ||
	    (bytes[0] & 0xf8) != 0x48 || bytes[1] != 0xc7)
		return;
	memcpy(&constant, bytes + instruction->length - sizeof(constant), sizeof(constant));
	search->trail->has_next_word = true;
	search->trail->next_word = (int32_t)le32toh(constant);
}

static bool is_copy(const struct lm_effect *effect)
{
	const struct lm_sum *sum = &effect->sum;

	return effect->operation == LM_OPERATION_SUM && effect->bits == 64 && !sum->constant &&
	       (sum->index == LM_REGISTER_ZERO ||
		(sum->base == LM_REGISTER_ZERO && sum->scale == 1 && sum->index_bits == 64));
}

/* The register that gets a copy of the pointer, or LM_NO_REGISTER. */
static unsigned int follow_copies(struct search *search, struct way *way,
				  const struct lm_instruction *instruction)
{
	const struct lm_operand *operand = &instruction->operands[0];
	const struct lm_effect *effect = &instruction->effect;
	const struct lm_sum *sum = &effect->sum;

	if (instruction->operand_count && !operand->silent) {
		bool whole = operand->width == sizeof(uint64_t);
		bool in_slot = operand->address.base == way->slot_register &&
			       operand->address.constant == way->slot_offset &&
			       operand->address.index == LM_REGISTER_ZERO;

		if (!(operand->flags & LM_ACCESS_WRITE))
			return whole && in_slot ? operand->value : LM_NO_REGISTER;
		if (in_slot)
			way->slot_register = LM_NO_REGISTER;
		if (whole && holds(way, operand->value))
			follow_store(search, way, instruction);
		else if (whole)
			note_next_word(search, instruction);
	}
	if (!effect->operation || (!holds(way, sum->base) && !holds(way, sum->index)))
		return LM_NO_REGISTER;
	if (is_copy(effect))
		return effect->target;
	search->trail->kept = true;
	return LM_NO_REGISTER;
}

/* Takes one instruction. False at the end of the way. */
static bool step(struct search *search, struct way *way)
{
	const struct lm_routine *routine = search->routine;
	const struct lm_instruction *instruction = &routine->instructions[way->index];
	size_t target = lm_routine_branch_target(routine, way->index);
	unsigned int copy;

	for (uint32_t left = way->holders; left; left &= left - 1)
		add_place(search,
			  (struct lm_result_place){ .ip = search->start + instruction->offset,
						    .base_register = __builtin_ctz(left) });
	search->trail->returned |= instruction->flow == LM_FLOW_STOP && holds(way, 0);
	copy = follow_copies(search, way, instruction);
	if (instruction->flow == LM_FLOW_CALL)
		way->holders &= routine->architecture == &lm_architecture_x86_64 ? X86_PRESERVED
										 : ARM64_PRESERVED;
	else
		way->holders &= ~instruction->clobbers;
	if (copy < LM_REGISTER_COUNT)
		way->holders |= UINT32_C(1) << copy;
	if (instruction->flow == LM_FLOW_JUMP) {
		way->index = target;
		return target != LM_NOWHERE;
	}
	if (target != LM_NOWHERE && target > way->index && search->fork_count < FORK_LIMIT) {
		search->forks[search->fork_count] = *way;
		search->forks[search->fork_count++].index = target;
	}
	return lm_routine_falls_into(routine, ++way->index) && (way->holders || search->has_stored);
}

int lm_follow_result(const struct lm_machine_code *code, uint64_t return_address,
		     struct lm_result_trail *trail)
{
	AUTO(lm_routine) *routine = NULL;
	struct search search = { .bytes = code->bytes, .start = code->address, .trail = trail };
	struct way way = { .holders = 1, .slot_register = LM_NO_REGISTER };
	int result = lm_routine_new(code, &routine, NULL);

	*trail = (struct lm_result_trail){ 0 };
	if (result)
		return result == -ENOMEM ? result : 0;
	search.routine = routine;
	way.index = lm_routine_index_at(routine, return_address - code->address);
	for (int steps = 0; way.index != LM_NOWHERE && steps < STEP_LIMIT; steps++) {
		if (step(&search, &way))
			continue;
		if (!search.fork_count)
			break;
		way = search.forks[--search.fork_count];
	}
	return 0;
}
