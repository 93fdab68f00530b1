/* What to do about false sharing, which depends on how the two pieces of data are related. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_REMEDY_H
#define LINESMAN_COMMANDS_C2C_REPORT_REMEDY_H

#include <linesman/c2c.h>

/* For accesses by different threads to different bytes; both may be NULL. Free it with free(). */
char *separation_remedy(const struct lm_c2c_access *one, const struct lm_c2c_access *other,
			unsigned int line_size);

#endif
