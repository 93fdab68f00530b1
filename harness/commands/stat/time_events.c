#include "commands/stat/time_events.h"

/*
 * Each is a dummy event, which any user may open and any group may hold. The kernel ignores the
 * config1 of a software event, so that tells them apart.
 */
enum time_event {
	TIME_DURATION = 1,
	TIME_USER,
	TIME_SYSTEM,
};

int time_events_define(struct lm_event_list *events, struct lm_error *err)
{
	static const char *const names[] = {
		[TIME_DURATION] = "duration_time",
		[TIME_USER] = "user_time",
		[TIME_SYSTEM] = "system_time",
	};
	int ret = 0;

	for (enum time_event kind = TIME_DURATION; !ret && kind <= TIME_SYSTEM; kind++) {
		const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						      .config = PERF_COUNT_SW_DUMMY,
						      .config1 = kind,
						      .exclude_kernel = 1,
						      .exclude_hv = 1 };
		const struct lm_event event = { .name = names[kind], .attr = &attr, .unit = "ns" };

		ret = lm_event_list_define(events, &event, err);
	}
	return ret;
}

bool is_time_event(const struct lm_event *event)
{
	const struct perf_event_attr *attr = event->attr;

	return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY &&
	       attr->config1 >= TIME_DURATION && attr->config1 <= TIME_SYSTEM;
}

static uint64_t nanoseconds_of(struct timeval time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static struct lm_reading reading_of(enum time_event kind, uint64_t elapsed_ns,
				    const struct rusage *usage)
{
	struct lm_reading reading = { elapsed_ns, elapsed_ns, elapsed_ns };

	if (kind == TIME_DURATION)
		return reading;
	if (!usage)
		return (struct lm_reading){ 0 };
	reading.value = nanoseconds_of(kind == TIME_USER ? usage->ru_utime : usage->ru_stime);
	return reading;
}

int time_events_supply(struct lm_counters *counters, const struct lm_event_list *events,
		       uint64_t elapsed_ns, const struct rusage *usage, struct lm_error *err)
{
	const struct lm_event *event;
	int ret = 0;

	for (size_t i = 0; !ret && (event = lm_event_list_at(events, i)); i++) {
		struct lm_reading reading;

		if (!is_time_event(event))
			continue;
		reading = reading_of(event->attr->config1, elapsed_ns, usage);
		ret = lm_counters_supply(counters, i, &reading, err);
	}
	return ret;
}
