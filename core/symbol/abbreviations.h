/*
 * Finds the abbreviations of a unit. libdw allocates and hashes each one, and then takes time
 * quadratic in its attributes to list them.
 */
#ifndef LM_SYMBOL_ABBREVIATIONS_H
#define LM_SYMBOL_ABBREVIATIONS_H

#include "base/cursor.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* An index of the table that was last asked about. Starts cleared. */
struct lm_abbreviations {
	const Dwarf *dwarf;
	struct lm_cursor section;
	const Dwarf_CU *unit;
	const uint8_t *table;
	struct lm_abbreviation_place *places; /* by code */
	size_t count;
	size_t capacity;
};

void lm_abbreviations_release(struct lm_abbreviations *index);

/* A cursor at what follows @code in the table of @unit. It has failed if there is no such code. */
struct lm_cursor lm_abbreviation_find(struct lm_abbreviations *index, Dwarf_CU *unit,
				      uint64_t code);

struct lm_attribute_specification {
	uint64_t name;
	uint64_t form;
	const uint8_t *constant; /* where DW_FORM_implicit_const has its value */
};

/* Steps over the next attribute of an abbreviation. False after its last. */
static inline bool lm_abbreviation_next(struct lm_cursor *cursor,
					struct lm_attribute_specification *attribute)
{
	attribute->name = lm_cursor_leb128(cursor);
	attribute->form = lm_cursor_leb128(cursor);
	attribute->constant = cursor->at;
	if (attribute->form == DW_FORM_implicit_const)
		lm_cursor_leb128(cursor);
	return attribute->name || attribute->form;
}

#endif
