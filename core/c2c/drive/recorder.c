/*
 *   hardware:  sampler --> resolver, writer
 *   timer:     sampler --> inference --> resolver, heap objects --> writer
 *
 * The resolver learns which binaries were mapped, so that the file can name their build ids.
 */
#include "base/error.h"
#include "base/options.h"
#include "infer/heap_stage.h"
#include "language.h"
#include "machine/cpu_map.h"
#include "machine/topology.h"
#include "sample/memory_source.h"
#include "temporary.h"

#include <linesman/c2c_recorder.h>
#include <linesman/symbol.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define PRIVATE_FILE "/perf.data"

/* Bounds what a killed recorder loses. Each wake-up takes a CPU from the program for a moment. */
#define IDLE_TIMEOUT_MS 250
/*
 * A tick takes about 500 bytes, and a ring should hold a fifth of a second of them. Up to
 * FAST_TIMER hertz the default one nearly does, and leaves locked memory for the watchpoints.
 */
#define RING_BYTES_PER_HERTZ 100
#define FAST_TIMER 4096
#define LARGEST_TIMER_RING (4 << 20)

struct lm_c2c_recorder {
	const struct lm_context *context;
	struct lm_target *target;
	struct lm_c2c_recorder_options options;
	struct lm_memory_options memory;
	struct lm_c2c_recorder_summary summary;
	struct lm_error fallback;
	struct lm_error detachment;
	char private_folder[PATH_MAX]; /* which holds @path, if the caller named none */
	char path[PATH_MAX + sizeof(PRIVATE_FILE)];

	struct lm_recording *header; /* of the file */
	struct lm_recording *ticks; /* what the timer source samples, which is not written */
	struct lm_sampler *sampler;
	struct lm_resolver *resolver;
	struct lm_infer *infer;
	struct lm_heap_stage *heap;
	struct lm_writer *writer;
	bool tried;
	bool enabled;
	bool finished;
	int timeout_ms;
};

DEFINE_AUTO(lm_c2c_recorder);
DEFINE_AUTO(lm_topology);

int lm_c2c_recorder_new(const struct lm_context *context, struct lm_target *target,
			const struct lm_c2c_recorder_options *options,
			struct lm_c2c_recorder **recorder, struct lm_error *err)
{
	AUTO(lm_c2c_recorder) *made = calloc(1, sizeof(*made));
	int result;

	if (!made)
		return LM_FAIL_MEMORY(err);
	made->context = context;
	made->target = target;
	result = lm_options_copy(&made->options, sizeof(made->options), options, err)
			 ?: lm_options_copy(&made->memory, sizeof(made->memory),
					    made->options.memory, err);
	if (result)
		return result;
	if ((unsigned int)made->options.source > LM_C2C_WITH_TIMER)
		return LM_FAIL(err, -EINVAL, "the source option is not valid");
	*recorder = TAKE(made);
	return 0;
}

static void close_source(struct lm_c2c_recorder *recorder)
{
	lm_infer_free(TAKE(recorder->infer));
	lm_heap_stage_free(TAKE(recorder->heap));
	lm_sampler_free(TAKE(recorder->sampler));
	lm_resolver_free(TAKE(recorder->resolver));
	lm_recording_free(TAKE(recorder->ticks));
	lm_recording_free(TAKE(recorder->header));
}

void lm_c2c_recorder_free(struct lm_c2c_recorder *recorder)
{
	if (!recorder)
		return;
	lm_writer_free(recorder->writer);
	close_source(recorder);
	if (*recorder->private_folder) {
		unlink(recorder->path);
		rmdir(recorder->private_folder);
	}
	free(recorder);
}

static int write_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct lm_c2c_recorder *recorder = user;

	return lm_sink_deliver(lm_writer_sink(recorder->writer), record, err);
}

static int resolve_and_write(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct lm_c2c_recorder *recorder = user;

	return lm_resolver_add(recorder->resolver, record, err) ?: write_record(user, record, err);
}

static int new_sampler(struct lm_c2c_recorder *recorder, struct lm_recording *events,
		       unsigned int tracking, struct lm_error *err)
{
	LM_OPTIONS(lm_sampler_options, options,
		   .tracking = LM_TRACK_TASKS | LM_TRACK_CODE | LM_TRACK_DATA | tracking,
		   .ring_size = recorder->options.ring_size,
		   .start_disabled = recorder->options.start_disabled);
	LM_OPTIONS(lm_resolver_options, resolving, .live = true, .identify_in = recorder->header);

	recorder->summary.sampled = events;
	return lm_resolver_new(recorder->context, &resolving, &recorder->resolver, err)
		       ?: lm_sampler_new(recorder->context, recorder->target, events, &options,
					 &recorder->sampler, err);
}

static bool has_one_l2(const struct lm_context *context)
{
	AUTO(lm_topology) *topology = NULL;

	return lm_topology_load(context, LM_TOPOLOGY_CACHES, &topology, NULL) == 0 &&
	       lm_topology_count_caches(topology, 2, lm_topology_cpus(topology)) == 1;
}

