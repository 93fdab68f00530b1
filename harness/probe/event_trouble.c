#include "probe/event_trouble.h"

#include "base/memory.h"
#include "probe/event_choice.h"

#include <linesman/capability.h>

#include <errno.h>

/* The tightest tolerance of a hardware count is 1%. */
#define WHOLE_TIME 0.99

DEFINE_AUTO(lm_capabilities);
DEFINE_AUTO(lm_counters);
DEFINE_AUTO(lm_event_list);

/* Every kernel that has perf events has these. */
static bool is_universal(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_DUMMY &&
	       !attr->sample_period && !attr->precise_ip;
}

/* The need event:NAME holds for what opens, and for what sysfs advertises. */
static bool meets_its_need(const struct measurement *measurement, const char *text)
{
	LM_OPTIONS(lm_capabilities_options, options, .cpus = measurement->cpus);
	AUTOFREE char *name = xasprintf("event:%s", text);
	AUTO(lm_capabilities) *capabilities = NULL;
	const struct lm_capability *capability;

	return !lm_capabilities_open(measurement->context, &options, &capabilities, NULL) &&
	       !lm_capabilities_get(capabilities, name, &capability, NULL) && capability->value;
}

bool is_broken_event(const struct measurement *measurement, const char *text,
		     const struct lm_event *event)
{
	int ret = lm_event_try(measurement->context, event, NULL);

	if (!ret || ret == -EACCES || ret == -EPERM || ret == -ENOSYS)
		return false;
	return is_universal(event->attr) || meets_its_need(measurement, text);
}

bool had_to_wait(const struct lm_reading *reading)
{
	return reading->time_running < WHOLE_TIME * reading->time_enabled;
}

/* Events on whole CPUs can keep a thread's off the PMU for good, unless those are pinned. */
static bool runs_when_pinned(const struct measurement *measurement, const struct lm_event *event)
{
	struct perf_event_attr attr = *event->attr;
	AUTO(lm_counters) *counters = NULL;
	AUTO(lm_event_list) *events = NULL;
	struct lm_event pinned = *event;
	const struct lm_counts *counts;
	struct lm_count total;

	attr.size = sizeof(attr);
	attr.pinned = 1;
	pinned.attr = &attr;
	if (lm_event_list_new(measurement->context, &events, NULL) ||
	    lm_event_list_add(events, &pinned, NULL) ||
	    lm_counters_open(measurement->context, events, NULL, &counters, NULL) ||
	    lm_counters_enable(counters, NULL) || lm_counters_read(counters, &counts, NULL))
		return false;
	lm_counts_total(counts, 0, &total);
	return total.status == LM_COUNTED;
}

static bool was_crowded_out(const struct measurement *measurement, const char *text)
{
	AUTO(lm_event_list) *events = NULL;
	const struct lm_event *event;

	if (choose_events(measurement, text, &events, NULL))
		return false;
	for (size_t i = 0; (event = lm_event_list_at(events, i)); i++)
		if (runs_when_pinned(measurement, event))
			return true;
	return false;
}

int state_rivals(struct measurement *measurement, const char *text,
		 const struct lm_reading *reading, struct lm_error *err)
{
	if (!had_to_wait(reading) ||
	    (!reading->time_running && !was_crowded_out(measurement, text)))
		return 0;
	return ground_truth_add(
		measurement->truth, err,
		"unmet %s had a counter for only %.0f%% of the time; stop the other "
		"users of the PMU, and on a hybrid CPU use `each: core-type`",
		text, 100.0 * reading->time_running / reading->time_enabled);
}
