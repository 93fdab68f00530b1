#include "decode/routine.h"

#include "base/array.h"
#include "base/error.h"
#include "language.h"

#include <string.h>

/* No compiler makes a function of this size; a symbol that claims it covers something else. */
#define ROUTINE_SIZE_LIMIT (1 << 20)

DEFINE_AUTO(lm_routine);

enum lm_instruction_set lm_instruction_set_named(const char *machine)
{
#if defined(__x86_64__)
	machine = machine ?: "x86_64";
#elif defined(__aarch64__)
	machine = machine ?: "aarch64";
#else
	machine = machine ?: "";
#endif
	if (!strcmp(machine, "x86_64"))
		return LM_INSTRUCTIONS_X86_64;
	if (!strcmp(machine, "aarch64") || !strcmp(machine, "arm64"))
		return LM_INSTRUCTIONS_ARM64;
	return LM_INSTRUCTIONS_UNKNOWN;
}

const struct lm_architecture *lm_architecture_of(enum lm_instruction_set instruction_set)
{
	if (instruction_set == LM_INSTRUCTIONS_X86_64)
		return &lm_architecture_x86_64;
	return instruction_set == LM_INSTRUCTIONS_ARM64 ? &lm_architecture_arm64 : NULL;
}

static int sweep(struct lm_routine *routine, const uint8_t *bytes, size_t size)
{
	const struct lm_architecture *architecture = routine->architecture;
	size_t capacity = 0;

	for (size_t offset = 0; offset < size;) {
		struct lm_instruction instruction = { .offset = offset };

		if (!architecture->decode(bytes + offset, size - offset, &instruction)) {
			/* Where lengths vary, there is no telling where the next one starts. */
			if (architecture->alignment == 1)
				break;
			offset += architecture->alignment;
			continue;
		}
		if (lm_array_reserve(&routine->instructions, &capacity, routine->count + 1,
				     sizeof(instruction)))
			return -ENOMEM;
		routine->instructions[routine->count++] = instruction;
		offset += instruction.length;
	}
	return 0;
}

size_t lm_find_sweep_start(const struct lm_machine_code *code, uint64_t ip)
{
	const struct lm_architecture *architecture = lm_architecture_of(code->instruction_set);
	uint64_t goal = ip - code->address;
	size_t start = 0, offset = 0;

	if (!architecture || goal >= code->size)
		return LM_NOWHERE;
	while (architecture->alignment == 1 && offset != goal) {
		struct lm_instruction instruction = { .offset = offset };

		if (architecture->decode((const uint8_t *)code->bytes + offset, code->size - offset,
					 &instruction) &&
		    offset + instruction.length <= goal)
			offset += instruction.length;
		else
			start = ++offset;
	}
	return start;
}

static bool sets_frame_pointer(const struct lm_architecture *architecture,
			       const struct lm_effect *effect)
{
	return effect->operation == LM_OPERATION_SUM &&
	       effect->target == architecture->frame_pointer &&
	       (effect->sum.base == architecture->stack_pointer ||
		effect->sum.index == architecture->stack_pointer);
}

static void link_branches(struct lm_routine *routine)
{
	for (size_t i = 0; i < routine->count; i++) {
		const struct lm_instruction *instruction = &routine->instructions[i];
		size_t target = lm_routine_branch_target(routine, i);

		if (target != LM_NOWHERE) {
			routine->links[i].next_source = routine->links[target].first_source;
			routine->links[target].first_source = i + 1;
		}
		routine->has_computed_jump |= instruction->flow == LM_FLOW_COMPUTED_JUMP;
		/* In the prologue: later on, optimised code may point the register at any local. */
		if (i < 4 && sets_frame_pointer(routine->architecture, &instruction->effect))
			routine->has_frame_pointer = true;
	}
	/* Padding after a jump would otherwise count as a way into the label that it aligns. */
	for (size_t i = 1; i < routine->count; i++)
		if (routine->instructions[i].padding && !lm_routine_falls_into(routine, i) &&
		    !routine->links[i].first_source)
			routine->instructions[i].flow = LM_FLOW_STOP;
}

int lm_routine_new(const struct lm_machine_code *code, struct lm_routine **result,
		   struct lm_error *err)
{
	AUTO(lm_routine) *routine = calloc(1, sizeof(*routine));

	if (!routine)
		return LM_FAIL_MEMORY(err);
	routine->architecture = lm_architecture_of(code->instruction_set);
	if (!routine->architecture)
		return LM_FAIL(err, -ENOTSUP, "only x86-64 and arm64 code can be decoded");
	if (sweep(routine, code->bytes, MIN(code->size, ROUTINE_SIZE_LIMIT)))
		return LM_FAIL_MEMORY(err);
	routine->links = calloc(routine->count + 1, sizeof(*routine->links));
	if (!routine->links)
		return LM_FAIL_MEMORY(err);
	link_branches(routine);
	if (lm_routine_measure_stack(routine))
		return LM_FAIL_MEMORY(err);
	*result = TAKE(routine);
	return 0;
}

void lm_routine_free(struct lm_routine *routine)
{
	if (!routine)
		return;
	free(routine->instructions);
	free(routine->links);
	free(routine);
}

