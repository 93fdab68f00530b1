#include "infer/timer.h"

#include "base/error.h"
#include "clock.h"
#include "infer/registers.h"
#include "sample/sampler.h"

/* A prime, so as not to keep step with a program's own timers. */
#define DEFAULT_FREQUENCY 997
#define FREQUENCY_LIMIT 100000 /* the kernel's timer does not go faster */
/* Enough for the locals of most unoptimised functions. */
#define STACK_SAMPLE_SIZE 256

static struct perf_event_attr timer_attr(const struct lm_infer_options *options)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000 * NS_PER_MS / (options->frequency ?: DEFAULT_FREQUENCY),
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER |
			       PERF_SAMPLE_STACK_USER |
			       (options->call_chains ? PERF_SAMPLE_CALLCHAIN : 0),
		.sample_regs_user = lm_sampled_register_mask(),
		.sample_stack_user =
			MAX(options->call_chains ? options->stack_size : 0, STACK_SAMPLE_SIZE),
		.exclude_kernel = !options->kernel,
		.exclude_hv = 1,
		.exclude_idle = 1,
		.exclude_callchain_kernel = 1,
	};
}

int lm_timer_add(struct lm_timer *timer, const struct lm_infer_options *options,
		 struct lm_sampler *sampler, struct lm_infer_output *output,
		 struct lm_recording *recording, struct lm_error *err)
{
	const struct perf_event_attr attr = timer_attr(options);
	LM_OPTIONS(lm_sampler_event, event, .attr = &attr, .name = "cpu-clock",
		   .user_if_refused = true);
	int index;

	if (options->frequency > FREQUENCY_LIMIT)
		return LM_FAIL(err, -EINVAL,
			       "the timer cannot tick %u times a second; ask for %u or less",
			       options->frequency, FREQUENCY_LIMIT);
	index = lm_sampler_add(sampler, &event, err);
	if (index < 0)
		return index;
	sampler->events[index].may_track = true;
	*timer = (struct lm_timer){ .sampler = sampler, .output = output, .event = index };
	lm_shortfall_init(&timer->shortfall, attr.sample_period);
	return lm_infer_output_describe(output, &attr, recording, err);
}

void lm_timer_release(struct lm_timer *timer)
{
	lm_shortfall_release(&timer->shortfall);
}

bool lm_timer_take_tick(struct lm_timer *timer, struct lm_roster_thread *thread,
			const struct lm_sample *tick)
{
	uint64_t full_period = timer->shortfall.full_period;

	if (tick->period < full_period)
		thread->last_extra_tick = tick->time;
	else if (tick->time < thread->last_extra_tick + full_period)
		return false;
	lm_shortfall_tick(&timer->shortfall, tick->tid, tick->period);
	return true;
}

int lm_timer_write_count(struct lm_timer *timer, uint64_t now, struct lm_error *err)
{
	struct lm_record record = { .type = PERF_RECORD_READ };

	if (!timer->shortfall.missed ||
	    lm_sampler_count(timer->sampler, timer->event, &record.read.values.single.value))
		return 0;
	record.read.pid = record.read.tid = -1;
	record.read.values.count = 1;
	record.sample_id = (struct lm_sample_id){ .pid = -1, .tid = -1, .cpu = -1, .time = now };
	lm_shortfall_apply(&timer->shortfall, &record);
	return lm_infer_output_other(timer->output, &record, err);
}

/* Each change interrupts the threads, so a small one is not made. */
static bool is_in_effect(const struct lm_timer *timer, uint64_t period)
{
	const int32_t *wanted = timer->shortfall.spawners;

	return 2 * MAX(period, timer->period) <= 3 * MIN(period, timer->period) &&
	       (!period || !memcmp(timer->spawners, wanted, sizeof(timer->spawners)));
}

int lm_timer_adjust(struct lm_timer *timer, uint64_t now, struct lm_error *err)
{
	uint64_t period;
	int result;

	if (!lm_tick_pace_is_due(&timer->pace, &timer->shortfall, now))
		return 0;
	result = lm_timer_write_count(timer, now, err);
	period = lm_tick_pace_choose(&timer->pace, &timer->shortfall, now);
	if (result || is_in_effect(timer, period))
		return result;
	lm_sampler_close_extras(timer->sampler);
	timer->period = period;
	memcpy(timer->spawners, timer->shortfall.spawners, sizeof(timer->spawners));
	/* After a refusal the shortfall grows, and the report says so. */
	for (size_t i = 0; period && i < LM_SPAWNER_LIMIT && timer->spawners[i]; i++)
		if (lm_sampler_open_extra(timer->sampler, timer->event, timer->spawners[i],
					  period) == -ENOMEM)
			return LM_FAIL_MEMORY(err);
	return 0;
}
