/* What to do about contention, which depends on its cause and on the program's language. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_REMEDY_H
#define LINESMAN_COMMANDS_C2C_REPORT_REMEDY_H

#include <linesman/c2c.h>

struct dispute {
	const struct lm_c2c_finding *cause;
	const struct lm_c2c_access *one; /* the busiest thread's, on the first line; may be NULL */
	const struct lm_c2c_access *other; /* another's, to other bytes; may be NULL */
	unsigned int line_size;
};

/* Each of these returns a text to free with free(). */
char *separation_remedy(const struct dispute *dispute);
char *true_sharing_remedy(const struct dispute *dispute);

/* proposal.c: the source of a struct that ends the dispute, or NULL. */
char *propose_struct(const struct dispute *dispute);

/* The struct of which the two accesses are to different instances, side by side; or NULL. */
const struct lm_struct *repeated_struct(const struct dispute *dispute);
/* The innermost struct that both are in, if they are to different members of it; or NULL. */
const struct lm_c2c_instance *divided_struct(const struct dispute *dispute);

#endif
