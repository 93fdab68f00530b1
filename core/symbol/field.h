/* Makes the struct lm_field for a byte of some object. */
#ifndef LM_SYMBOL_FIELD_H
#define LM_SYMBOL_FIELD_H

#include "symbol/layout.h"

struct lm_subject {
	struct lm_debug_info *info; /* NULL for an ELF symbol, which has no type */
	const char *name; /* the pool's */
	const char *array; /* what it is an element of, when it is named as one; else NULL */
	Dwarf_Die type;
	const struct lm_source *declared;
	uint64_t size;
	bool indexed;
};

/* NULL when @offset is outside @subject. */
const struct lm_field *lm_field_of(struct lm_pool *pool, const struct lm_subject *subject,
				   uint64_t offset, unsigned int width);

/* False when the variable has no name or no type. */
bool lm_subject_of_variable(struct lm_debug_info *info, Dwarf_Die *variable,
			    struct lm_subject *subject);

/* An object that goes by its type's name, less its qualifiers. False for void. */
bool lm_subject_of_type(struct lm_debug_info *info, Dwarf_Die *type, struct lm_subject *subject);

const struct lm_subject *lm_subject_of_field(const struct lm_field *field);

#endif
