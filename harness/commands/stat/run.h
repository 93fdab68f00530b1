/* Counts a plan's target, as often as it says, and shows and records the counts. */
#ifndef LINESMAN_COMMANDS_STAT_RUN_H
#define LINESMAN_COMMANDS_STAT_RUN_H

#include "commands/stat/plan.h"

/* Returns the command's exit status, or ours after printing what went wrong. */
int stat_run(const struct lm_context *context, const struct stat_plan *plan,
	     struct stat_printer *printer);

#endif
