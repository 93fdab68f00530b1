#include "infer/output.h"

#include <time.h>

enum {
	TICK_ID = 1,
	ACCESS_ID
};

static int add_event(struct lm_recording *recording, const struct perf_event_attr *attr,
		     const char *name, uint64_t id, const struct lm_record_event **event,
		     struct lm_error *err)
{
	return lm_recording_add_event(recording, attr, name, event, err)
		       ?: lm_recording_add_id(recording, *event, id, err);
}

int lm_infer_output_describe(struct lm_infer_output *output, const struct perf_event_attr *timer,
			     struct lm_recording *recording, struct lm_error *err)
{
	struct perf_event_attr accesses = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			       PERF_SAMPLE_RAW | (timer->sample_type & PERF_SAMPLE_CALLCHAIN),
		.sample_id_all = 1,
		.exclude_kernel = timer->exclude_kernel,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	struct perf_event_attr ticks = accesses;

	ticks.config = timer->config;
	ticks.sample_period = timer->sample_period;
	ticks.mmap = ticks.mmap2 = ticks.mmap_data = ticks.comm = ticks.comm_exec = ticks.task = 1;
	accesses.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_DATA_SRC;
	return add_event(recording, &ticks, "cpu-clock", TICK_ID, &output->ticks, err)
		       ?: add_event(recording, &accesses, "inferred-accesses", ACCESS_ID,
				    &output->accesses, err);
}

static void begin_sample(struct lm_record *record, const struct lm_record_event *event,
			 uint16_t misc, const struct lm_moment *moment)
{
	*record = (struct lm_record){ .type = PERF_RECORD_SAMPLE, .misc = misc, .event = event };
	record->sample = (struct lm_sample){
		.event = event,
		.misc = misc,
		.id = event->ids[0],
		.pid = moment->pid,
		.tid = moment->tid,
		.cpu = moment->cpu,
		.time = moment->time,
		.callchain_count = moment->callchain_count,
		.callchain = moment->callchain,
	};
}

int lm_infer_output_tick(const struct lm_infer_output *output, const struct lm_sample *tick,
			 enum lm_tick_outcome outcome, struct lm_error *err)
{
	const struct lm_moment moment = lm_moment_of(tick);
	_Alignas(4) uint8_t payload[LM_TICK_PAYLOAD_SIZE];
	struct lm_record record;

	lm_tick_encode(outcome, payload);
	begin_sample(&record, output->ticks, tick->misc, &moment);
	record.sample.ip = tick->ip;
	record.sample.period = tick->period;
	record.sample.raw = (struct lm_bytes){ payload, sizeof(payload) };
	return lm_sink_deliver(output->sink, &record, err);
}

int lm_infer_output_access(const struct lm_infer_output *output, const struct lm_moment *moment,
			   const struct lm_access *access, uint64_t cost, struct lm_error *err)
{
	_Alignas(4) uint8_t payload[LM_ACCESS_PAYLOAD_SIZE];
	struct lm_record record;

	lm_access_encode(access, payload);
	begin_sample(&record, output->accesses, PERF_RECORD_MISC_USER, moment);
	record.sample.ip = access->ip;
	record.sample.address = access->address;
	record.sample.period = cost;
	record.sample.data_source = lm_access_data_source(access);
	record.sample.raw = (struct lm_bytes){ payload, sizeof(payload) };
	return lm_sink_deliver(output->sink, &record, err);
}

int lm_infer_output_other(const struct lm_infer_output *output, const struct lm_record *record,
			  struct lm_error *err)
{
	struct lm_record copy = *record;

	copy.bytes = NULL;
	copy.event = output->ticks;
	copy.sample_id.id = TICK_ID;
	if (copy.type == PERF_RECORD_LOST)
		copy.lost.id = TICK_ID;
	if (copy.type == PERF_RECORD_THROTTLE || copy.type == PERF_RECORD_UNTHROTTLE)
		copy.throttle.id = TICK_ID;
	return lm_sink_deliver(output->sink, &copy, err);
}
