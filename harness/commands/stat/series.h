/* All the runs of `stat` or `stat record`, the hooks around them, and the verdict. */
#ifndef LINESMAN_COMMANDS_STAT_SERIES_H
#define LINESMAN_COMMANDS_STAT_SERIES_H

#include "commands/stat/plan.h"

/* Counts, prints, and returns the exit status. */
int stat_run(const struct lm_context *context, const struct stat_plan *plan,
	     struct stat_printer *printer);

#endif
