/* Measuring a target from the terminal: until it ends, its time is up, or the user interrupts. */
#ifndef LINESMAN_RECORDER_FOREGROUND_H
#define LINESMAN_RECORDER_FOREGROUND_H

#include "recorder/witness.h"

/* What the options of a command say to measure. */
struct foreground_request {
	char *const *command; /* may be empty */
	const char *processes; /* "12,34", or NULL */
	const char *threads;
	const char *cpus;
	bool all_cpus;
	bool no_inherit; /* its new threads and children are not measured */
	bool unmeasured; /* no witness: it is a helper, or the caller notices a detachment */
	bool stdout_is_ours; /* the command's output goes to stderr instead */
	double seconds; /* 0 for no limit */
};

struct foreground {
	struct lm_target *target;
	struct witness witness;
	bool detached; /* the kernel took the events away; known once it is concluded */
	int signals;
	double seconds;
	double started;
	double elapsed; /* seconds, as of the last wait */
	bool timed_out;
	int interruption; /* the signal, or 0 */
	bool from_terminal; /* then the command has had it too */
};

#define FOREGROUND(name) \
	__attribute__((cleanup(foreground_close))) struct foreground name = { .signals = -1 }

/*
 * Opens the target, with its command held. From here on SIGINT, SIGTERM and SIGHUP end the
 * measurement and not the program. These two print any error and return an exit status.
 */
int foreground_open(struct foreground *foreground, const struct lm_context *context,
		    const struct foreground_request *request);
int foreground_start(struct foreground *foreground);

/* Sleeps until @fd is readable or @timeout_ms is over. Returns false when it is time to stop. */
bool foreground_wait(struct foreground *foreground, int fd, int timeout_ms);

/*
 * Ends a command that still runs. Returns its status, or 0 if only its time limit ended it. If the
 * kernel detached the events, says so and returns EXIT_NOT_MEASURED.
 */
int foreground_conclude(struct foreground *foreground);

void foreground_close(struct foreground *foreground);

#endif
