/* Runs work in a process of its own, and sees to it that no process of that work outlives it. */
#ifndef LINESMAN_CHECK_RUN_SUPERVISOR_H
#define LINESMAN_CHECK_RUN_SUPERVISOR_H

#include <linesman/base.h>

#include <jansson.h>
#include <sys/types.h>

/* From now on SIGINT, SIGTERM and SIGHUP end the supervised work, not this process. */
void catch_interruptions(void);

/* The signal that was caught, or 0. */
int interruption(void);

struct supervised {
	pid_t supervisor;
	int socket;
	int answer_fd;
};

/* Calls @work in a child. Fails with -EINTR after an interruption. */
int supervised_start(struct supervised *child, json_t *(*work)(const void *user), const void *user,
		     struct lm_error *err);

/*
 * Sets @answer to the JSON object that a started child returns. Fails with -ETIMEDOUT after
 * @timeout seconds, -EINTR on an interruption and -ECHILD if the child crashes.
 */
int supervised_finish(struct supervised *child, double timeout, json_t **answer,
		      struct lm_error *err);

/* Both. */
int supervise(json_t *(*work)(const void *user), const void *user, double timeout, json_t **answer,
	      struct lm_error *err);

#endif
