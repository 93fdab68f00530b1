/* Looks on while a target is measured, to tell whether the kernel took its events away. */
#ifndef LINESMAN_RECORDER_WITNESS_H
#define LINESMAN_RECORDER_WITNESS_H

#include <linesman/sample.h>

/* It starts cleared, and one that could not be opened sees nothing wrong. */
struct witness {
	struct lm_recording *recording;
	struct lm_sampler *sampler;
};

/* Where this is refused, so are the events that matter, with a better message. */
void witness_open(struct witness *witness, const struct lm_context *context,
		  struct lm_target *target, bool no_inherit);
void witness_close(struct witness *witness);

/* Drain it whenever the descriptor, which may be -1, is readable. */
int witness_fd(const struct witness *witness);
void witness_drain(struct witness *witness);

/* Ends the watch. Fails if the kernel detached the events, with the cause and the remedy. */
int witness_finish(struct witness *witness, struct lm_error *err);

#endif
