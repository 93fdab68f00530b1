/*
 *   hardware:  sampler --> resolver, writer
 *   timer:     sampler --> inference --> resolver, writer
 *
 * The resolver learns which binaries were mapped, so that the file can name their build ids.
 */
#include "recorder/c2c_recording.h"

#include "base/command_line.h"
#include "base/memory.h"

#include <linesman/symbol.h>

#include <errno.h>

/* Bounds what a killed recorder loses. Each wake-up takes a CPU from the program for a moment. */
#define IDLE_TIMEOUT_MS 250
/*
 * A tick takes about 500 bytes, and a ring should hold a fifth of a second of them. Up to
 * FAST_TIMER hertz the default one nearly does, and leaves locked memory for the watchpoints.
 */
#define RING_BYTES_PER_HERTZ 100
#define FAST_TIMER 4096
#define LARGEST_TIMER_RING (4 << 20)

struct c2c_recording {
	const struct lm_context *context;
	struct lm_target *target;
	struct c2c_recording_options options;
	struct c2c_recording_summary summary;
	struct lm_error fallback;
	bool bad_input;

	struct lm_recording *header; /* of the file */
	struct lm_recording *ticks; /* what the timer source samples, which is not written */
	struct lm_sampler *sampler;
	struct lm_resolver *resolver;
	struct lm_infer *infer;
	struct lm_writer *writer;
	bool enabled;
	int timeout_ms;
};

DEFINE_AUTO(c2c_recording);
DEFINE_AUTO(lm_memory_source);

static void close_source(struct c2c_recording *recording)
{
	lm_infer_free(TAKE(recording->infer));
	lm_sampler_free(TAKE(recording->sampler));
	lm_resolver_free(TAKE(recording->resolver));
	lm_recording_free(TAKE(recording->ticks));
	lm_recording_free(TAKE(recording->header));
}

void c2c_recording_free(struct c2c_recording *recording)
{
	if (!recording)
		return;
	lm_writer_free(recording->writer);
	close_source(recording);
	free(recording);
}

static int write_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct c2c_recording *recording = user;

	return lm_sink_deliver(lm_writer_sink(recording->writer), record, err);
}

static int resolve_and_write(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct c2c_recording *recording = user;

	return lm_resolver_add(recording->resolver, record, err) ?: write_record(user, record, err);
}

static int new_sampler(struct c2c_recording *recording, struct lm_recording *events,
		       unsigned int tracking, struct lm_error *err)
{
	LM_OPTIONS(lm_sampler_options, options,
		   .tracking = LM_TRACK_TASKS | LM_TRACK_CODE | LM_TRACK_DATA | tracking,
		   .ring_size = recording->options.ring_size,
		   .start_disabled = recording->options.start_disabled);
	LM_OPTIONS(lm_resolver_options, resolving, .live = true);

	recording->summary.sampled = events;
	return lm_resolver_new(recording->context, &resolving, &recording->resolver, err)
		       ?: lm_sampler_new(recording->context, recording->target, events, &options,
					 &recording->sampler, err);
}

static int open_hardware(struct c2c_recording *recording, struct lm_error *err)
{
	AUTO(lm_memory_source) *source = NULL;
	int result = lm_memory_source_find(recording->context, &source, err);

	if (result)
		return result;
	/* Such hardware would list no line at all, where the timer finds them. */
	if (source->blind_spot && recording->options.source == C2C_SOURCE_AUTO)
		return LM_FAIL(err, -ENODEV, "%s", source->blind_spot);
	result = lm_recording_new(&recording->header, err)
			 ?: new_sampler(recording, recording->header, LM_TRACK_KERNEL, err);
	if (result)
		return result;
	result = lm_sampler_add_memory(recording->sampler, &recording->options.memory, err);
	recording->bad_input = result == -EINVAL || result == -ERANGE;
	result = result ?: lm_sampler_open(recording->sampler, err);
	if (result)
		return result;
	recording->summary.source = C2C_SOURCE_HARDWARE;
	recording->summary.source_name = source->name;
	recording->summary.blind_spot = source->blind_spot;
	return 0;
}

static int open_timer(struct c2c_recording *recording, struct lm_error *err)
{
	const struct lm_memory_options *memory = &recording->options.memory;
	LM_OPTIONS(lm_infer_options, options, .frequency = (unsigned int)memory->frequency,
		   .no_watchpoints = recording->options.no_watchpoints,
		   .kernel = !memory->user_only, .call_chains = memory->call_chains);
	struct lm_sink output = { .deliver = write_record, .user = recording };
	int result;

	if (memory->kernel_only)
		return LM_FAIL(err, -EOPNOTSUPP,
			       "the timer source sees only user space; the kernel's accesses need "
			       "memory sampling in hardware");
	if (!recording->options.ring_size && memory->frequency > FAST_TIMER)
		recording->options.ring_size =
			MIN(memory->frequency * RING_BYTES_PER_HERTZ, LARGEST_TIMER_RING);
	recording->summary.source = C2C_SOURCE_TIMER;
	recording->summary.source_name = "the timer source";
	result = lm_recording_new(&recording->header, err)
			 ?: lm_recording_new(&recording->ticks, err);
	result = result ?: new_sampler(recording, recording->ticks, 0, err);
	result = result
			 ?: lm_infer_new(recording->context, &options, recording->sampler,
					 recording->header, recording->resolver, output,
					 &recording->infer, err);
	recording->bad_input = result == -EINVAL || result == -ERANGE;
	return result ?: lm_sampler_open(recording->sampler, err);
}

