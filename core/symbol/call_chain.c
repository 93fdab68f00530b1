/*
 * Call chains from a sample's registers and stack, by .eh_frame: the kernel follows frame pointers,
 * which most code does not keep. Compiled code needs only the stack pointer, the frame pointer and
 * the return address to find its caller; a chain ends at any rule that needs more.
 */
#include "symbol/call_chain.h"

#include "base/cursor.h"
#include "base/table.h"
#include "language.h"
#include "symbol/resolver.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Registers as samples number them. DWARF agrees on the first two. */
#if defined(__x86_64__)
enum {
	FRAME_POINTER = 6,
	STACK_POINTER = 7,
	PROGRAM_COUNTER = 8,
	LINK_REGISTER = 8
};
#define CODE_ADDRESS_MASK UINT64_MAX
#elif defined(__aarch64__)
enum {
	FRAME_POINTER = 29,
	STACK_POINTER = 31,
	PROGRAM_COUNTER = 32,
	LINK_REGISTER = 30
};
#define CODE_ADDRESS_MASK ((UINT64_C(1) << 48) - 1) /* less a pointer's authentication code */
#else
enum {
	FRAME_POINTER,
	STACK_POINTER,
	PROGRAM_COUNTER,
	LINK_REGISTER
};
#define CODE_ADDRESS_MASK 0
#endif

/* Where the caller's value of a register is. */
struct saved {
	enum {
		LOST,
		UNCHANGED,
		ON_STACK
	} where;
	int64_t offset; /* from the frame's canonical address, the caller's stack pointer */
};

struct rule {
	uint64_t address; /* in the binary */
	bool known;
	bool by_frame_pointer;
	int64_t frame_offset;
	struct saved frame_pointer;
	struct saved return_address;
};

struct lm_frame_rules {
	Dwarf_CFI *table; /* NULL when the binary has none */
	struct lm_table by_address;
};

uint64_t lm_unwind_registers(void)
{
	if (!CODE_ADDRESS_MASK)
		return 0;
	return UINT64_C(1) << FRAME_POINTER | UINT64_C(1) << STACK_POINTER |
	       UINT64_C(1) << PROGRAM_COUNTER | UINT64_C(1) << LINK_REGISTER;
}

void lm_frame_rules_free(struct lm_frame_rules *rules)
{
	if (!rules)
		return;
	dwarf_cfi_end(rules->table);
	lm_table_release(&rules->by_address);
	free(rules);
}

static struct saved read_saved(Dwarf_Frame *row, int number)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	if (dwarf_frame_register(row, number, room, &operations, &count))
		return (struct saved){ .where = LOST };
	if (!count)
		return (struct saved){ .where = operations ? LOST : UNCHANGED };
	if (count != 2 || operations[0].atom != DW_OP_call_frame_cfa ||
	    operations[1].atom != DW_OP_plus_uconst)
		return (struct saved){ .where = LOST };
	return (struct saved){ .where = ON_STACK, .offset = (int64_t)operations[1].number };
}

static void read_rule(Dwarf_CFI *table, struct rule *rule)
{
	AUTOFREE Dwarf_Frame *row = NULL;
	Dwarf_Op *base;
	size_t count;

	if (!table || dwarf_cfi_addrframe(table, rule->address, &row) ||
	    dwarf_frame_cfa(row, &base, &count) || count != 1 || base->atom != DW_OP_bregx ||
	    (base->number != STACK_POINTER && base->number != FRAME_POINTER))
		return;
	rule->known = true;
	rule->by_frame_pointer = base->number == FRAME_POINTER;
	rule->frame_offset = (int64_t)base->number2;
	rule->frame_pointer = read_saved(row, FRAME_POINTER);
	rule->return_address = read_saved(row, dwarf_frame_info(row, NULL, NULL, NULL));
}

static const struct rule *rule_at(struct lm_resolver *resolver, pid_t pid, uint64_t address)
{
	const struct lm_mapping *mapping =
		lm_resolver_find(resolver, PERF_RECORD_MISC_USER, pid, address);
	struct lm_frame_rules *rules;
	struct lm_place place;
	struct rule *rule;

	if (!lm_resolver_place(resolver, mapping, address, &place))
		return NULL;
	rules = place.binary->frame_rules;
	if (!rules) {
		rules = place.binary->frame_rules = malloc(sizeof(*rules));
		if (!rules)
			return NULL;
		rules->table = dwarf_getcfi_elf(place.binary->file.elf);
		rules->by_address = LM_TABLE(uint64_t, struct rule);
	}
	rule = lm_table_find(&rules->by_address, &place.address);
	if (!rule && (rule = lm_table_add(&rules->by_address, &place.address)))
		read_rule(rules->table, rule);
	return rule && rule->known ? rule : NULL;
}

/* The caller's value of a register, where the frame's canonical address is @canonical. */
static uint64_t recover(const struct lm_stack_copy *stack, struct saved saved, uint64_t canonical,
			uint64_t current)
{
	struct lm_cursor bytes = lm_cursor_over(stack->bytes.data, stack->bytes.size, false);

	if (saved.where != ON_STACK)
		return saved.where == UNCHANGED ? current : 0;
	lm_cursor_bytes(&bytes, canonical + (uint64_t)saved.offset - stack->stack_pointer);
	return lm_cursor_u64(&bytes);
}

size_t lm_unwind_stack(struct lm_resolver *resolver, pid_t pid, const struct lm_stack_copy *stack,
		       uint64_t *chain, size_t limit)
{
	struct lm_stack_copy frame = *stack;
	size_t depth = 0;

	while ((frame.ip &= CODE_ADDRESS_MASK) && depth < limit) {
		/* A return address may lie past the end of a function that ends with its call. */
		const struct rule *rule = rule_at(resolver, pid, frame.ip - frame.after_call);
		uint64_t canonical;

		chain[depth++] = frame.ip;
		if (!rule)
			break;
		canonical = (rule->by_frame_pointer ? frame.frame_pointer : frame.stack_pointer) +
			    (uint64_t)rule->frame_offset;
		frame = (struct lm_stack_copy){
			.ip = recover(stack, rule->return_address, canonical, frame.link),
			.stack_pointer = canonical,
			.frame_pointer =
				recover(stack, rule->frame_pointer, canonical, frame.frame_pointer),
			.after_call = true,
		};
	}
	return depth;
}

size_t lm_resolver_unwind(struct lm_resolver *resolver, const struct lm_sample *sample,
			  uint64_t *chain, size_t limit)
{
	const struct lm_registers *registers = &sample->user_registers;
	struct lm_stack_copy stack = {
		.bytes = { sample->user_stack.data,
			   MIN(sample->user_stack.size, sample->user_stack_used) },
	};

	if (!lm_unwind_registers() || registers->abi != PERF_SAMPLE_REGS_ABI_64 ||
	    !lm_registers_get(registers, PROGRAM_COUNTER, &stack.ip) ||
	    !lm_registers_get(registers, STACK_POINTER, &stack.stack_pointer) ||
	    !lm_registers_get(registers, FRAME_POINTER, &stack.frame_pointer) ||
	    !lm_registers_get(registers, LINK_REGISTER, &stack.link))
		return 0;
	return lm_unwind_stack(resolver, sample->pid, &stack, chain, limit);
}
