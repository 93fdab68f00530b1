#include "base/diagnostics.h"

#include "base/escape.h"
#include "base/memory.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

void print_message(const char *format, ...)
{
	AUTOFREE char *printable = NULL;
	char message[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	printable = escape_text(message);
	fflush(stdout);
	fprintf(stderr, "linesman: %s\n", printable);
}

int finish_output(int status)
{
	/* A reader that has left, as `head` does, is no fault; a full disk is. */
	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE && status == EXIT_FINE)
		return FAIL(EXIT_NOT_MEASURED, "cannot write to standard output: %s",
			    strerror(errno));
	clearerr(stdout);
	return status;
}