static bool lacks_some_cpus(const struct lm_context *context, const struct lm_memory_source *source)
{
	AUTO(lm_cpu_map) *allowed = NULL;
	AUTO(lm_cpu_map) *lacking = NULL;

	return lm_cpu_map_allowed(context, &allowed, NULL) == 0 &&
	       lm_memory_source_cpus(source, allowed, false, &lacking, NULL) == 0 &&
	       lm_cpu_map_count(lacking);
}

/* Refuses hardware that would miss lines, where the timer finds them. */
static int check_fitness(const struct lm_c2c_recorder *recorder,
			 const struct lm_memory_source *source, struct lm_error *err)
{
	if (recorder->options.source != LM_C2C_WITH_BEST)
		return 0;
	if (lacks_some_cpus(recorder->context, source))
		return LM_FAIL(err, -ENODEV, "only some of the CPUs have %s", source->name);
	if (has_one_l2(recorder->context))
		return LM_FAIL(err, -ENODEV,
			       "all cores share one L2 cache, within which %s shows "
			       "no transfer",
			       source->name);
	return lm_memory_source_try(recorder->context, source, NULL, err);
}

static int open_hardware(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	AUTO(lm_memory_source) *source = NULL;
	int result = lm_memory_source_find(recorder->context, &source, err);

	if (result)
		return result;
	if (source->blind_spot && recorder->options.source == LM_C2C_WITH_BEST)
		return LM_FAIL(err, -ENODEV, "%s", source->blind_spot);
	result = lm_recording_new(&recorder->header, err)
			 ?: new_sampler(recorder, recorder->header, LM_TRACK_KERNEL, err);
	if (result)
		return result;
	result = lm_sampler_add_memory(recorder->sampler, &recorder->memory, err);
	recorder->summary.bad_options = result == -EINVAL || result == -ERANGE;
	result = result ?: check_fitness(recorder, source, err);
	result = result ?: lm_sampler_open(recorder->sampler, err);
	if (result)
		return result;
	recorder->summary.evidence = LM_C2C_HARDWARE;
	recorder->summary.source_name = source->name;
	recorder->summary.blind_spot = source->blind_spot;
	return 0;
}

static int add_inference(struct lm_c2c_recorder *recorder, const struct lm_infer_options *options,
			 struct lm_error *err)
{
	struct lm_sink output = { .deliver = write_record, .user = recorder };
	int result;

	recorder->heap = lm_heap_stage_new(recorder->resolver, recorder->sampler, output);
	if (!recorder->heap)
		return LM_FAIL_MEMORY(err);
	result = lm_infer_new(recorder->context, options, recorder->sampler, recorder->header,
			      recorder->resolver, lm_heap_stage_sink(recorder->heap),
			      &recorder->infer, err);
	if (result || recorder->options.no_allocations)
		return result;
	return lm_heap_stage_track(recorder->heap, recorder->target, recorder->header, err);
}

static int open_timer(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	const struct lm_memory_options *memory = &recorder->memory;
	LM_OPTIONS(lm_infer_options, options, .frequency = (unsigned int)memory->frequency,
		   .no_watchpoints = recorder->options.no_watchpoints, .kernel = !memory->user_only,
		   .call_chains = memory->call_chains, .stack_size = memory->stack_size);
	int result;

	if (memory->kernel_only)
		return LM_FAIL(err, -EOPNOTSUPP,
			       "the timer source sees only user space; the kernel's accesses need "
			       "memory sampling in hardware");
	if (!recorder->options.ring_size && memory->call_chains && memory->stack_size)
		recorder->options.ring_size = LARGEST_TIMER_RING;
	if (!recorder->options.ring_size && memory->frequency > FAST_TIMER)
		recorder->options.ring_size =
			MIN(memory->frequency * RING_BYTES_PER_HERTZ, LARGEST_TIMER_RING);
	recorder->summary.evidence = LM_C2C_INFERRED;
	recorder->summary.source_name = "the timer source";
	result = lm_recording_new(&recorder->header, err);
	result = result ?: lm_recording_new(&recorder->ticks, err);
	result = result ?: new_sampler(recorder, recorder->ticks, 0, err);
	result = result ?: add_inference(recorder, &options, err);
	recorder->summary.bad_options = result == -EINVAL || result == -ERANGE;
	return result ?: lm_sampler_open(recorder->sampler, err);
}

static int open_source(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	struct lm_error *refusal = &recorder->fallback;

	if (recorder->options.source == LM_C2C_WITH_TIMER)
		return open_timer(recorder, err);
	if (open_hardware(recorder, refusal) == 0)
		return 0;
	if (recorder->options.source == LM_C2C_WITH_HARDWARE || recorder->summary.bad_options)
		return LM_FAIL(err, refusal->code, "%s%s",
			       refusal->code == -ENODEV ? "no memory sampling in hardware: " : "",
			       refusal->message);
	close_source(recorder);
	recorder->summary.fallback_reason = refusal->message;
	return open_timer(recorder, err);
}

