#include "base/command_line.h"

#include <stddef.h>

static char *const *program_arguments;

char *const *command_line(void)
{
	static char *const unknown[] = { "linesman", NULL };

	return program_arguments ?: unknown;
}

void command_line_remember(char *const *argv)
{
	program_arguments = argv;
}
