/* Tells a counter that does not work from one that had nothing to count. */
#include "count/counters.h"
#include "event/names.h"

/* Each makes a system call, for the events that count only the kernel. */
#define TRIAL_TURNS 100

/* A count and its times are not read at one instant, so a shorter run proves nothing. */
#define SHORTEST_RUN_NS 10000

DEFINE_AUTO(lm_counters);
DEFINE_AUTO(lm_cpu_map);

enum trial {
	TRIAL_UNDECIDED, /* it did not open, or got no counter */
	TRIAL_COUNTED,
	TRIAL_STAYED_AT_ZERO,
};

/* Whether no code can run without causing the event. */
static bool is_inevitable(const struct perf_event_attr *attr)
{
	uint64_t event = attr->config & PERF_HW_EVENT_MASK;

	if (attr->exclude_host || (attr->exclude_user && attr->exclude_kernel))
		return false;
	if (attr->type != PERF_TYPE_HARDWARE)
		return lm_is_clock(attr);
	return event == PERF_COUNT_HW_CPU_CYCLES || event == PERF_COUNT_HW_INSTRUCTIONS ||
	       event == PERF_COUNT_HW_BRANCH_INSTRUCTIONS || event == PERF_COUNT_HW_REF_CPU_CYCLES;
}

bool lm_count_is_dead(const struct lm_count *count)
{
	const struct perf_event_attr *attr = count->event->attr;

	/* A multiplexed counter may have had its turns while the CPU was halted. */
	return count->status == LM_COUNTED && !count->sum.value &&
	       count->sum.time_running >= MAX(count->sum.time_enabled, SHORTEST_RUN_NS) &&
	       is_inevitable(attr) && !attr->exclude_user && !attr->exclude_kernel &&
	       !attr->exclude_idle;
}

static enum trial count_a_loop(const struct lm_context *context, const struct lm_event *event)
{
	AUTO(lm_event_list) *events = NULL;
	AUTO(lm_counters) *counters = NULL;
	const struct lm_counts *counts;
	struct lm_count total;

	if (lm_event_list_new(context, &events, NULL) || lm_event_list_add(events, event, NULL) ||
	    lm_counters_open(context, events, NULL, &counters, NULL) ||
	    lm_counters_enable(counters, NULL))
		return TRIAL_UNDECIDED;
	for (volatile int turn = 0; turn < TRIAL_TURNS; turn++)
		getppid();
	if (lm_counters_read(counters, &counts, NULL))
		return TRIAL_UNDECIDED;
	lm_counts_total(counts, 0, &total);
	if (total.sum.value)
		return TRIAL_COUNTED;
	return total.status == LM_COUNTED && total.sum.time_running >= total.sum.time_enabled
		       ? TRIAL_STAYED_AT_ZERO
		       : TRIAL_UNDECIDED;
}

/* The calling thread moves to the event's kind of core, and back. */
static bool stays_at_zero(const struct lm_context *context, const struct lm_event *event)
{
	AUTO(lm_cpu_map) *allowed = NULL;
	enum trial trial;

	if (event->cpus &&
	    (lm_cpu_map_allowed(context, &allowed, NULL) || lm_cpu_map_bind(event->cpus, 0, NULL)))
		return false;
	trial = count_a_loop(context, event);
	if (allowed)
		lm_cpu_map_bind(allowed, 0, NULL);
	return trial == TRIAL_STAYED_AT_ZERO;
}

/* Tries the generic event @config on the PMU of @event. */
static bool witness_stays_at_zero(const struct lm_context *context, const struct lm_event *event,
				  uint64_t config)
{
	const struct perf_event_attr *like = event->attr;
	bool generic = like->type == PERF_TYPE_HARDWARE || like->type == PERF_TYPE_HW_CACHE;
	uint64_t pmu = generic ? like->config >> PERF_PMU_TYPE_SHIFT : like->type;
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = config | (event->cpus ? pmu << PERF_PMU_TYPE_SHIFT : 0),
	};

	return stays_at_zero(
		context,
		&(struct lm_event){ .name = event->name, .attr = &attr, .cpus = event->cpus });
}

static bool fails_trial(const struct lm_context *context, const struct lm_event *event)
{
	if (is_inevitable(event->attr))
		return stays_at_zero(context, event);
	if (!lm_is_core_type(event->attr->type) && (!event->cpus || event->uncore))
		return false;
	return witness_stays_at_zero(context, event, PERF_COUNT_HW_CPU_CYCLES) &&
	       witness_stays_at_zero(context, event, PERF_COUNT_HW_INSTRUCTIONS);
}

bool lm_counters_dead(struct lm_counters *counters, size_t event)
{
	struct event_state *state;
	struct lm_count total;

	if (event >= counters->events->count)
		return false;
	state = &counters->states[event];
	if (state->has_counted)
		return false;
	lm_counts_total(&counters->counts.total, event, &total);
	state->has_counted = total.sum.value;
	if (total.status != LM_COUNTED || state->has_counted)
		return false;
	if (!state->tried)
		state->dead =
			lm_count_is_dead(&total) || fails_trial(counters->context, total.event);
	state->tried = true;
	return state->dead;
}