static int choose_path(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	const char *parent = temporary_folder();
	char *folder = recorder->private_folder;

	if (recorder->options.path) {
		snprintf(recorder->path, sizeof(recorder->path), "%s", recorder->options.path);
		return 0;
	}
	snprintf(folder, sizeof(recorder->private_folder), "%s/linesman-XXXXXX", parent);
	if (!mkdtemp(folder)) {
		*folder = 0;
		return LM_FAIL_SYSTEM(err, errno, "cannot keep the recording in %s", parent);
	}
	stpcpy(stpcpy(recorder->path, folder), PRIVATE_FILE);
	return 0;
}

static int open_file(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	bool needs_memory_map = !recorder->infer && recorder->memory.physical_addresses;
	int result = lm_recording_describe_machine(
		recorder->header, recorder->context,
		LM_TOPOLOGY_CACHES | (needs_memory_map ? LM_TOPOLOGY_MEMORY : 0), err);

	if (!result && recorder->options.command_line)
		result = lm_recording_set_command_line(recorder->header,
						       recorder->options.command_line, err);
	if (result)
		return result;
	result = choose_path(recorder, err)
			 ?: lm_writer_open(recorder->path, recorder->header, NULL,
					   &recorder->writer, err);
	recorder->summary.bad_options = result != 0;
	return result;
}

int lm_c2c_recorder_start(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	struct lm_sink direct = { .deliver = resolve_and_write, .user = recorder };
	int result;

	if (recorder->tried)
		return LM_FAIL(err, -EINVAL, "a recorder starts only once");
	recorder->tried = true;
	/* A held command keeps the old limit. */
	lm_raise_open_file_limit();
	result = open_source(recorder, err) ?: open_file(recorder, err);
	if (result)
		return result;
	recorder->summary.totals = lm_sampler_totals(recorder->sampler);
	recorder->summary.inferred = recorder->infer ? lm_infer_totals(recorder->infer) : NULL;
	recorder->enabled = !recorder->options.start_disabled;
	return lm_sampler_start(recorder->sampler,
				recorder->infer ? lm_infer_sink(recorder->infer) : direct, err)
		       ?: lm_c2c_recorder_drain(recorder, err);
}

int lm_c2c_recorder_fd(const struct lm_c2c_recorder *recorder)
{
	return lm_sampler_fd(recorder->sampler);
}

int lm_c2c_recorder_timeout_ms(const struct lm_c2c_recorder *recorder)
{
	return recorder->timeout_ms;
}

static int move_watchpoints(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	int result = 0;

	recorder->timeout_ms = IDLE_TIMEOUT_MS;
	if (recorder->infer && recorder->enabled)
		result = lm_infer_watch(recorder->infer, &recorder->timeout_ms, err);
	if (recorder->timeout_ms < 0 || recorder->timeout_ms > IDLE_TIMEOUT_MS)
		recorder->timeout_ms = IDLE_TIMEOUT_MS;
	return result;
}

int lm_c2c_recorder_drain(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	return lm_sampler_drain(recorder->sampler, err) ?: move_watchpoints(recorder, err);
}

int lm_c2c_recorder_enable(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	recorder->enabled = true;
	return lm_sampler_enable(recorder->sampler, err) ?: lm_c2c_recorder_drain(recorder, err);
}

int lm_c2c_recorder_disable(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	recorder->enabled = false;
	return lm_sampler_disable(recorder->sampler, err);
}

int lm_c2c_recorder_finish(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	int result = lm_sampler_finish(recorder->sampler, err);

	if (!result && recorder->infer)
		result = lm_infer_finish(recorder->infer, err);
	result = result ?: lm_resolver_save_build_ids(recorder->resolver, recorder->header, err);
	result = result ?: lm_writer_finish(recorder->writer, err);
	recorder->summary.file_size = lm_writer_size(recorder->writer);
	if (lm_sampler_check_attached(recorder->sampler, &recorder->detachment))
		recorder->summary.detachment = recorder->detachment.message;
	recorder->finished = !result;
	return result;
}

int lm_c2c_recorder_run(struct lm_c2c_recorder *recorder, struct lm_error *err)
{
	int result = lm_c2c_recorder_start(recorder, err) ?: lm_target_start(recorder->target, err);

	while (!result && !lm_target_wait(recorder->target, 0))
		result = lm_sampler_poll(recorder->sampler, -1, recorder->timeout_ms, err)
				 ?: move_watchpoints(recorder, err);
	return result ?: lm_c2c_recorder_finish(recorder, err);
}

int lm_c2c_recorder_read(const struct lm_c2c_recorder *recorder,
			 const struct lm_c2c_options *options, struct lm_c2c **c2c,
			 struct lm_error *err)
{
	if (!recorder->finished)
		return LM_FAIL(err, -EINVAL, "the recorder has not finished");
	if (!strcmp(recorder->path, "-"))
		return LM_FAIL(err, -ESPIPE, "a recording on standard output cannot be read back");
	return lm_c2c_read_file(recorder->context, recorder->path, options, c2c, err);
}

const struct lm_c2c_recorder_summary *
lm_c2c_recorder_summary(const struct lm_c2c_recorder *recorder)
{
	return &recorder->summary;
}
