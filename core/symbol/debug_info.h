/* A binary's DWARF, with the indexes that libdw lacks. Each is built when it is first needed. */
#ifndef LM_SYMBOL_DEBUG_INFO_H
#define LM_SYMBOL_DEBUG_INFO_H

#include "symbol/binary.h"
#include "symbol/line_table.h"
#include "symbol/walk.h"

#include <linesman/symbol.h>

struct lm_unit {
	Dwarf_Die skeleton; /* has the ranges and the line table */
	void **function_places; /* of the entries of those that have code */
	size_t place_count;
	size_t place_capacity;
	struct lm_spans functions;
	struct lm_line_table lines;
	bool functions_read;
	bool lines_read;
};

/* The entry that has the unit's children: the skeleton, unless they are in a .dwo file. */
Dwarf_Die lm_unit_root(const struct lm_unit *unit);

struct lm_debug_info {
	struct lm_binary *binary;
	struct lm_pool *pool;
	Dwarf *dwarf;
	struct lm_line_section line_section;
	struct lm_elf_file shared_file; /* what dwz moved out of it */
	Dwarf *shared_dwarf;
	Dwarf_CFI *frames; /* .eh_frame */
	struct lm_shapes *shapes;
	struct lm_census *census;
	struct lm_unit *units;
	size_t unit_count;
	struct lm_spans unit_ranges;
	struct lm_table sources; /* answers by address */
	struct lm_table fields; /* answers by address and width */
	struct lm_table names; /* the qualified ones, by entry */
	struct lm_table children; /* of the scopes that names were sought in */
	struct lm_table structs; /* those that were described */
	struct lm_spans variables;
	struct lm_table definitions;
	bool ranges_read;
	bool globals_read;
};

void lm_debug_info_free(struct lm_debug_info *info);

/* The function around an address, then the blocks and inlined calls in it, outermost first. */
struct lm_scopes {
	struct lm_unit *unit;
	size_t count; /* may be 0 */
	Dwarf_Die entries[LM_DWARF_DEPTH_LIMIT];
};

/* False when no unit covers @address. */
bool lm_debug_info_scopes(struct lm_debug_info *info, uint64_t address, struct lm_scopes *scopes);

/* A variable with static storage, or one piece of it. */
struct lm_variable {
	struct lm_span span;
	Dwarf_Die entry;
	uint64_t offset; /* of the piece, in the variable */
	bool sized; /* until then its span is empty */
};

const struct lm_variable *lm_debug_info_variable(struct lm_debug_info *info, uint64_t address);

/* Replaces a struct, class or union that is only declared with its definition, if there is one. */
void lm_debug_info_complete(struct lm_debug_info *info, Dwarf_Die *type);

/* Where @entry was declared, or NULL. */
const struct lm_source *lm_declaration(struct lm_pool *pool, Dwarf_Die *entry);

#endif
