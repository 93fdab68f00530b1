/* Where bench runs its commands: a temporary folder, a time limit, and a way to be interrupted. */
#ifndef LINESMAN_COMMANDS_BENCH_WORKBENCH_H
#define LINESMAN_COMMANDS_BENCH_WORKBENCH_H

#include "base/memory.h"

#include <linesman/target.h>

struct workbench {
	struct lm_context *context;
	double timeout; /* seconds, for each command */
	char *folder;
	char *scratch; /* for the input of one case */
	char *collected; /* for the files of one run */
	char *out; /* the first of those */
	char *printed; /* the last command's standard output */
	char *complained; /* and its standard error */
};

/* From here to workbench_close(), signals that would end the program only interrupt it. */
int workbench_open(struct workbench *bench, struct lm_error *err);

/* Fails if the folder has no room, or the last command found none. */
int workbench_check_room(const struct workbench *bench, struct lm_error *err);

/* Removes the folder. If the work was interrupted, ends the program by that signal. */
void workbench_close(struct workbench *bench);

/* Whether such a signal has come. */
bool workbench_interrupted(void);

struct ending {
	int status;
	double peak_bytes; /* of the largest among the command and its descendants */
};

/* Runs a command to its end. Fails if it cannot start, passes the limit or is interrupted. */
int workbench_run(const struct workbench *bench, char *const *command, struct ending *ending,
		  struct lm_error *err);

/* Says in @err that the last command ended with @status, and what it complained of. */
int workbench_explain(const struct workbench *bench, int status, struct lm_error *err);

/* A command that runs while others are timed. It also ends when its input does. */
struct background {
	struct lm_target *target;
	int input;
};

/* Returns once the command has printed @ready. Call background_stop() even if this fails. */
int background_start(const struct workbench *bench, char *const *command, const char *ready,
		     struct background *background, struct lm_error *err);
void background_stop(struct background *background);

/* Whether it was started and has ended by itself. */
bool background_ended(const struct background *background);

/* The first 64 KiB of a file, or "". Free it with free(). */
char *read_start_of(const char *path);

#endif
