/*
 * Steps through the entries under one, several times as fast as libdw, which takes a lock and
 * parses an abbreviation at each step. libdw still reads the values.
 */
#ifndef LM_SYMBOL_WALK_H
#define LM_SYMBOL_WALK_H

#include "base/cursor.h"
#include "symbol/entries.h"

/* The abbreviations that walks have met lately. NULL when out of memory. */
struct lm_shapes *lm_shapes_new(void);
void lm_shapes_free(struct lm_shapes *shapes);

struct lm_walk {
	Dwarf_Die entry; /* the current one */
	int tag;

	struct lm_shapes *shapes;
	const uint8_t *unit_start;
	struct lm_cursor rest; /* of the unit, from the next entry to be read */
	int depth; /* of that; 0 for a child of the entry at which the walk began */
	int shown; /* entries that are deeper are only stepped over */
	const uint8_t *values; /* of @entry's attributes */
	uint64_t code; /* of its abbreviation */
	uint8_t address_size;
	uint8_t offset_size;
	uint8_t reference_size; /* of one to another unit */
	bool in_c;
};

/* A walk that stands at @parent. */
struct lm_walk lm_walk_under(struct lm_shapes *shapes, Dwarf_Die *parent);

/* These two step on. They return false at the end, or where the unit is damaged. */
bool lm_walk_next_child(struct lm_walk *walk);
/* To each function, variable and record that has only scopes around it. */
bool lm_walk_next_definition(struct lm_walk *walk);

/* As dwarf_hasattr(), dwarf_attr() and dwarf_attr_integrate(), for the current entry. */
bool lm_walk_has(struct lm_walk *walk, unsigned int name);
Dwarf_Attribute *lm_walk_attribute(struct lm_walk *walk, unsigned int name, Dwarf_Attribute *found);
Dwarf_Attribute *lm_walk_integrate(struct lm_walk *walk, unsigned int name, Dwarf_Attribute *found);

#endif
