/* The members of structs, classes and unions. */
#ifndef LM_SYMBOL_MEMBERS_H
#define LM_SYMBOL_MEMBERS_H

#include "symbol/walk.h"

/* A member, or a base class, in bits from the start of what holds it. */
struct lm_member {
	Dwarf_Die entry;
	Dwarf_Die type;
	uint64_t first_bit;
	uint64_t bits; /* 0 unless it is a bit field */
};

/* Whether a record's child is such. */
bool lm_member_takes_room(Dwarf_Die *entry);
/* False for a virtual base, whose place depends on the object. */
bool lm_member_read(Dwarf_Die *entry, struct lm_member *member);

/* A run of a record's children. */
struct lm_member_search {
	Dwarf_Die child;
	bool begun;
	const void *last; /* NULL for the record's last */
};

/*
 * Those that may hold the byte at @offset or bound the gap around it: in a struct of C, where
 * members follow each other, only a few of what may be hundreds.
 */
struct lm_member_search lm_members_near(struct lm_shapes *shapes, Dwarf_Die *record,
					uint64_t offset);

/* Steps @search->child to the next that takes room. */
bool lm_member_next(struct lm_member_search *search);

#endif
