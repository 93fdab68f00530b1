/* A child that is ready to exec a command and waits for the word. */
#ifndef LM_TARGET_LAUNCH_H
#define LM_TARGET_LAUNCH_H

#include <linesman/target.h>

#include "target/preload.h"

struct lm_launch {
	pid_t pid;
	int gate; /* our end of the socket on which it waits; -1 once released */
	struct lm_preload preload; /* goes to the child with the word */
};

/* Returns once the child is set up. On failure no child is left. */
int lm_launch_hold(const struct lm_target_options *options, struct lm_launch *launch,
		   struct lm_error *err);

/* Lets the child exec @program. On failure it exits with 127 or 126 and is still to be reaped. */
int lm_launch_release(struct lm_launch *launch, const char *program, struct lm_error *err);

/* Has the tracker preloaded into the held command, if that can take it. */
void lm_target_preload(struct lm_target *target, const struct lm_preload *preload);

#endif
