/*
 * AUX data arrives in large blocks, long after the records that tell whose it is and what was
 * mapped, and an idle CPU never says that it has nothing older to send. So from the first word of
 * SPE on, both wait in one queue, whose oldest leave only when it is full.
 */
#include "decode/spe.h"

#include "base/error.h"
#include "decode/spe_source.h"
#include "decode/spe_stream.h"
#include "decode/spe_threads.h"
#include "language.h"
#include "record/sorter.h"

#include <inttypes.h>

/* Room for two blocks of every CPU: a waiting sample is about twice the size of its packets. */
#define HELD_PER_AUX_BYTE 4
/* For CPUs that fill their blocks more slowly than the others: about a million samples. */
#define DEFAULT_SLACK ((size_t)128 << 20)

/* Without time stamps, the end of the recording is when most is known to be mapped. */
#define AFTER_ALL_OTHERS (UINT64_MAX - 1)

struct lm_spe_decoder {
	const struct lm_context *context;
	const struct lm_recording *recording;
	struct lm_sink output;
	struct lm_recording *own_recording; /* holds @event */
	const struct lm_record_event *event;
	const struct lm_spe_codes *codes;
	struct lm_time_conv_record conversion;
	struct lm_spe_streams streams;
	struct lm_spe_threads threads;

	struct lm_record_queue *held; /* NULL until the stream turns out to be SPE */
	size_t slack;
	uint64_t newest_delivered;
	uint64_t late; /* samples that came after newer records had left */
};

bool lm_spe_is_recorded(const struct lm_recording *recording)
{
	const char *architecture = lm_recording_text(recording, LM_RECORDING_ARCHITECTURE);
	unsigned int flags = lm_recording_flags(recording);

	/* A pipe's header has no list of features. */
	if (flags & LM_RECORDING_PIPE)
		return !architecture || !starts_with(architecture, "x86");
	return flags & LM_RECORDING_AUXTRACE;
}

int lm_spe_decoder_new(const struct lm_context *context, const struct lm_recording *recording,
		       struct lm_sink output, struct lm_spe_decoder **made, struct lm_error *err)
{
	struct lm_spe_decoder *decoder = malloc(sizeof(*decoder));

	if (!decoder)
		return LM_FAIL_MEMORY(err);
	*decoder = (struct lm_spe_decoder){
		.context = context, .recording = recording, .output = output, .slack = DEFAULT_SLACK
	};
	lm_spe_streams_init(&decoder->streams);
	lm_spe_threads_init(&decoder->threads);
	*made = decoder;
	return 0;
}

void lm_spe_decoder_free(struct lm_spe_decoder *decoder)
{
	if (!decoder)
		return;
	lm_spe_streams_release(&decoder->streams);
	lm_spe_threads_release(&decoder->threads);
	lm_record_queue_free(decoder->held);
	lm_recording_free(decoder->own_recording);
	free(decoder);
}

void lm_spe_decoder_set_slack(struct lm_spe_decoder *decoder, size_t bytes)
{
	decoder->slack = bytes;
}

static int pass_on(struct lm_spe_decoder *decoder, const struct lm_record *record,
		   struct lm_error *err)
{
	if (lm_spe_threads_follow(&decoder->threads, record))
		return LM_FAIL_MEMORY(err);
	return lm_sink_deliver(decoder->output, record, err);
}

static int deliver_sample(struct lm_spe_decoder *decoder, const struct lm_record *held,
			  struct lm_error *err)
{
	struct lm_record record = *held;

	record.bytes = NULL;
	decoder->late += record.sample.time < decoder->newest_delivered;
	if (record.sample.time == AFTER_ALL_OTHERS)
		record.sample.time = UINT64_MAX;
	lm_spe_threads_identify(&decoder->threads, &record.sample);
	return lm_sink_deliver(decoder->output, &record, err);
}

static int leave_queue(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct lm_spe_decoder *decoder = user;

	decoder->newest_delivered = MAX(decoder->newest_delivered, lm_record_time(record));
	return record->event == decoder->event ? deliver_sample(decoder, record, err)
					       : pass_on(decoder, record, err);
}

static int make_event(struct lm_spe_decoder *decoder, struct lm_error *err)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_ADDR |
			       PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC,
	};
	int result = lm_recording_new(&decoder->own_recording, err);

	if (!result)
		result = lm_recording_add_event(decoder->own_recording, &attr, "memory",
						&decoder->event, err);
	/* The event is ours to renumber, since nothing ever looks it up. */
	if (!result)
		((struct lm_record_event *)decoder->event)->index =
			lm_recording_event_count(decoder->recording);
	return result;
}

