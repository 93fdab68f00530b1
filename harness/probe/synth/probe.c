/* Probe `synth`: synthesizes the workload while it waits at `begin`. */
#include "probe/probe.h"
#include "base/memory.h"
#include "probe/synth/census.h"
#include "probe/synth/compare.h"
#include "probe/synth/landmarks.h"

#include <linesman/sample.h>
#include <linesman/synth.h>

#include <errno.h>
#include <string.h>

#define SAMPLE_PERIOD_NS 500000

DEFINE_AUTO(lm_thread_map);

struct session {
	struct measurement *measurement;
	struct lm_recording *recording;
	struct census emitted;
};

static bool asks_to_hear(const struct session *session, const char *what)
{
	return strcmp(with_text(session->measurement->with, "emitted", "nothing"), what) == 0;
}

/*
 * No tracking is asked of the sampler, which would synthesize: this stream is the kernel's alone.
 */
static int listen_to_kernel(struct instrument *instrument, struct lm_error *err)
{
	struct session *session = instrument->user;
	struct lm_target *target = instrument->target;
	struct measurement *measurement = session->measurement;
	bool samples = asks_to_hear(session, "samples");
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = samples ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
		.sample_period = SAMPLE_PERIOD_NS,
		.sample_type = PERF_SAMPLE_IP,
		.exclude_kernel = !samples,
		.exclude_hv = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = 1,
		.namespaces = asks_to_hear(session, "namespaces"),
	};
	LM_OPTIONS(lm_sampler_event, event, .attr = &attr);
	int ret;

	if (asks_to_hear(session, "nothing"))
		return 0;
	ret = lm_recording_new(&session->recording, err)
		      ?: lm_sampler_new(measurement->context, target, session->recording, NULL,
					&instrument->sampler, err);
	if (!ret)
		ret = lm_sampler_add(instrument->sampler, &event, err);
	if (ret >= 0)
		ret = lm_sampler_open(instrument->sampler, err);
	if (attr.namespaces && (ret == -EACCES || ret == -EPERM)) {
		json_object_set_new(measurement->readings, "refused",
				    json_string("the kernel emits NAMESPACES records only with "
						"CAP_PERFMON; run as root"));
		lm_sampler_free(TAKE(instrument->sampler));
		return 0;
	}
	return ret
		       ?: lm_sampler_start(instrument->sampler,
					   census_start(&session->emitted,
							lm_target_command_pid(target),
							measurement->readings, "emitted"),
					   err);
}

static int stop_listening(struct instrument *instrument, struct lm_error *err)
{
	return instrument->sampler ? lm_sampler_finish(instrument->sampler, err) : 0;
}

static int synthesize_tasks(const struct measurement *measurement, pid_t pid, struct lm_sink sink,
			    struct lm_error *err)
{
	const json_t *with = measurement->with;
	const char *scope = with_text(with, "scope", "process");
	LM_OPTIONS(lm_synth_options, options, .data = with_flag(with, "data", true),
		   .no_query = !with_flag(with, "query", true),
		   .time_limit_ns = (uint64_t)with_number(with, "time-limit-ns", 0),
		   .workers = (unsigned int)with_number(with, "workers", 1));
	AUTO(lm_thread_map) *threads = NULL;

	if (strcmp(scope, "machine") == 0)
		return lm_synth_machine(measurement->context, &options, sink, err);
	if (strcmp(scope, "process") == 0)
		return lm_synth_process(measurement->context, pid, &options, sink, err);
	return lm_thread_map_new(&threads, err) ?:
	       lm_thread_map_add_process(threads, measurement->context, pid, err) ?:
	       lm_synth_threads(measurement->context, threads, &options, sink, err);
}

/* @pid is 0 for a check that has no command. */
static int synthesize(const struct measurement *measurement, pid_t pid, struct lm_error *err)
{
	struct census census;
	struct lm_sink sink = census_start(&census, pid, measurement->readings, "synthesized");
	int ret = pid ? synthesize_tasks(measurement, pid, sink, err) : 0;

	if (ret || (pid && !with_flag(measurement->with, "kernel", false)))
		return ret;
	json_object_set_new(measurement->readings, "landmarks",
			    read_landmarks(measurement->context));
	return lm_synth_kernel(measurement->context, sink, err)
		       ?: lm_synth_modules(measurement->context, sink, err);
}

