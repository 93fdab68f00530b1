/* Samples every hit of some tracepoints, for `linesman trace` and the trace probe. */
#ifndef LINESMAN_RECORDER_TRACING_H
#define LINESMAN_RECORDER_TRACING_H

#include <linesman/event.h>
#include <linesman/sample.h>
#include <linesman/tracepoint.h>

struct tracing_request {
	const struct lm_event_list *events;
	const char *filter; /* in the kernel's syntax; NULL for none */
	size_t ring_size; /* bytes for each CPU; 0 for as much as is reasonable */
	bool start_disabled;
};

struct tracing {
	struct lm_recording *recording; /* with the tracepoints' formats */
	struct lm_sampler *sampler;
};

/* Appends the tracepoints that @names has, in perf's syntax. Any other event is -EINVAL. */
int tracing_parse(struct lm_event_list *events, const char *names, struct lm_error *err);

/* Opens the events, ready for lm_sampler_start(). @tracing starts cleared, and is always closed. */
int tracing_open(struct tracing *tracing, const struct lm_context *context,
		 struct lm_target *target, const struct tracing_request *request,
		 struct lm_error *err);
void tracing_close(struct tracing *tracing);

/* Starts a perf.data file for the records. */
int tracing_open_writer(struct tracing *tracing, const struct lm_context *context, const char *path,
			struct lm_writer **writer, struct lm_error *err);

/* The formats of a recording's events, by the event's index; NULL for what is no tracepoint. */
struct tracepoint_formats {
	struct lm_tracepoint **by_event;
	size_t count;
};

/*
 * Fails if the recording has no tracepoint. A format that is missing or corrupt is a failure too,
 * unless there is a @tolerant context to warn. @formats starts cleared, and is always released.
 */
int tracepoint_formats_load(struct tracepoint_formats *formats,
			    const struct lm_recording *recording, const struct lm_context *tolerant,
			    struct lm_error *err);
void tracepoint_formats_release(struct tracepoint_formats *formats);

/* The format of a sample of a tracepoint; NULL for any other record. */
const struct lm_tracepoint *tracepoint_of(const struct tracepoint_formats *formats,
					  const struct lm_record *record);

#endif
