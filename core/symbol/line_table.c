#include "symbol/line_table.h"

#include "language.h"

#include <dwarf.h>
#include <endian.h>

/* A table keeps the state of its program at every so many rows, and a search goes on from there. */
#define STRETCH_ROWS 128

/* Inlining lets the compiler keep the machine in registers. */
#define INLINE static inline __attribute__((always_inline))

#define WIDE_LENGTH UINT32_MAX /* 64-bit DWARF: the length follows */

struct parts {
	size_t offset_size;
	uint16_t version;
	const uint8_t *counted; /* where the table's length starts to count */
	struct lm_cursor header; /* what follows its own length */
	struct lm_cursor program;
};

struct machine {
	struct lm_cursor program;
	struct lm_line_row row;
	bool ended; /* @row only marks the end of its sequence */
};

struct stretch {
	struct lm_span span;
	struct machine machine; /* at its first row */
};

/* Steps over one table. */
static bool take_parts(struct lm_cursor *section, struct parts *parts)
{
	uint64_t length = lm_cursor_u32(section);
	bool wide = length == WIDE_LENGTH;
	struct lm_cursor table = lm_cursor_split(section, wide ? lm_cursor_u64(section) : length);

	parts->offset_size = wide ? sizeof(uint64_t) : sizeof(uint32_t);
	parts->counted = table.at;
	parts->version = lm_cursor_u16(&table);
	if (parts->version >= 5)
		lm_cursor_u16(&table); /* the sizes of an address and of a segment */
	parts->header =
		lm_cursor_split(&table, wide ? lm_cursor_u64(&table) : lm_cursor_u32(&table));
	parts->program = table;
	return !table.failed && lm_cursor_left(&parts->header);
}

/* Copies a table's header to the same place in @headers, as a table without rows. */
static void copy_header(const struct lm_line_section *section, const uint8_t *start,
			const struct parts *parts)
{
	bool big_endian = section->whole.swap == (BYTE_ORDER == LITTLE_ENDIAN);
	uint8_t *copy = (uint8_t *)section->headers + (start - section->whole.at);
	uint8_t *length = copy + (parts->counted - start) - parts->offset_size;
	uint64_t value = parts->header.end - parts->counted;

	memcpy(copy, start, parts->header.end - start);
	for (size_t i = 0; i < parts->offset_size; i++, value >>= 8)
		length[big_endian ? parts->offset_size - 1 - i : i] = (uint8_t)value;
}

void lm_line_section_take(struct lm_line_section *section, struct lm_elf_file *file)
{
	Elf_Data *data = lm_elf_file_contents(file, ".debug_line")
				 ?: lm_elf_file_contents(file, ".zdebug_line");
	struct lm_cursor rest;

	if (!data || !(section->headers = calloc(1, data->d_size)))
		return;
	section->whole = rest =
		lm_cursor_over(data->d_buf, data->d_size, lm_elf_is_foreign(file->elf));
	while (lm_cursor_left(&rest)) {
		const uint8_t *start = rest.at;
		struct parts parts;

		if (take_parts(&rest, &parts))
			copy_header(section, start, &parts);
	}
	data->d_buf = section->headers;
}

void lm_line_section_release(struct lm_line_section *section)
{
	free(section->headers);
}

INLINE void advance(const struct lm_line_table *table, struct machine *machine,
		    uint64_t instructions)
{
	machine->row.address += instructions * table->instruction_length;
}

INLINE void run_extended(struct machine *machine)
{
	struct lm_cursor operands =
		lm_cursor_split(&machine->program, lm_cursor_leb128(&machine->program));
	uint8_t opcode = lm_cursor_u8(&operands);

	machine->ended = opcode == DW_LNE_end_sequence;
	if (opcode == DW_LNE_set_address)
		machine->row.address = lm_cursor_left(&operands) == sizeof(uint32_t)
					       ? lm_cursor_u32(&operands)
					       : lm_cursor_u64(&operands);
}

