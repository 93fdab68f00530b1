/* Records a target's memory accesses into a perf.data file, for `c2c record` and the c2c probe. */
#ifndef LINESMAN_RECORDER_C2C_RECORDING_H
#define LINESMAN_RECORDER_C2C_RECORDING_H

#include <linesman/infer.h>
#include <linesman/sample.h>

/* In the order of "auto|hardware|timer". */
enum c2c_source {
	C2C_SOURCE_AUTO,
	C2C_SOURCE_HARDWARE,
	C2C_SOURCE_TIMER,
};

struct c2c_recording_options {
	const char *path;
	enum c2c_source source;
	/* Its size need not be set. The timer source takes frequency, user_only and call_chains. */
	struct lm_memory_options memory;
	bool no_watchpoints; /* for the timer source */
	bool start_disabled; /* sample only between c2c_recording_enable() and _disable() */
	size_t ring_size; /* bytes for each CPU; 0 for the default */
};

struct c2c_recording_summary {
	enum c2c_source source; /* hardware or timer */
	const char *source_name; /* "Intel PEBS", "the timer source" */
	const char *fallback_reason; /* why `auto` chose the timer; else NULL */
	const char *blind_spot; /* why this hardware shows neither HITM nor peer hits; else NULL */
	const struct lm_recording *sampled; /* the events, as they were opened */
	struct lm_sampler_totals totals; /* the rest is set by c2c_recording_finish() */
	struct lm_infer_totals inferred; /* all 0 with hardware */
	uint64_t file_size;
};

struct c2c_recording;

/*
 * Opens the events and the file and starts sampling, which for a held command begins at its exec.
 * An earlier file stays as it is until c2c_recording_finish(). @bad_input, which may be NULL, says
 * whether a failure lay with the options or the path, and not with the machine.
 */
int c2c_recording_open(const struct lm_context *context, struct lm_target *target,
		       const struct c2c_recording_options *options, struct c2c_recording **opened,
		       bool *bad_input, struct lm_error *err);
/* Discards the file unless it was finished. */
void c2c_recording_free(struct c2c_recording *recording);

/*
 * Call c2c_recording_drain() whenever the descriptor is readable, and no later than
 * c2c_recording_timeout_ms() after the last call. Calling it more often does no harm.
 */
int c2c_recording_fd(const struct c2c_recording *recording);
int c2c_recording_timeout_ms(const struct c2c_recording *recording);
int c2c_recording_drain(struct c2c_recording *recording, struct lm_error *err);

int c2c_recording_enable(struct c2c_recording *recording, struct lm_error *err);
int c2c_recording_disable(struct c2c_recording *recording, struct lm_error *err);

/* Stops sampling and puts the whole file in its place. */
int c2c_recording_finish(struct c2c_recording *recording, struct lm_error *err);

const struct c2c_recording_summary *c2c_recording_summary(const struct c2c_recording *recording);

#endif