/* A walk away from the IP. The sampled flags tell which way branches go until one is changed. */
struct walk {
	const struct lm_routine *routine;
	uint64_t flags;
	bool flags_hold;
};

static bool may_go(const struct walk *walk, size_t index, bool taken)
{
	const struct lm_instruction *instruction = &walk->routine->instructions[index];

	if (instruction->flow != LM_FLOW_BRANCH || !walk->flags_hold ||
	    instruction->condition == LM_CONDITION_UNKNOWN)
		return true;
	return walk->routine->architecture->condition_holds(instruction->condition, walk->flags) ==
	       taken;
}

/* The only way into @index; and in @loop_end, the only conditional branch from below. */
static size_t predecessor(const struct walk *walk, size_t index, size_t *loop_end)
{
	const struct lm_links *links = walk->routine->links;
	size_t ways = !index, loops = 0, found = LM_NOWHERE;

	if (lm_routine_falls_into(walk->routine, index) && may_go(walk, index - 1, false)) {
		found = index - 1;
		ways++;
	}
	for (uint32_t link = links[index].first_source; link; link = links[link - 1].next_source) {
		if (!may_go(walk, link - 1, true))
			continue;
		found = link - 1;
		ways++;
		if (found >= index && walk->routine->instructions[found].flow == LM_FLOW_BRANCH &&
		    !loops++)
			*loop_end = found;
	}
	if (loops != 1)
		*loop_end = LM_NOWHERE;
	return ways == 1 ? found : LM_NOWHERE;
}

/* Whether the branches to @index only enter a loop that has it in the middle. */
static bool is_loop_entry(const struct lm_routine *routine, size_t index)
{
	size_t limit = MIN(routine->count, index + LM_PATH_REACH), end = index, head;
	bool straight = true;

	while (end < limit && lm_routine_branch_target(routine, end) >= index)
		end++;
	if (end == limit)
		return false;
	head = lm_routine_branch_target(routine, end);
	for (size_t i = head; straight && i < end; i++)
		straight = lm_routine_branch_target(routine, i) == LM_NOWHERE;
	while (lm_routine_falls_into(routine, end + 1))
		end++;
	/* Code that the loop falls into or branches out to may be part of a loop around it. */
	for (uint32_t link = routine->links[index].first_source; link;
	     link = routine->links[link - 1].next_source)
		if (link - 1 >= head && (link - 1 <= end || !straight))
			return false;
	return true;
}

static size_t successor(const struct walk *walk, size_t index)
{
	const struct lm_instruction *instruction = &walk->routine->instructions[index];
	bool jumps = instruction->flow == LM_FLOW_JUMP, falls = instruction->flow == LM_FLOW_NEXT;

	if (instruction->flow == LM_FLOW_BRANCH) {
		jumps = !may_go(walk, index, false);
		falls = !may_go(walk, index, true);
	}
	if (jumps)
		return lm_routine_index_at(walk->routine, instruction->target);
	return falls && lm_routine_falls_into(walk->routine, index + 1) ? index + 1 : LM_NOWHERE;
}

static void walk_back(struct walk walk, size_t index, bool after_previous, struct lm_path *path)
{
	const struct lm_instruction *found[LM_PATH_REACH];
	/* Cases of a switch start unseen. The nearest two are a compare and branch at the most. */
	size_t reach = walk.routine->has_computed_jump ? 2 : LM_PATH_REACH, count = 0;

	while (count < reach) {
		size_t loop_end = LM_NOWHERE, previous = predecessor(&walk, index, &loop_end);

		if (!count && after_previous) {
			previous =
				lm_routine_falls_into(walk.routine, index) ? index - 1 : LM_NOWHERE;
		} else if (!count && previous == LM_NOWHERE) {
			previous =
				loop_end == LM_NOWHERE && lm_routine_falls_into(walk.routine, index)
					? index - 1
					: loop_end;
			path->assumed = true;
			path->looped = previous == index - 1 && is_loop_entry(walk.routine, index);
		}
		if (previous == LM_NOWHERE ||
		    walk.routine->instructions[previous].flow == LM_FLOW_CALL)
			break;
		index = previous;
		found[count] = &walk.routine->instructions[index];
		walk.flags_hold &= !found[count]->changes_flags;
		if (walk.routine->has_computed_jump && found[count]->flow != LM_FLOW_BRANCH)
			reach = count + 1;
		count++;
	}
	while (count)
		path->instructions[path->count++] = found[--count];
}

bool lm_routine_path(const struct lm_routine *routine, uint64_t offset,
		     const struct lm_thread_state *state, bool after_previous, struct lm_path *path)
{
	struct walk walk = { routine, state->flags, state->has_flags };
	size_t first = lm_routine_index_at(routine, offset), index = first;

	if (first == LM_NOWHERE)
		return false;
	path->count = 0;
	path->assumed = path->looped = false;
	walk_back(walk, first, after_previous, path);
	path->now = path->count;
	do {
		path->instructions[path->count++] = &routine->instructions[index];
		walk.flags_hold &= !routine->instructions[index].changes_flags;
		index = successor(&walk, index);
	} while (index != LM_NOWHERE && index != first && path->count - path->now < LM_PATH_REACH);
	return true;
}
