/* What only a walk over every unit finds: variables by address, and definitions by name. */
#include "symbol/debug_info.h"

#include "language.h"
#include "symbol/census.h"
#include "symbol/entry_names.h"

struct candidate {
	Dwarf_Die entry;
	uint64_t size;
	uint64_t line;
	struct candidate *next;
};

struct definitions {
	uint64_t name_hash;
	struct candidate *first;
	/* Every unit repeats the types that it uses, so one of each size and line is kept. */
	unsigned int count;
};

#define CANDIDATE_LIMIT 8
/* A search looks past this many variables in all: some have no size, like the kernel's lock keys.
 */
#define EMPTY_LIMIT 4096

/* Without a @size it is the whole variable, whose type is read only if a search comes near. */
static void add_piece(struct lm_debug_info *info, Dwarf_Die *entry, uint64_t address,
		      uint64_t offset, uint64_t size)
{
	struct lm_variable *variable;

	/* The linker leaves address 0 in what it drops. */
	if (address <= 1 || address + size < address)
		return;
	variable = lm_spans_add(&info->variables, address, address + size);
	if (variable) {
		variable->entry = *entry;
		variable->offset = offset;
		variable->sized = size;
	}
}

static uint64_t operand_address(Dwarf_Attribute *location, Dwarf_Op *operation)
{
	Dwarf_Attribute indexed;
	Dwarf_Addr address;

	if (operation->atom == DW_OP_addr)
		return operation->number;
	if (dwarf_getlocation_attr(location, operation, &indexed) ||
	    dwarf_formaddr(&indexed, &address))
		return 0;
	return address;
}

/* The type's size or, where that is incomplete in this unit, the symbol's. */
static uint64_t variable_size(struct lm_debug_info *info, Dwarf_Die *entry, uint64_t address)
{
	const struct lm_symbol_entry *symbol;
	uint64_t size = 0;
	Dwarf_Die type;

	if (lm_entry_type(entry, &type) && lm_type_peel(&type)) {
		size = lm_type_size(&type);
		/* An empty struct may have the address of the next variable's symbol. */
		if (size || (lm_entry_is_record(&type) && !dwarf_haschildren(&type) &&
			     dwarf_hasattr(&type, DW_AT_byte_size)))
			return size;
	}
	symbol = lm_spans_find(lm_binary_symbols(info->binary), address);
	return symbol && symbol->span.start == address ? symbol->span.end - address : size;
}

/* clang may split a static struct into pieces, or merge neighbours under one address. */
static void add_pieces(struct lm_debug_info *info, Dwarf_Die *entry)
{
	uint64_t address = 0, offset = 0;
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;

	if (!lm_entry_location(entry, DW_AT_location, &location) ||
	    dwarf_getlocation(&location, &operations, &count))
		return;
	for (Dwarf_Op *operation = operations; operation < operations + count; operation++) {
		switch (operation->atom) {
		case DW_OP_addr:
		case DW_OP_addrx:
		case DW_OP_GNU_addr_index:
			address = operand_address(&location, operation);
			break;
		case DW_OP_plus_uconst:
			address += address ? operation->number : 0;
			break;
		case DW_OP_piece:
			if (operation->number)
				add_piece(info, entry, address, offset, operation->number);
			offset += operation->number;
			address = 0;
			break;
		default:
			address = 0;
		}
	}
	add_piece(info, entry, address, 0, 0);
}

static void add_variable(struct lm_debug_info *info, Dwarf_Die *entry, uint64_t address)
{
	if (address)
		add_piece(info, entry, address, 0, 0);
	else
		add_pieces(info, entry);
}

static void add_definition(struct lm_debug_info *info, Dwarf_Die *entry,
			   const struct lm_record_mark *mark)
{
	struct definitions *known = lm_table_add(&info->definitions, &mark->name_hash);
	struct candidate *candidate;

	if (!known || known->count == CANDIDATE_LIMIT)
		return;
	for (candidate = known->first; candidate; candidate = candidate->next) {
		if (candidate->size == mark->size && candidate->line == mark->line)
			return;
	}
	candidate = lm_pool_allocate(info->pool, sizeof(*candidate));
	if (!candidate)
		return;
	*candidate = (struct candidate){ *entry, mark->size, mark->line, known->first };
	known->first = candidate;
	known->count++;
}

static void read_globals(struct lm_debug_info *info)
{
	if (info->globals_read)
		return;
	info->globals_read = true;
	info->variables = LM_SPANS(struct lm_variable);
	info->definitions = LM_TABLE(uint64_t, struct definitions);
	lm_census_take(info->census, &(struct lm_census_visitor){ add_variable, add_definition });
	lm_spans_sort(&info->variables);
}

static const struct lm_variable *sized_variable(struct lm_debug_info *info, size_t index)
{
	struct lm_variable *variable = lm_spans_at(&info->variables, index);
	struct lm_span *span = &variable->span;

	if (!variable->sized)
		span->end = MAX(span->start + variable_size(info, &variable->entry, span->start),
				span->start);
	variable->sized = true;
	return variable;
}

/* The one that starts last, and of those the shortest. */
const struct lm_variable *lm_debug_info_variable(struct lm_debug_info *info, uint64_t address)
{
	const struct lm_variable *best = NULL;
	size_t index, passed = 0;

	read_globals(info);
	index = lm_spans_count_up_to(&info->variables, address);
	for (size_t seen = 0; index-- && passed < LM_SPANS_NESTING_LIMIT && seen < EMPTY_LIMIT;
	     seen++) {
		const struct lm_variable *next = lm_spans_at(&info->variables, index);

		if (best && next->span.start != best->span.start)
			break;
		next = sized_variable(info, index);
		passed += next->span.start < next->span.end;
		if (address < next->span.end && (!best || next->span.end < best->span.end))
			best = next;
	}
	return best;
}

/* C lets two files define different structs of one name, and then neither is taken. */
void lm_debug_info_complete(struct lm_debug_info *info, Dwarf_Die *type)
{
	const struct definitions *known;
	struct candidate *found = NULL;
	const char *name;
	uint64_t hash;

	if (!lm_entry_is_record(type) || !dwarf_hasattr(type, DW_AT_declaration))
		return;
	read_globals(info);
	hash = lm_census_hash(dwarf_diename(type) ?: "");
	known = lm_table_find(&info->definitions, &hash);
	name = known ? lm_entry_qualified_name(info, type) : NULL;
	for (struct candidate *next = name ? known->first : NULL; next; next = next->next) {
		if (lm_entry_qualified_name(info, &next->entry) != name)
			continue;
		if (found)
			return;
		found = next;
	}
	if (found)
		*type = found->entry;
}