static int begin_spe(struct lm_spe_decoder *decoder, struct lm_error *err)
{
	struct lm_sink in_order = { .deliver = leave_queue, .user = decoder };

	decoder->codes =
		lm_spe_codes_of(lm_recording_text(decoder->recording, LM_RECORDING_CPU_ID));
	return make_event(decoder, err) ?: lm_record_queue_new(in_order, &decoder->held, err);
}

/* As struct perf_event_mmap_page describes it. 0 when there is no stamp or no conversion. */
static uint64_t perf_time(const struct lm_time_conv_record *conversion, uint64_t ticks)
{
	uint64_t whole, fraction;

	if (!ticks || !conversion->multiplier || conversion->shift >= 64)
		return 0;
	if (conversion->is_short)
		ticks = conversion->cycles + ((ticks - conversion->cycles) & conversion->mask);
	whole = ticks >> conversion->shift;
	fraction = ticks - (whole << conversion->shift);
	return conversion->zero + whole * conversion->multiplier +
	       (fraction * conversion->multiplier >> conversion->shift);
}

/* An AUX area that belongs to no CPU belongs to one thread. */
static int32_t stated_thread(const struct lm_auxtrace_record *block,
			     const struct lm_spe_record *operation)
{
	if (block->cpu == -1 && block->tid != -1)
		return block->tid;
	return operation->has_context ? (int32_t)operation->context : -1;
}

static int hold_operation(void *user, const struct lm_auxtrace_record *block,
			  const struct lm_spe_record *operation, struct lm_error *err)
{
	struct lm_spe_decoder *decoder = user;
	uint16_t mode = operation->privileged ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	uint64_t time = perf_time(&decoder->conversion, operation->timestamp);
	struct lm_record record = {
		.type = PERF_RECORD_SAMPLE,
		.misc = mode,
		.event = decoder->event,
		.sample = { .event = decoder->event,
			    .misc = mode,
			    .tid = stated_thread(block, operation),
			    .cpu = block->cpu,
			    .time = lm_time_is_known(time) ? time : AFTER_ALL_OTHERS,
			    .ip = operation->ip,
			    .address = operation->address,
			    .physical_address = operation->physical_address,
			    .period = 1,
			    .weight = operation->latency,
			    .data_source = lm_spe_data_source(operation, decoder->codes) },
	};

	if (operation->kind == LM_SPE_OTHER)
		return 0;
	return lm_sink_deliver(lm_record_queue_sink(decoder->held), &record, err);
}

static int take_block(struct lm_spe_decoder *decoder, const struct lm_record *record,
		      struct lm_error *err)
{
	int result = lm_spe_streams_decode(&decoder->streams, &record->auxtrace, hold_operation,
					   decoder, err);
	size_t room = decoder->slack + HELD_PER_AUX_BYTE * decoder->streams.round_size;

	result = result ?: lm_record_queue_shrink(decoder->held, room, err);
	return result ?: pass_on(decoder, record, err);
}

static bool announces_spe(const struct lm_record *record)
{
	return record->type == LM_RECORD_AUXTRACE_INFO &&
	       record->auxtrace_info.kind == LM_AUXTRACE_ARM_SPE;
}

static int take_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct lm_spe_decoder *decoder = user;

	if (record->type == LM_RECORD_TIME_CONV)
		decoder->conversion = record->time_conv;
	if (!decoder->own_recording && announces_spe(record))
		return begin_spe(decoder, err) ?: pass_on(decoder, record, err);
	if (!decoder->held)
		return pass_on(decoder, record, err);
	if (record->type == LM_RECORD_AUXTRACE)
		return take_block(decoder, record, err);
	/* A round would release what the queue holds, and would promise what is not true. */
	if (record->type == LM_RECORD_FINISHED_ROUND)
		return 0;
	if (!lm_time_is_known(lm_record_time(record)))
		return pass_on(decoder, record, err);
	return lm_sink_deliver(lm_record_queue_sink(decoder->held), record, err);
}

struct lm_sink lm_spe_decoder_sink(struct lm_spe_decoder *decoder)
{
	return (struct lm_sink){ .deliver = take_record, .user = decoder };
}

int lm_spe_decoder_finish(struct lm_spe_decoder *decoder, struct lm_error *err)
{
	int result = decoder->held ? lm_record_queue_flush(decoder->held, UINT64_MAX, err) : 0;

	lm_spe_streams_end(&decoder->streams);
	if (decoder->streams.damaged)
		lm_context_warn(decoder->context,
				"%" PRIu64
				" SPE records are damaged or cut short, and are left out",
				decoder->streams.damaged);
	if (decoder->late)
		lm_context_warn(decoder->context,
				"%" PRIu64 " SPE samples came too late to be put in order, and may "
				"lack their thread; record for less time, or with a longer period",
				decoder->late);
	return result;
}
