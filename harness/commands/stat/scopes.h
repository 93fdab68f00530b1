/* What --filter, -G and --for-each-cgroup confine each event to. */
#ifndef LINESMAN_COMMANDS_STAT_SCOPES_H
#define LINESMAN_COMMANDS_STAT_SCOPES_H

#include "commands/stat/settings.h"

/* Each array has an entry for each event. */
struct stat_scopes {
	size_t count;
	char **filters; /* NULL for none */
	char **cgroups; /* as typed, or NULL; the array is NULL if no event has one */
	int *cgroup_fds; /* -1 for none; likewise */
};

/* Where an event was named. */
struct stat_naming {
	size_t option; /* which -e, from 0; their number for the usual events and those of -d */
	const char *cgroup; /* of --for-each-cgroup, or NULL */
};

/* Prints what is wrong and returns an exit status. @scopes starts cleared, and is always released.
 */
int stat_scopes_make(const struct lm_context *context, const struct settings *settings,
		     const struct lm_event_list *events, const struct stat_naming *namings,
		     struct stat_scopes *scopes);
void stat_scopes_release(struct stat_scopes *scopes);

#endif
