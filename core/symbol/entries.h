/* Questions about single DWARF entries. Attributes are also sought in what an entry refines. */
#ifndef LM_SYMBOL_ENTRIES_H
#define LM_SYMBOL_ENTRIES_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

#include <linesman/symbol.h>

/* Entries nested deeper than this are not looked at, so a cycle in bad DWARF ends too. */
#define LM_DWARF_DEPTH_LIMIT 64

/* Loops with the Dwarf_Die @child set to each child of the entry that @parent points at. */
#define LM_FOREACH_CHILD(child, parent)                                     \
	for (int child##_end = dwarf_child(parent, &(child)); !child##_end; \
	     child##_end = dwarf_siblingof(&(child), &(child)))

/* False unless the attribute is a constant. */
bool lm_entry_number(Dwarf_Die *entry, unsigned int attribute, uint64_t *value);

/* Its own @attribute, which is a location, in a form that libdw takes. NULL when it has none. */
Dwarf_Attribute *lm_entry_location(Dwarf_Die *entry, unsigned int attribute,
				   Dwarf_Attribute *location);

/* The entry that its own @attribute refers to. @target may be @entry. */
bool lm_entry_follow(Dwarf_Die *entry, unsigned int attribute, Dwarf_Die *target);

/* The entry's type; false for void. @type may be @entry. */
bool lm_entry_type(Dwarf_Die *entry, Dwarf_Die *type);

/* What the entry's type points at, if it is a pointer. That is undefined when it @is_void. */
bool lm_entry_pointee(Dwarf_Die *entry, Dwarf_Die *pointee, bool *is_void);

/* That of a value of DW_AT_language. */
enum lm_language lm_language_numbered(int number);

/* That of the entry's unit. */
enum lm_language lm_entry_language(Dwarf_Die *entry);

/* A struct, class or union. */
static inline bool lm_tag_is_record(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool lm_entry_is_record(Dwarf_Die *entry);

/* A pointer or a reference. */
bool lm_entry_is_pointer(Dwarf_Die *entry);

/* Whether it only gives another type a name or a qualifier. */
bool lm_entry_is_alias(Dwarf_Die *entry);

/* Replaces @type with what is under its typedefs and qualifiers. False for void. */
bool lm_type_peel(Dwarf_Die *type);

/* In bytes; 0 when unknown. */
uint64_t lm_type_size(Dwarf_Die *type);

struct lm_dimension {
	uint64_t length; /* 0 when unknown */
	int64_t first; /* index */
};

/* Fills in an array's dimensions, in the order of the source. Returns how many. */
size_t lm_array_dimensions(Dwarf_Die *array, struct lm_dimension *dimensions, size_t limit);

#endif
