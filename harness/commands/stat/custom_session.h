/* Custom events from the command line, as in `linesman stat -e BLOCKTIME -- COMMAND`. */
#ifndef LINESMAN_COMMANDS_STAT_CUSTOM_SESSION_H
#define LINESMAN_COMMANDS_STAT_CUSTOM_SESSION_H

#include "cli/command.h"
#include "recorder/foreground.h"

struct custom_session {
	const struct word_list *events; /* each NAME, NAME/period=N/ or NAME/freq=N/, or a list */
	struct foreground_request target;
	const char *output; /* NULL for text on stderr, or JSON on stdout */
	bool json;
	bool by_thread; /* the text lists threads instead of call sites */
};

/* Whether any of the names that -e gave is that of a custom event. */
bool names_custom_event(const struct word_list *events);

/* Measures, prints, and returns the exit status. */
int run_custom_session(const struct lm_context *context, const struct custom_session *session);

#endif