static int begin(struct instrument *instrument, struct lm_error *err)
{
	const struct session *session = instrument->user;

	return synthesize(session->measurement, lm_target_command_pid(instrument->target), err);
}

static int measure(struct measurement *measurement, struct lm_error *err)
{
	struct session session = { .measurement = measurement };
	struct instrument instrument = { .user = &session,
					 .over_regions = true,
					 .open = listen_to_kernel,
					 .enable = begin,
					 .disable = stop_listening };
	int ret = measurement->argv ? record_command(measurement->recorder, &instrument, err)
				    : synthesize(measurement, 0, err);

	lm_sampler_free(instrument.sampler);
	lm_recording_free(session.recording);
	return ret;
}

static const struct probe_option options[] = {
	{ .name = "scope",
	  .kind = WITH_CHOICE,
	  .choices = "process|threads|machine",
	  .description = "synthesize the process (default), its thread map, or the whole machine" },
	{ .name = "workers",
	  .kind = WITH_INTEGER,
	  .minimum = 1,
	  .maximum = 256,
	  .description = "threads that read the whole machine" },
	{ .name = "data",
	  .kind = WITH_FLAG,
	  .description = "include mappings that are not executable (default true)" },
	{ .name = "query",
	  .kind = WITH_FLAG,
	  .description = "use PROCMAP_QUERY where the kernel has it (default true)" },
	{ .name = "time-limit-ns",
	  .kind = WITH_INTEGER,
	  .minimum = 0,
	  .maximum = 1e12,
	  .description = "the time limit for the mappings" },
	{ .name = "kernel",
	  .kind = WITH_FLAG,
	  .description =
		  "synthesize the kernel and its modules too, as a check without a command does" },
	{ .name = "emitted",
	  .kind = WITH_CHOICE,
	  .choices = "nothing|records|namespaces|samples",
	  .description = "compare with the kernel's own records; with NAMESPACES too; with timer "
			 "samples too" },
	{ 0 },
};

static const struct probe_metric metrics[] = {
	{ .name = "threads.synthesized", .description = "threads that were synthesized" },
	{ .name = "threads.compared", .description = "threads that were stated or synthesized" },
	{ .name = "threads.wrong",
	  .description = "those missing, extra or misnamed",
	  .better = BETTER_LOWER },
	{ .name = "mappings.synthesized", .description = "mappings that were synthesized" },
	{ .name = "mappings.truncated",
	  .description = "those flagged as cut short by the time limit" },
	{ .name = "mappings.compared", .description = "mappings that were stated" },
	{ .name = "mappings.wrong",
	  .description = "those missing, different, or present though not asked for",
	  .better = BETTER_LOWER },
	{ .name = "namespaces.compared", .description = "namespaces that threads stated" },
	{ .name = "namespaces.distinct", .description = "different ones among them" },
	{ .name = "namespaces.wrong",
	  .description = "those missing or different",
	  .better = BETTER_LOWER },
	{ .name = "emitted.*.compared",
	  .description = "threads, mappings or namespaces compared with the kernel's records" },
	{ .name = "emitted.*.wrong", .description = "those that differ", .better = BETTER_LOWER },
	{ .name = "image.compared",
	  .description = "symbols at the ends of the kernel's code and in its data" },
	{ .name = "image.wrong",
	  .description = "those outside the kernel's mapping",
	  .better = BETTER_LOWER },
	{ .name = "modules.compared", .description = "first and last functions of modules" },
	{ .name = "modules.wrong",
	  .description = "those outside their module's mapping",
	  .better = BETTER_LOWER },
	{ .name = "samples.kernel", .description = "timer samples taken in the kernel" },
	{ .name = "samples.mapped_share",
	  .description = "their share that lies in a synthesized mapping",
	  .better = BETTER_HIGHER },
	{ 0 },
};

static const struct probe synth = {
	.name = "synth",
	.summary =
		"compares records made from /proc with the ground truth and with the kernel's own",
	.command = COMMAND_OPTIONAL,
	.evidence = EVIDENCE_KERNEL,
	.options = options,
	.metrics = metrics,
	.measure = measure,
	.evaluate = compare_censuses,
};
REGISTER(probe, synth);
