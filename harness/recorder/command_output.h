/* Keeps what a check's command prints, within bounds, and looks out for one text in it. */
#ifndef LINESMAN_RECORDER_COMMAND_OUTPUT_H
#define LINESMAN_RECORDER_COMMAND_OUTPUT_H

#include <linesman/base.h>

struct command_output {
	int file;
	int reader; /* wait on this */
	int writer; /* give this to commands */
	const char *awaited; /* NULL once it has been seen */
	char *window; /* the latest bytes, in which it may have begun */
	size_t window_length;
};

#define COMMAND_OUTPUT_CLOSED ((struct command_output){ .file = -1, .reader = -1, .writer = -1 })

/* Appends to @path. @awaited may be NULL. Close @output even if this fails. */
int command_output_open(struct command_output *output, const char *path, const char *awaited,
			struct lm_error *err);

/* Moves what has been printed to the file, without waiting for more. */
void command_output_drain(struct command_output *output);

void command_output_close(struct command_output *output);

/* The last few kilobytes of the file at @path, from the start of a line; NULL if it has none. */
char *command_output_tail(const char *path);

#endif
