/*
 * Runs a check's command under an instrument, which is a probe's events. The recorder starts and
 * stops the command, its regions and a server's load, and keeps the account of what was seen.
 */
#ifndef LINESMAN_RECORDER_RECORDER_H
#define LINESMAN_RECORDER_RECORDER_H

#include "recorder/account.h"
#include "recorder/ground_truth.h"
#include "recorder/launch.h"

#include <linesman/sample.h>

struct recorder {
	const struct lm_context *context;
	const struct launch *launch;
	bool bundled; /* one of our workloads, which vouches for its run in its ground truth */
	bool server;
	const char *folder;
	struct ground_truth *truth;
	struct account account;
};

struct instrument;
typedef int instrument_hook(struct instrument *instrument, struct lm_error *err);

/* Every hook is optional. One that fails ends the command, and record_command() fails with it. */
struct instrument {
	void *user;
	bool over_regions; /* else it is on from the exec to the end, and is never switched */
	int drain_milliseconds; /* the most between two drains; 0 for 10 */

	/* The command exists, and has not yet called exec. */
	instrument_hook *open;
	/*
	 * In turn, at `begin` and `end`, while the command waits and the ground truth holds all
	 * that it has said. A server's one region lasts from its readiness to the end of its load.
	 */
	instrument_hook *enable;
	instrument_hook *disable;
	instrument_hook *drain;
	/* The command has ended well. */
	instrument_hook *finish;

	/* Set by the recorder, for the hooks. */
	struct lm_target *target;

	/*
	 * Set by open(), and freed by the probe. The recorder drains and finishes a sampler, and
	 * switches it where there is no hook for that. It finishes the writer last.
	 */
	struct lm_sampler *sampler;
	struct lm_writer *writer;
	/* In place of a sampler, with drain(): what to wait on, and where its losses show. */
	int fd;
	const struct lm_sampler_totals *totals;
};

/*
 * Runs the command to its end, gathers its ground truth and keeps its output. Fails if it or its
 * load cannot start or fails by itself. @instrument is NULL to look at nothing. It may be called
 * again for another run, whose truth, output and account are added to the first's.
 */
int record_command(struct recorder *recorder, struct instrument *instrument, struct lm_error *err);

/* Adds the threads of @target's command, and of the processes that it has started by now. */
int recorder_add_threads(const struct recorder *recorder, const struct lm_target *target,
			 struct lm_thread_map *threads, struct lm_error *err);

#endif
