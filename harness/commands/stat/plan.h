/* What the options of `stat` and `stat record` amount to: what to count, and where. */
#ifndef LINESMAN_COMMANDS_STAT_PLAN_H
#define LINESMAN_COMMANDS_STAT_PLAN_H

#include "commands/stat/hook.h"
#include "commands/stat/scopes.h"
#include "recorder/foreground.h"

struct stat_plan {
	const struct settings *settings;
	struct lm_event_list *events; /* empty when the run is only timed */
	struct stat_scopes scopes;
	struct foreground_request target;
	bool every_thread; /* of the machine, each on its own */
	char *subject; /* in words */
	enum lm_aggregation aggregation;
	struct lm_topology *topology; /* NULL unless the aggregation needs it */
	struct stat_hook before;
	struct stat_hook after;
};

/* Prints what is wrong and returns an exit status. @plan starts cleared, and is always released. */
int stat_plan_make(const struct lm_context *context, const struct settings *settings,
		   const struct word_list *command, struct stat_plan *plan);
void stat_plan_release(struct stat_plan *plan);

#endif
