/* What a run prints on standard output as it goes. */
#ifndef LINESMAN_CHECK_RUN_CONSOLE_H
#define LINESMAN_CHECK_RUN_CONSOLE_H

#include "check/results/tally.h"

enum console_style {
	CONSOLE_LOG, /* a line for each check */
	CONSOLE_PROGRESS, /* for a terminal: one line that is redrawn, and what went wrong */
	CONSOLE_KTAP,
};

struct console {
	enum console_style style;
	size_t planned;
	struct status_tally finished;
	int name_width;
};

/* For @results in which every check is pending. */
struct console console_begin(enum console_style style, const json_t *results);

void console_running(const struct console *console, const json_t *entry);
void console_finished(struct console *console, const json_t *entry);

/* Prints the summary of the concluded @results. */
void console_end(const struct console *console, const json_t *results);

#endif
