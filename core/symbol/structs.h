/* The structs that a field lies in, with their members as the source would declare them. */
#ifndef LM_SYMBOL_STRUCTS_H
#define LM_SYMBOL_STRUCTS_H

#include <linesman/symbol.h>

struct lm_struct_instance {
	const struct lm_struct *type; /* one pointer for each definition in a unit */
	uint64_t start; /* in the field's object */
};

/* Fills in those around the byte that @field was asked for, the outermost first. Returns how many.
 */
size_t lm_field_structs(const struct lm_field *field, struct lm_struct_instance *instances,
			size_t limit);

#endif
