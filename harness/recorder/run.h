/* One run of a command, shared by the recorder's loop and its handling of servers. */
#ifndef LINESMAN_RECORDER_RUN_H
#define LINESMAN_RECORDER_RUN_H

#include "recorder/command_output.h"
#include "recorder/recorder.h"
#include "recorder/witness.h"

/* One digit, so that a shell script can write to it. */
#define TRUTH_FD 3

struct run {
	struct recorder *recorder;
	struct instrument *instrument;
	struct lm_target *target;
	struct witness witness;
	struct command_output output;
	bool ended; /* the command's own process has */

	int socket; /* our end for the ground truth; -1 once the command has closed its own */
	char line[16384];
	size_t line_length;

	bool in_region;
	double region_start;
};

/* Forks @argv and holds it before exec. @truth_fd is -1 for a command that is not measured. */
int run_open_command(struct run *run, char *const *argv, int truth_fd, struct lm_target **target,
		     struct lm_error *err);

/* Fails, saying how, if @target has ended badly. */
int check_ending(const struct lm_target *target, const char *name, struct lm_error *err);

/* Waits briefly for news, and takes in the output, the ground truth and the records. */
int run_step(struct run *run, struct lm_error *err);

/* Begins or ends a region. Does nothing where that is how things stand. */
int run_set_region(struct run *run, bool inside, struct lm_error *err);

/* Steps until the command has ended, and notes what it leaves running unseen. */
int run_to_end(struct run *run, struct lm_error *err);

#endif
