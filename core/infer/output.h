/* The two events of the timer source's recording, and their records. */
#ifndef LM_INFER_OUTPUT_H
#define LM_INFER_OUTPUT_H

#include <linesman/decode.h>
#include <linesman/record.h>

struct lm_infer_output {
	struct lm_sink sink;
	const struct lm_record_event *ticks;
	const struct lm_record_event *accesses;
};

/* Who did something, where and when. */
struct lm_moment {
	uint64_t time;
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	const uint64_t *callchain;
	uint64_t callchain_count;
};

static inline struct lm_moment lm_moment_of(const struct lm_sample *tick)
{
	return (struct lm_moment){ tick->time, tick->pid,	tick->tid,
				   tick->cpu,  tick->callchain, tick->callchain_count };
}

/* Adds the events to @recording. @timer is the one that is really sampled. */
int lm_infer_output_describe(struct lm_infer_output *output, const struct perf_event_attr *timer,
			     struct lm_recording *recording, struct lm_error *err);

int lm_infer_output_tick(const struct lm_infer_output *output, const struct lm_sample *tick,
			 enum lm_tick_outcome outcome, struct lm_error *err);
int lm_infer_output_access(const struct lm_infer_output *output, const struct lm_moment *moment,
			   const struct lm_access *access, uint64_t cost, struct lm_error *err);
/* Passes on a record that is no sample, as one of the tick event's. */
int lm_infer_output_other(const struct lm_infer_output *output, const struct lm_record *record,
			  struct lm_error *err);

#endif
