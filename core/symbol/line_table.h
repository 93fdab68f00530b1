/*
 * The rows of .debug_line. libdw keeps and sorts all of a unit's, and before elfutils 0.192 does so
 * even to name one of its files. So it is shown only the headers, and the rows are read here.
 */
#ifndef LM_SYMBOL_LINE_TABLE_H
#define LM_SYMBOL_LINE_TABLE_H

#include "base/cursor.h"
#include "symbol/elf_file.h"
#include "symbol/spans.h"

/* Starts cleared. */
struct lm_line_section {
	struct lm_cursor whole;
	void *headers; /* what libdw has in its place */
};

/* Call it before libdw opens @file, and release @section after libdw has ended. */
void lm_line_section_take(struct lm_line_section *section, struct lm_elf_file *file);
void lm_line_section_release(struct lm_line_section *section);

/* One unit's. Starts cleared. */
struct lm_line_table {
	struct lm_spans stretches;
	const uint8_t *operand_counts; /* of the standard opcodes, from 1 */
	uint32_t range_reciprocal; /* in 65,536ths: exact for dividing a byte by @line_range */
	uint8_t opcode_base;
	uint8_t instruction_length;
	uint8_t line_range;
	int8_t line_base;
};

struct lm_line_row {
	uint64_t address;
	uint64_t file; /* as dwarf_filesrc() takes it */
	uint32_t line;
};

/* Reads the table at @offset, as far as it is whole. */
void lm_line_table_read(struct lm_line_table *table, const struct lm_line_section *section,
			uint64_t offset);
void lm_line_table_release(struct lm_line_table *table);

/* The last row that covers @address. False when there is none. */
bool lm_line_table_find(const struct lm_line_table *table, uint64_t address,
			struct lm_line_row *row);

#endif
