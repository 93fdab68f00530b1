/* The commands of --pre and --post, which run around each run and are not counted. */
#ifndef LINESMAN_COMMANDS_STAT_HOOK_H
#define LINESMAN_COMMANDS_STAT_HOOK_H

#include <linesman/machine.h>

struct stat_hook {
	const char *option;
	char **words; /* NULL when the option was not given */
};

/* These print what is wrong and return an exit status. */

/* Splits @text, which may be NULL, into words. Refuses what only a shell could run. */
int stat_hook_parse(struct stat_hook *hook, const char *option, const char *text);

/*
 * Runs the command, if there is one, to its end; if it fails, its status is returned. When the user
 * interrupts it, that is no failure, and @interrupted is set.
 */
int stat_hook_run(const struct stat_hook *hook, const struct lm_context *context,
		  bool stdout_is_ours, bool *interrupted);

void stat_hook_release(struct stat_hook *hook);

#endif
