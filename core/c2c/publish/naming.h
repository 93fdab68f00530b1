/* Names for what is published: functions, source lines, variables and their fields. */
#ifndef LM_C2C_NAMING_H
#define LM_C2C_NAMING_H

#include "c2c/passes/aggregate.h"

/* Fills in the site's code, once. */
int lm_c2c_name_site(struct lm_c2c *c2c, struct lm_site *site, bool with_source);
/* Sets @text to "file:line", or to NULL. */
int lm_c2c_spell_source(struct lm_c2c *c2c, const struct lm_source *source, const char **text);
/* Gives @access the names of @field, and the structs that it is in. */
int lm_c2c_give_field(struct lm_c2c *c2c, struct lm_c2c_access *access,
		      const struct lm_field *field);
/* The same with what the row's first sample touched. Sets @named to that, or to NULL. */
int lm_c2c_name_access(struct lm_c2c *c2c, const struct lm_row *row, struct lm_c2c_access *access,
		       const struct lm_field **named);

/* line_names.c */
/* @fields has the field of each of the line's accesses, or NULL. It is brought up to date. */
int lm_c2c_name_line(struct lm_c2c *c2c, struct lm_line_detail *detail,
		     const struct lm_field **fields);

/* heap_names.c: the row's heap object, or NULL; and the field at @address in one, or NULL. */
int lm_c2c_row_allocation(struct lm_c2c *c2c, const struct lm_row *row,
			  const struct lm_c2c_allocation **allocation);
const struct lm_field *lm_c2c_allocation_field(const struct lm_c2c_allocation *allocation,
					       uint64_t address, unsigned int width,
					       const char **expression);

/* callers.c */
/* Sets @published to a copy of @site's code that has @source, which may be NULL, for its line. */
int lm_c2c_publish_call(struct lm_c2c *c2c, struct lm_site *site, const struct lm_source *source,
			const struct lm_c2c_code **published);
/* Gives an access in system code its caller and, when inferred, the source line of that call. */
int lm_c2c_credit_caller(struct lm_c2c *c2c, const struct lm_row *row,
			 struct lm_c2c_access *access);

#endif
