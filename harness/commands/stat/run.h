/* One run of `stat` or `stat record`: opens the counters, counts, and adds to the totals. */
#ifndef LINESMAN_COMMANDS_STAT_RUN_H
#define LINESMAN_COMMANDS_STAT_RUN_H

#include "commands/stat/control.h"
#include "commands/stat/plan.h"

/* The runs so far. */
struct stat_series {
	const struct lm_context *context;
	const struct stat_plan *plan;
	struct stat_printer *printer;
	struct stat_control control;
	struct stat_table totals;
	int outcome; /* the command's latest status other than 0 */
	int dead_status; /* not 0 once an interval has had a dead counter */
	bool interrupted;
	bool detached;
	bool has_counted;
};

/* Returns our own status, after a message if it is not EXIT_FINE. */
int stat_run_once(struct stat_series *series);

#endif