static int open_source(struct c2c_recording *recording, struct lm_error *err)
{
	struct lm_error *refusal = &recording->fallback;

	if (recording->options.source == C2C_SOURCE_TIMER)
		return open_timer(recording, err);
	if (open_hardware(recording, refusal) == 0)
		return 0;
	if (recording->options.source == C2C_SOURCE_HARDWARE || recording->bad_input)
		return LM_FAIL(err, refusal->code, "%s%s",
			       refusal->code == -ENODEV ? "no memory sampling in hardware: " : "",
			       refusal->message);
	close_source(recording);
	recording->summary.fallback_reason = refusal->message;
	return open_timer(recording, err);
}

static int open_file(struct c2c_recording *recording, struct lm_error *err)
{
	bool needs_memory_map = !recording->infer && recording->options.memory.physical_addresses;
	int result = lm_recording_describe_machine(
		recording->header, recording->context,
		LM_TOPOLOGY_CACHES | (needs_memory_map ? LM_TOPOLOGY_MEMORY : 0), err);

	if (!result && command_line())
		result = lm_recording_set_command_line(recording->header, command_line(), err);
	if (result)
		return result;
	result = lm_writer_open(recording->options.path, recording->header, NULL,
				&recording->writer, err);
	recording->bad_input = result != 0;
	return result;
}

static int start(struct c2c_recording *recording, struct lm_error *err)
{
	struct lm_sink direct = { .deliver = resolve_and_write, .user = recording };

	recording->enabled = !recording->options.start_disabled;
	return lm_sampler_start(recording->sampler,
				recording->infer ? lm_infer_sink(recording->infer) : direct, err)
		       ?: c2c_recording_drain(recording, err);
}

int c2c_recording_open(const struct lm_context *context, struct lm_target *target,
		       const struct c2c_recording_options *options, struct c2c_recording **opened,
		       bool *bad_input, struct lm_error *err)
{
	AUTO(c2c_recording) *recording = xcalloc(1, sizeof(*recording));
	int result;

	/* Watchpoints and binaries take descriptors too. A held command keeps the old limit. */
	lm_raise_open_file_limit();
	recording->context = context;
	recording->target = target;
	recording->options = *options;
	recording->options.memory.size = sizeof(options->memory);
	result = open_source(recording, err) ?: open_file(recording, err) ?: start(recording, err);
	if (bad_input)
		*bad_input = recording->bad_input;
	if (!result)
		*opened = TAKE(recording);
	return result;
}

int c2c_recording_fd(const struct c2c_recording *recording)
{
	return lm_sampler_fd(recording->sampler);
}

int c2c_recording_timeout_ms(const struct c2c_recording *recording)
{
	return recording->timeout_ms;
}

int c2c_recording_drain(struct c2c_recording *recording, struct lm_error *err)
{
	int result = lm_sampler_drain(recording->sampler, err);

	recording->timeout_ms = IDLE_TIMEOUT_MS;
	if (!result && recording->infer && recording->enabled)
		result = lm_infer_watch(recording->infer, &recording->timeout_ms, err);
	if (recording->timeout_ms < 0 || recording->timeout_ms > IDLE_TIMEOUT_MS)
		recording->timeout_ms = IDLE_TIMEOUT_MS;
	return result;
}

int c2c_recording_enable(struct c2c_recording *recording, struct lm_error *err)
{
	recording->enabled = true;
	return lm_sampler_enable(recording->sampler, err) ?: c2c_recording_drain(recording, err);
}

int c2c_recording_disable(struct c2c_recording *recording, struct lm_error *err)
{
	recording->enabled = false;
	return lm_sampler_disable(recording->sampler, err);
}

int c2c_recording_finish(struct c2c_recording *recording, struct lm_error *err)
{
	struct c2c_recording_summary *summary = &recording->summary;
	int result = lm_sampler_finish(recording->sampler, err);

	result = result ?: lm_resolver_save_build_ids(recording->resolver, recording->header, err);
	result = result ?: lm_writer_finish(recording->writer, err);
	summary->totals = *lm_sampler_totals(recording->sampler);
	if (recording->infer)
		summary->inferred = *lm_infer_totals(recording->infer);
	summary->file_size = lm_writer_size(recording->writer);
	return result;
}

const struct c2c_recording_summary *c2c_recording_summary(const struct c2c_recording *recording)
{
	return &recording->summary;
}
