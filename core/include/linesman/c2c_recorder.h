/*
 * Records a target's memory accesses, with hardware where it can show contention and else with the
 * timer source. It is what `linesman c2c record` runs.
 *
 *	lm_c2c_recorder_new(context, target, NULL, &recorder, &err);
 *	lm_c2c_recorder_run(recorder, &err);
 *	lm_c2c_recorder_read(recorder, NULL, &c2c, &err);
 *
 * lm_c2c_verdict() and lm_c2c_line() then say what was found.
 */
#ifndef LINESMAN_C2C_RECORDER_H
#define LINESMAN_C2C_RECORDER_H

#include <linesman/c2c.h>
#include <linesman/infer.h>

#ifdef __cplusplus
extern "C" {
#endif

enum lm_c2c_record_with {
	LM_C2C_WITH_BEST,
	LM_C2C_WITH_HARDWARE,
	LM_C2C_WITH_TIMER,
};

/* What these point at must last until the recorder has started. */
struct lm_c2c_recorder_options {
	size_t size;
	/* As for lm_writer_open(). NULL for a private file in $TMPDIR that goes with the recorder.
	 */
	const char *path;
	enum lm_c2c_record_with source;
	/* The timer source takes only frequency, user_only, call_chains and stack_size. */
	const struct lm_memory_options *memory;
	char *const *command_line; /* for the file's header; ends with NULL */
	bool no_watchpoints; /* for the timer source */
	bool start_disabled; /* sample only between lm_c2c_recorder_enable() and _disable() */
	size_t ring_size; /* bytes for each CPU; 0 for the default */
	/* The timer source preloads a tracker into a held command, to name its heap objects. */
	bool no_allocations;
};

struct lm_c2c_recorder;

/* @target must outlive the recorder. Nothing is opened yet. */
LM_API int lm_c2c_recorder_new(const struct lm_context *context, struct lm_target *target,
			       const struct lm_c2c_recorder_options *options,
			       struct lm_c2c_recorder **recorder, struct lm_error *err);
/* Discards the file unless it has a path and was finished. */
LM_API void lm_c2c_recorder_free(struct lm_c2c_recorder *recorder);

/* Starts the recorder and the target, records until the target ends, and finishes. */
LM_API int lm_c2c_recorder_run(struct lm_c2c_recorder *recorder, struct lm_error *err);

/* As lm_c2c_read_file(), on the finished file. The aggregate may outlive the recorder. */
LM_API int lm_c2c_recorder_read(const struct lm_c2c_recorder *recorder,
				const struct lm_c2c_options *options, struct lm_c2c **c2c,
				struct lm_error *err);

struct lm_c2c_recorder_summary {
	bool bad_options; /* the start failed for the options or the path, not for the machine */

	/* Once it has started. */
	enum lm_c2c_evidence evidence;
	const char *source_name; /* "Intel PEBS", "the timer source" */
	const char *fallback_reason; /* why the timer was the best source; else NULL */
	const char *blind_spot; /* why this hardware shows neither HITM nor peer hits; else NULL */
	const struct lm_recording *sampled; /* the events, as they were opened */
	const struct lm_sampler_totals *totals; /* so far */
	const struct lm_infer_totals *inferred; /* so far; NULL with hardware */

	/* Once it has finished. */
	uint64_t file_size;
	const char *detachment; /* what lm_sampler_check_attached() says, if it fails; else NULL */
};

/* It lives as long as @recorder. */
LM_API const struct lm_c2c_recorder_summary *
lm_c2c_recorder_summary(const struct lm_c2c_recorder *recorder);

/*
 * The steps of lm_c2c_recorder_run(), for callers with a loop of their own. Starting, which is
 * tried only once, opens the events and the file; a held command is sampled from its exec. It
 * raises the soft limit on open files, which watchpoints and binaries need. The other steps need a
 * recorder that has started.
 */
LM_API int lm_c2c_recorder_start(struct lm_c2c_recorder *recorder, struct lm_error *err);

/* Drain whenever the descriptor is readable, and at the latest that long after the last time. */
LM_API int lm_c2c_recorder_fd(const struct lm_c2c_recorder *recorder);
LM_API int lm_c2c_recorder_timeout_ms(const struct lm_c2c_recorder *recorder);
LM_API int lm_c2c_recorder_drain(struct lm_c2c_recorder *recorder, struct lm_error *err);

LM_API int lm_c2c_recorder_enable(struct lm_c2c_recorder *recorder, struct lm_error *err);
LM_API int lm_c2c_recorder_disable(struct lm_c2c_recorder *recorder, struct lm_error *err);

/* Stops sampling and puts the whole file in its place. */
LM_API int lm_c2c_recorder_finish(struct lm_c2c_recorder *recorder, struct lm_error *err);

#ifdef __cplusplus
}
#endif

#endif
