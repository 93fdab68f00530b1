/* From a type and an offset in it down to the member or element that lies there. */
#ifndef LM_SYMBOL_LAYOUT_H
#define LM_SYMBOL_LAYOUT_H

#include "symbol/debug_info.h"
#include "symbol/members.h"

struct lm_layout_query {
	struct lm_debug_info *info;
	unsigned int width; /* of the access, or 0 */
	bool indexed; /* the subscripts are not known */
	bool through_library; /* go into std:: classes and locks, to reach a pointer */
};

struct lm_layout_part {
	const char *path; /* from the type asked about: ".stats.hits", "[3]" or "" */
	Dwarf_Die type; /* as declared; its addr is NULL in a gap */
	Dwarf_Die member; /* the innermost named one; its addr is NULL when there is none */
	uint64_t start;
	uint64_t size;
	bool padding;
	bool in_array;
};

/* False when @offset is outside @type. A flexible array member has no end. */
bool lm_layout_find(const struct lm_layout_query *query, Dwarf_Die *type, uint64_t offset,
		    struct lm_layout_part *part);

/* What is under @type's typedefs and qualifiers, completed from other units. False for void. */
bool lm_layout_definition(struct lm_debug_info *info, Dwarf_Die *type, Dwarf_Die *definition);

/* Whether users think of @type as one value: a scalar, an atomic, a lock or a library class. */
bool lm_layout_is_single(struct lm_debug_info *info, Dwarf_Die *type);

/* Whether it is the block in which a std::shared_ptr counts. Its members are named. */
bool lm_layout_is_reference_count(Dwarf_Die *definition);

/* Whether it is a library's class that is indexed as an array is. */
bool lm_layout_is_container(struct lm_debug_info *info, Dwarf_Die *type);

/* Whether it is a struct that ends with an array of no stated length. */
bool lm_layout_is_open_ended(struct lm_debug_info *info, Dwarf_Die *type);

/* That of its definition; 0 when unknown. */
uint64_t lm_layout_size(struct lm_debug_info *info, Dwarf_Die *type);

#endif
