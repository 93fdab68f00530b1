#include "recorder/tracing.h"

#include "base/command_line.h"
#include "base/memory.h"

#include <errno.h>

/* A tight loop of system calls fills 8 MiB in some 30 ms, which a busy machine may deny us. */
#define RING_SIZE_MOST (16 << 20)
#define RING_SIZE_LEAST (512 << 10)
#define ALL_RINGS_SIZE (64 << 20)

int tracing_parse(struct lm_event_list *events, const char *names, struct lm_error *err)
{
	int ret = lm_event_list_parse(events, names, err);
	const struct lm_event *event;

	for (size_t i = 0; !ret && (event = lm_event_list_at(events, i)); i++)
		if (event->attr->type != PERF_TYPE_TRACEPOINT)
			return LM_FAIL(err, -EINVAL,
				       "%s is not a tracepoint; name one as SYSTEM:EVENT, such as "
				       "sched:sched_switch",
				       event->name);
	return ret;
}

static size_t default_ring_size(void)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	size_t size = RING_SIZE_MOST;

	while (size > RING_SIZE_LEAST && (long)size * cpus > ALL_RINGS_SIZE)
		size /= 2;
	return size;
}

static int add_event(struct lm_sampler *sampler, const struct lm_event *event, const char *filter,
		     struct lm_error *err)
{
	struct perf_event_attr attr = *event->attr;
	LM_OPTIONS(lm_sampler_event, sampled, .attr = &attr, .name = event->name, .filter = filter);
	int ret;

	attr.freq = 0;
	attr.sample_period = 1;
	/*
	 * Without PERIOD, a hit that counts as many, such as sched_stat_runtime's, is many samples.
	 */
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	ret = lm_sampler_add(sampler, &sampled, err);
	return MIN(ret, 0);
}

int tracing_open(struct tracing *tracing, const struct lm_context *context,
		 struct lm_target *target, const struct tracing_request *request,
		 struct lm_error *err)
{
	LM_OPTIONS(lm_sampler_options, options, .tracking = LM_TRACK_TASKS,
		   .ring_size = request->ring_size ?: default_ring_size(),
		   .start_disabled = request->start_disabled);
	int ret = lm_recording_new(&tracing->recording, err);
	const struct lm_event *event;

	ret = ret
		      ?: lm_sampler_new(context, target, tracing->recording, &options,
					&tracing->sampler, err);
	for (size_t i = 0; !ret && (event = lm_event_list_at(request->events, i)); i++)
		ret = add_event(tracing->sampler, event, request->filter, err);
	ret = ret ?: lm_sampler_open(tracing->sampler, err);
	return ret ?: lm_recording_describe_tracepoints(tracing->recording, context, err);
}

void tracing_close(struct tracing *tracing)
{
	lm_sampler_free(TAKE(tracing->sampler));
	lm_recording_free(TAKE(tracing->recording));
}

int tracing_open_writer(struct tracing *tracing, const struct lm_context *context, const char *path,
			struct lm_writer **writer, struct lm_error *err)
{
	int ret = lm_recording_describe_machine(tracing->recording, context, 0, err);

	ret = ret ?: lm_recording_set_command_line(tracing->recording, command_line(), err);
	return ret ?: lm_writer_open(path, tracing->recording, NULL, writer, err);
}

int tracepoint_formats_load(struct tracepoint_formats *formats,
			    const struct lm_recording *recording, const struct lm_context *tolerant,
			    struct lm_error *err)
{
	const struct lm_record_event *event;
	size_t loaded = 0, failed = 0;

	for (size_t i = 0; (event = lm_recording_event_at(recording, i)); i++) {
		struct lm_tracepoint **format = APPEND(formats->by_event, formats->count);

		if (event->attr->type != PERF_TYPE_TRACEPOINT)
			continue;
		if (lm_tracepoint_load_recorded(recording, event, format, err))
			failed++;
		else
			loaded++;
	}
	if (failed && (!loaded || !tolerant))
		return err->code;
	if (failed)
		lm_context_warn(tolerant, "%s; leaving out %zu of the tracepoints", err->message,
				failed);
	if (!loaded)
		return LM_FAIL(
			err, -ENOENT,
			"the recording has no tracepoints; `linesman dump` prints its records");
	return 0;
}

void tracepoint_formats_release(struct tracepoint_formats *formats)
{
	while (formats->count)
		lm_tracepoint_free(formats->by_event[--formats->count]);
	free(TAKE(formats->by_event));
}

const struct lm_tracepoint *tracepoint_of(const struct tracepoint_formats *formats,
					  const struct lm_record *record)
{
	if (record->type != PERF_RECORD_SAMPLE || record->event->index >= formats->count)
		return NULL;
	return formats->by_event[record->event->index];
}
