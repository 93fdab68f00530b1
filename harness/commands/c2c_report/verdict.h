/* What a report says of the whole recording: the outcome, and what could not be seen. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_VERDICT_H
#define LINESMAN_COMMANDS_C2C_REPORT_VERDICT_H

#include "commands/c2c_report/report.h"

#include <jansson.h>

struct report_verdict {
	char *headline;
	char *evidence;
	json_t *caveats; /* an array of sentences */
};

struct report_verdict *report_verdict_new(const struct report *report);
void report_verdict_free(struct report_verdict *verdict);

#endif
