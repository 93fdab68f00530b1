/*
 * The timer source: memory accesses worked out from timer samples, where there is no PMU.
 *
 *	sampler --ticks with registers--> lm_infer --ticks and accesses--> writer
 *	                                     ^ watchpoints
 *
 * Make a sampler with LM_TRACK_DATA and a recording of its own, call lm_infer_new(), open the
 * sampler and start it with lm_infer_sink(). Call lm_infer_watch() before each lm_sampler_poll(),
 * and lm_infer_finish() after lm_sampler_finish(). decode.h describes the samples that come out.
 */
#ifndef LINESMAN_INFER_H
#define LINESMAN_INFER_H

#include <linesman/sample.h>

#ifdef __cplusplus
extern "C" {
#endif

struct lm_infer;
struct lm_resolver;

struct lm_infer_options {
	size_t size;
	unsigned int frequency; /* ticks for each second of a thread's CPU time; 997 by default */
	bool no_watchpoints;
	bool call_chains; /* on ticks, and on the accesses that are recovered from them */
	/* Tick in the kernel too, where that is permitted, so that shares are of all CPU time. */
	bool kernel;
	/* With @call_chains: unwind so many bytes of the stack, to do without frame pointers. */
	size_t stack_size;
};

/*
 * Adds the events to sample with to @sampler, which is not open yet, and the tick and access events
 * to @recording. That describes what goes to @output and is not the sampler's, since registers and
 * stacks are not passed on. @resolver, a live one, is fed with the records that pass. All three
 * must outlive @infer. -ENOTSUP where this machine's code cannot be decoded.
 */
LM_API int lm_infer_new(const struct lm_context *context, const struct lm_infer_options *options,
			struct lm_sampler *sampler, struct lm_recording *recording,
			struct lm_resolver *resolver, struct lm_sink output,
			struct lm_infer **infer, struct lm_error *err);
LM_API void lm_infer_free(struct lm_infer *infer);

/* Takes the sampler's records. It holds none back. */
LM_API struct lm_sink lm_infer_sink(struct lm_infer *infer);

/*
 * Moves the watchpoints to the lines that are hot now, if it is time to, and makes the timer faster
 * for threads that are too brief for it. Call it as the last thing before sleeping, and sleep for
 * at most @timeout_ms. Not to have watchpoints is no failure.
 */
LM_API int lm_infer_watch(struct lm_infer *infer, int *timeout_ms, struct lm_error *err);

/* Writes the CPU time that was used, without which threads that slept pass for unsampled. */
LM_API int lm_infer_finish(struct lm_infer *infer, struct lm_error *err);

struct lm_infer_totals {
	uint64_t ticks;
	uint64_t undecoded_ticks;
	uint64_t jit_ticks;
	uint64_t accesses;
	uint64_t watchpoint_hits;
	int watchpoint_error; /* the negative errno that put an end to watching, or 0 */
};

/* What has passed through so far. It lives as long as @infer. */
LM_API const struct lm_infer_totals *lm_infer_totals(const struct lm_infer *infer);

#ifdef __cplusplus
}
#endif

#endif
