#include "symbol/members.h"

#include <endian.h>

static bool read_member_offset(Dwarf_Die *entry, uint64_t *offset)
{
	Dwarf_Attribute location;
	Dwarf_Op *operations;
	size_t count;

	*offset = 0;
	if (!dwarf_attr(entry, DW_AT_data_member_location, &location) ||
	    dwarf_formudata(&location, offset) == 0)
		return true;
	if (dwarf_getlocation(&location, &operations, &count) || count != 1)
		return false;
	*offset = operations[0].number;
	return operations[0].atom == DW_OP_plus_uconst;
}

bool lm_member_takes_room(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);

	/* Before DWARF 5, a static member is a member that is only declared. */
	return tag == DW_TAG_inheritance ||
	       (tag == DW_TAG_member && !dwarf_hasattr(entry, DW_AT_declaration));
}

bool lm_member_read(Dwarf_Die *entry, struct lm_member *member)
{
	uint64_t offset, from_top, unit_size;

	*member = (struct lm_member){ .entry = *entry };
	if (!lm_entry_type(entry, &member->type) || !read_member_offset(entry, &offset))
		return false;
	member->first_bit = offset * 8;
	if (!dwarf_hasattr(entry, DW_AT_bit_size) ||
	    !lm_entry_number(entry, DW_AT_bit_size, &member->bits) ||
	    lm_entry_number(entry, DW_AT_data_bit_offset, &member->first_bit) ||
	    !lm_entry_number(entry, DW_AT_bit_offset, &from_top))
		return true;
	/* The older form counts from the most significant bit of a storage unit. */
	if (!lm_entry_number(entry, DW_AT_byte_size, &unit_size))
		unit_size = lm_type_size(&member->type);
	member->first_bit +=
		BYTE_ORDER == LITTLE_ENDIAN ? unit_size * 8 - from_top - member->bits : from_top;
	return true;
}

/* False for a bit field, and for a place that takes an expression. */
static bool read_start(struct lm_walk *walk, uint64_t *start)
{
	Dwarf_Attribute found;

	return walk->tag == DW_TAG_member && !lm_walk_has(walk, DW_AT_bit_size) &&
	       !dwarf_formudata(lm_walk_attribute(walk, DW_AT_data_member_location, &found), start);
}

struct lm_member_search lm_members_near(struct lm_shapes *shapes, Dwarf_Die *record,
					uint64_t offset)
{
	struct lm_member_search all = { 0 }, near;
	uint64_t previous = 0, start;
	struct lm_walk walk;

	if (dwarf_child(record, &all.child))
		return (struct lm_member_search){ 0 };
	if (dwarf_tag(record) != DW_TAG_structure_type ||
	    lm_entry_language(record) != LM_LANGUAGE_C)
		return all;
	near = all;
	for (walk = lm_walk_under(shapes, record); lm_walk_next_child(&walk);) {
		if (!read_start(&walk, &start))
			continue;
		if (start < previous)
			return all;
		if (start > offset)
			near.last = near.last ?: walk.entry.addr;
		else if (start > previous)
			near.child = walk.entry;
		previous = start;
	}
	return near;
}

bool lm_member_next(struct lm_member_search *search)
{
	Dwarf_Die *child = &search->child;

	do {
		if (!child->addr || (search->begun && (child->addr == search->last ||
						       dwarf_siblingof(child, child))))
			return false;
		search->begun = true;
	} while (!lm_member_takes_room(child));
	return true;
}
