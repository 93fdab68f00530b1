/* Names for what is published: functions, source lines, variables and their fields. */
#ifndef LM_C2C_NAMING_H
#define LM_C2C_NAMING_H

#include "c2c/passes/aggregate.h"

/* Fills in the site's code, once. */
int lm_c2c_name_site(struct lm_c2c *c2c, struct lm_site *site, bool with_source);
/* Sets @text to "file:line", or to NULL. */
int lm_c2c_spell_source(struct lm_c2c *c2c, const struct lm_source *source, const char **text);
/* The field that the row's first sample touched, or NULL. */
const struct lm_field *lm_c2c_row_field(struct lm_c2c *c2c, const struct lm_row *row);
/* Set-up, a final sum or free() may see the line as another type, and must not name it. */
bool lm_c2c_is_incidental(const struct lm_c2c_line *line, const struct lm_c2c_access *access);
/* @fields has the field of each of the line's accesses, or NULL. */
int lm_c2c_name_line(struct lm_c2c *c2c, struct lm_line_detail *detail,
		     const struct lm_field *const *fields);

/* callers.c: gives an inferred access in system code the source line of the user's call. */
int lm_c2c_credit_caller(struct lm_c2c *c2c, const struct lm_row *row,
			 struct lm_c2c_access *access);

#endif
