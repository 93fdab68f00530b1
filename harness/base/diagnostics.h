/* Exit statuses, and messages on stderr. Names in a message are escaped for the terminal. */
#ifndef LINESMAN_BASE_DIAGNOSTICS_H
#define LINESMAN_BASE_DIAGNOSTICS_H

#include "nearest.h"

#include <linesman/base.h>

enum exit_status {
	EXIT_FINE = 0,
	EXIT_FAILED = 1, /* a check failed, or a regression was found */
	EXIT_BAD_INPUT = 2, /* bad usage too */
	EXIT_NOT_MEASURED = 3,
	EXIT_BISECT_SKIP = 125,
};

/* Prints "linesman: MESSAGE" on one line. */
void print_message(const char *format, ...) LM_PRINTF(1, 2);

/* `return FAIL(EXIT_BAD_INPUT, "%s", err.message)` prints the message and yields the status. */
#define FAIL(status, ...) (print_message(__VA_ARGS__), (status))

#define print_warning(...) print_message("warning: " __VA_ARGS__)

/* Flushes standard output. Yields @status, or EXIT_NOT_MEASURED if only that output went wrong. */
int finish_output(int status);

#endif