/* Returns whether that gave a row. */
INLINE bool run_standard(const struct lm_line_table *table, struct machine *machine, uint8_t opcode)
{
	struct lm_cursor *program = &machine->program;

	switch (opcode) {
	case 0:
		run_extended(machine);
		return machine->ended;
	case DW_LNS_copy:
		return true;
	case DW_LNS_advance_pc:
		advance(table, machine, lm_cursor_leb128(program));
		break;
	case DW_LNS_advance_line:
		machine->row.line += (uint32_t)lm_cursor_signed_leb128(program);
		break;
	case DW_LNS_set_file:
		machine->row.file = lm_cursor_leb128(program);
		break;
	case DW_LNS_const_add_pc:
		advance(table, machine, (UINT8_MAX - table->opcode_base) / table->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->row.address += lm_cursor_u16(program);
		break;
	case DW_LNS_negate_stmt:
		break;
	default:
		for (uint8_t left = table->operand_counts[opcode - 1]; left; left--)
			lm_cursor_leb128(program);
	}
	return false;
}

INLINE bool next_row(const struct lm_line_table *table, struct machine *machine)
{
	if (machine->ended)
		machine->row = (struct lm_line_row){ .file = 1, .line = 1 };
	machine->ended = false;
	while (lm_cursor_left(&machine->program)) {
		uint8_t opcode = lm_cursor_u8(&machine->program);
		uint8_t special = opcode - table->opcode_base;

		/* gcc sets the column before most rows. */
		if (opcode == DW_LNS_set_column && opcode < table->opcode_base) {
			lm_cursor_leb128(&machine->program);
			continue;
		}
		if (opcode >= table->opcode_base) {
			unsigned int instructions = special * table->range_reciprocal >> 16;

			advance(table, machine, instructions);
			machine->row.line +=
				table->line_base + special - instructions * table->line_range;
			return true;
		}
		if (run_standard(table, machine, opcode))
			return true;
	}
	return false;
}

static bool read_header(struct lm_line_table *table, struct parts *parts)
{
	struct lm_cursor *header = &parts->header;

	table->instruction_length = lm_cursor_u8(header);
	if (parts->version >= 4)
		lm_cursor_u8(header); /* the operations in an instruction, which only Itanium had */
	lm_cursor_u8(header); /* whether rows begin statements */
	table->line_base = (int8_t)lm_cursor_u8(header);
	table->line_range = lm_cursor_u8(header);
	table->range_reciprocal = (1 << 16) / (table->line_range ?: 1) + 1;
	table->opcode_base = lm_cursor_u8(header);
	table->operand_counts = lm_cursor_bytes(header, (uint64_t)table->opcode_base - 1);
	return !header->failed && table->line_range;
}

static void add_stretch(struct lm_line_table *table, const struct machine *first, uint64_t end)
{
	struct stretch *stretch = first->row.address < end
					  ? lm_spans_add(&table->stretches, first->row.address, end)
					  : NULL;

	if (stretch)
		stretch->machine = *first;
}

void lm_line_table_read(struct lm_line_table *table, const struct lm_line_section *section,
			uint64_t offset)
{
	struct lm_cursor rest = section->whole;
	struct machine machine = { .ended = true }, first = machine;
	bool dropped = false;
	struct parts parts;
	size_t rows = 0;

	table->stretches = LM_SPANS(struct stretch);
	if (!section->headers || !lm_cursor_bytes(&rest, offset) || !take_parts(&rest, &parts) ||
	    !read_header(table, &parts))
		return;
	for (machine.program = parts.program; next_row(table, &machine);) {
		if (!first.ended && !machine.ended && ++rows < STRETCH_ROWS)
			continue;
		/* The linker leaves address 0 in what it drops, which may then overlap the rest. */
		if (first.ended)
			dropped = machine.row.address <= 1;
		else if (!dropped)
			add_stretch(table, &first, machine.row.address);
		first = machine;
		rows = 0;
	}
	lm_spans_sort(&table->stretches);
}

void lm_line_table_release(struct lm_line_table *table)
{
	lm_spans_release(&table->stretches);
}

bool lm_line_table_find(const struct lm_line_table *table, uint64_t address,
			struct lm_line_row *row)
{
	const struct stretch *stretch = lm_spans_find(&table->stretches, address);
	struct machine machine;

	if (!stretch)
		return false;
	machine = stretch->machine;
	do
		*row = machine.row;
	while (next_row(table, &machine) && !machine.ended && machine.row.address <= address);
	return true;
}
