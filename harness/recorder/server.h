/* A command that does not end by itself: its readiness, its load and its stopping. */
#ifndef LINESMAN_RECORDER_SERVER_H
#define LINESMAN_RECORDER_SERVER_H

#include "recorder/run.h"

/* Starts the held server, and returns once it has ended. */
int run_server(struct run *run, struct lm_error *err);

#endif
