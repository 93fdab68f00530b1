/* The labelled figures at the head of a report. Scripts scrape perf's labels, so those are kept. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_STATISTICS_H
#define LINESMAN_COMMANDS_C2C_REPORT_STATISTICS_H

#include "commands/c2c_report/report.h"

#include <jansson.h>

/* [{"title": ..., "rows": [{"label": ..., "value": ...}]}], all of it text. */
json_t *statistics_blocks(const struct report *report);

#endif
