/* What `stat -v` adds on standard error: what was asked of the kernel, and what it answered. */
#ifndef LINESMAN_COMMANDS_STAT_VERBOSE_H
#define LINESMAN_COMMANDS_STAT_VERBOSE_H

#include <linesman/count.h>

/* Each event's attributes as they were opened, or why it was refused. */
void stat_explain_events(const struct lm_counters *counters, const struct lm_counts *counts);

/* Each event's raw sum, and with @each_counter the readings that went into it. */
void stat_explain_readings(const struct lm_counts *counts, bool each_counter);

#endif
