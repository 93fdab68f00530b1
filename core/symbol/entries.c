#include "symbol/entries.h"

#include "language.h"

bool lm_entry_number(Dwarf_Die *entry, unsigned int attribute, uint64_t *value)
{
	Dwarf_Attribute found;

	return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), value) == 0;
}

Dwarf_Attribute *lm_entry_location(Dwarf_Die *entry, unsigned int attribute,
				   Dwarf_Attribute *location)
{
	Dwarf_Block block;

	if (!dwarf_attr(entry, attribute, location))
		return NULL;
	/* Go writes blocks, which libdw refuses from DWARF 4 on. Short ones are encoded alike. */
	if (location->form == DW_FORM_block1 && !dwarf_formblock(location, &block) &&
	    block.length < 0x80)
		location->form = DW_FORM_exprloc;
	return location;
}

bool lm_entry_follow(Dwarf_Die *entry, unsigned int attribute, Dwarf_Die *target)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr(entry, attribute, &found), target);
}

bool lm_entry_type(Dwarf_Die *entry, Dwarf_Die *type)
{
	Dwarf_Attribute found;

	if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &found), type))
		return false;
	/* With -fdebug-types-section this is a stub for the entry in a type unit. */
	lm_entry_follow(type, DW_AT_signature, type);
	return true;
}

bool lm_entry_pointee(Dwarf_Die *entry, Dwarf_Die *pointee, bool *is_void)
{
	if (!lm_entry_type(entry, pointee) || !lm_type_peel(pointee) ||
	    !lm_entry_is_pointer(pointee))
		return false;
	*is_void = !lm_entry_type(pointee, pointee) || !lm_type_peel(pointee);
	return true;
}

enum lm_language lm_language_numbered(int number)
{
	/* The numbers are newer than libdw's names: C17; C++17, 20 and 23; Fortran 2018. */
	switch (number) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case 0x2c:
		return LM_LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
	case 0x2a:
	case 0x2b:
	case 0x3a:
		return LM_LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LM_LANGUAGE_RUST;
	case DW_LANG_Go:
		return LM_LANGUAGE_GO;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case 0x2d:
		return LM_LANGUAGE_FORTRAN;
	default:
		return LM_LANGUAGE_UNKNOWN;
	}
}

enum lm_language lm_entry_language(Dwarf_Die *entry)
{
	Dwarf_Die unit;

	return lm_language_numbered(dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_srclang(&unit)
									  : -1);
}

bool lm_entry_is_record(Dwarf_Die *entry)
{
	return lm_tag_is_record(dwarf_tag(entry));
}

bool lm_entry_is_pointer(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);

	return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
	       tag == DW_TAG_rvalue_reference_type;
}

bool lm_entry_is_alias(Dwarf_Die *entry)
{
	int tag = dwarf_tag(entry);

	return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

bool lm_type_peel(Dwarf_Die *type)
{
	for (int depth = 0; lm_entry_is_alias(type); depth++) {
		if (depth == LM_DWARF_DEPTH_LIMIT || !lm_entry_type(type, type))
			return false;
	}
	return true;
}

size_t lm_array_dimensions(Dwarf_Die *array, struct lm_dimension *dimensions, size_t limit)
{
	size_t count = 0;
	Dwarf_Die range;

	LM_FOREACH_CHILD(range, array) {
		uint64_t length = 0, first = lm_entry_language(array) == LM_LANGUAGE_FORTRAN;

		if (dwarf_tag(&range) != DW_TAG_subrange_type || count == limit)
			continue;
		lm_entry_number(&range, DW_AT_lower_bound, &first);
		if (!lm_entry_number(&range, DW_AT_count, &length) &&
		    lm_entry_number(&range, DW_AT_upper_bound, &length))
			length += 1 - first;
		dimensions[count++] = (struct lm_dimension){ length, (int64_t)first };
	}
	return count;
}

uint64_t lm_type_size(Dwarf_Die *type)
{
	uint64_t elements = 1, size;
	struct lm_dimension dimensions[LM_DWARF_DEPTH_LIMIT];
	Dwarf_Die inner = *type, unit;
	uint8_t address_size;

	for (int depth = 0; depth < LM_DWARF_DEPTH_LIMIT && lm_type_peel(&inner); depth++) {
		if (lm_entry_number(&inner, DW_AT_byte_size, &size))
			return elements * size;
		if (lm_entry_is_pointer(&inner) || dwarf_tag(&inner) == DW_TAG_ptr_to_member_type)
			return dwarf_diecu(&inner, &unit, &address_size, NULL)
				       ? elements * address_size
				       : 0;
		if (dwarf_tag(&inner) != DW_TAG_array_type)
			break;
		for (size_t i = lm_array_dimensions(&inner, dimensions, ARRAY_SIZE(dimensions)); i;
		     i--)
			elements *= dimensions[i - 1].length;
		if (!lm_entry_type(&inner, &inner))
			break;
	}
	return 0;
}
