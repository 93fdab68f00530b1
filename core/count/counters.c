/* Starts and stops open counters, and reads them into a grid of counts. */
#include "count/counters.h"

#include "count/stay_timers.h"

#include <sched.h>
#include <sys/ioctl.h>

/* While a child is forking or exiting, its copy of a group is incomplete and reads fail. */
#define GROUP_READ_ATTEMPTS 1000

void lm_counters_free(struct lm_counters *counters)
{
	if (!counters)
		return;
	for (size_t i = 0; i < counters->counter_count; i++)
		close_cleanup(&counters->counters[i].fd);
	lm_stay_timers_release(&counters->stays);
	for (size_t i = 0; counters->states && i < counters->events->count; i++)
		free(counters->states[i].refusal);
	lm_counts_history_release(&counters->counts);
	lm_event_list_free(counters->events);
	lm_cpu_map_free(counters->cpus);
	lm_thread_map_free(counters->threads);
	lm_topology_free(counters->topology);
	free(counters->counters);
	free(counters->states);
	free(counters->buffer);
	free(counters);
}

static bool leads(const struct lm_counters *counters, size_t index)
{
	return counters->counters[index].fd >= 0 &&
	       counters->counters[index].leader == index / counters->places;
}

/* Members are always enabled, and count whenever their leader does. */
static int control(struct lm_counters *counters, unsigned long request, const char *verb,
		   struct lm_error *err)
{
	for (size_t i = 0; i < counters->counter_count; i++)
		if (leads(counters, i) && ioctl(counters->counters[i].fd, request, 0))
			return LM_FAIL_SYSTEM(
				err, errno, "cannot %s %s", verb,
				counters->events->entries[i / counters->places]->name);
	return 0;
}

/* The timers run within the counters' time, so that one that never waited is not scaled. */
int lm_counters_enable(struct lm_counters *counters, struct lm_error *err)
{
	int ret = control(counters, PERF_EVENT_IOC_ENABLE, "enable", err);

	return ret ?: lm_stay_timers_control(&counters->stays, PERF_EVENT_IOC_ENABLE, err);
}

int lm_counters_disable(struct lm_counters *counters, struct lm_error *err)
{
	int ret = lm_stay_timers_control(&counters->stays, PERF_EVENT_IOC_DISABLE, err);

	return ret ?: control(counters, PERF_EVENT_IOC_DISABLE, "disable", err);
}

static int refuse_index(const struct lm_counters *counters, size_t event, struct lm_error *err)
{
	return LM_FAIL(err, -EINVAL, "there are %zu events, and so no number %zu",
		       counters->events->count, event);
}

int lm_counters_filter(struct lm_counters *counters, size_t event, const char *filter,
		       struct lm_error *err)
{
	if (event >= counters->events->count)
		return refuse_index(counters, event, err);
	for (size_t place = 0; place < counters->places; place++) {
		int fd = lm_counter_at(counters, event, place)->fd;

		if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
			return LM_FAIL_SYSTEM(
				err, errno,
				"the kernel refuses the filter '%.200s' for %s; check "
				"its syntax and the names of its fields",
				filter, counters->events->entries[event]->name);
	}
	return 0;
}

static struct lm_counts_cell *cell_at(const struct lm_counters *counters,
				      const struct lm_counts *counts, size_t event, size_t place)
{
	return &counts->cells[event * counters->places + place];
}

int lm_counters_supply(struct lm_counters *counters, size_t event, const struct lm_reading *reading,
		       struct lm_error *err)
{
	if (event >= counters->events->count)
		return refuse_index(counters, event, err);
	counters->states[event].supplied = true;
	counters->counts.total.supported[event] = true;
	*cell_at(counters, &counters->counts.total, event, 0) =
		(struct lm_counts_cell){ .reading = *reading, .present = true };
	for (size_t place = 1; place < counters->places; place++) {
		cell_at(counters, &counters->counts.total, event, place)->present = false;
		cell_at(counters, &counters->counts.interval, event, place)->present = false;
	}
	return 0;
}

void lm_counters_discard(struct lm_counters *counters, size_t event)
{
	if (event >= counters->events->count)
		return;
	counters->states[event].discarded = true;
	for (size_t place = 0; place < counters->places; place++) {
		cell_at(counters, &counters->counts.total, event, place)->reading =
			(struct lm_reading){ 0 };
		cell_at(counters, &counters->counts.interval, event, place)->reading =
			(struct lm_reading){ 0 };
	}
}

/*
 * One read gives a whole group at one instant. Returns how many values the buffer then has: none
 * from a pinned counter that lost its place on the PMU, which reads as the end of a file.
 */
static int fetch_group(struct lm_counters *counters, size_t leader, size_t place,
		       struct lm_error *err)
{
	const struct lm_event_entry *entry = counters->events->entries[leader];
	struct group_reading *group = counters->buffer;
	ssize_t got = -1;

	for (int attempt = 0; attempt < GROUP_READ_ATTEMPTS; attempt++) {
		got = read(lm_counter_at(counters, leader, place)->fd, group,
			   lm_group_reading_size(counters->events->count));
		if (got >= 0 || errno != ECHILD)
			break;
		sched_yield();
	}
	if (got < 0)
		return LM_FAIL_SYSTEM(err, errno, "cannot read %s", entry->name);
	if ((size_t)got < sizeof(*group))
		return 0;
	if (entry->attr.read_format & PERF_FORMAT_GROUP)
		return (int)((got - sizeof(*group)) / sizeof(*group->values));
	/* A lone counter has its value where a group has the number of its members. */
	group->values[0] = group->member_count;
	return 1;
}

static int read_group(struct lm_counters *counters, size_t leader, size_t place,
		      struct lm_error *err)
{
	const struct lm_event_list *events = counters->events;
	const struct group_reading *group = counters->buffer;
	uint64_t stay = lm_stay_of_group(counters, leader, place);
	int value_count = fetch_group(counters, leader, place, err), member = 0;

	if (value_count < 0)
		return value_count;
	for (size_t event = leader; event < events->count; event++) {
		const struct counter *counter = lm_counter_at(counters, event, place);
		struct lm_counts_cell *cell =
			cell_at(counters, &counters->counts.total, event, place);

		if (events->entries[event]->event.leader != events->entries[leader]->event.leader)
			break;
		if (counter->fd < 0 || counter->leader != leader)
			continue;
		member++;
		if (counters->states[event].supplied)
			continue;
		cell->present = true;
		/* A sum that lacked this place from now on would look whole. */
		if (member > value_count)
			lm_counters_discard(counters, event);
		if (!counters->states[event].discarded)
			cell->reading = (struct lm_reading){
				.value = group->values[member - 1],
				.time_enabled =
					MIN(MAX(stay, group->time_running), group->time_enabled),
				.time_running = group->time_running,
			};
	}
	return 0;
}

int lm_counters_read(struct lm_counters *counters, const struct lm_counts **counts,
		     struct lm_error *err)
{
	int ret = lm_stay_timers_read(&counters->stays, err);

	for (size_t place = 0; place < counters->places; place++)
		for (size_t event = 0; !ret && event < counters->events->count; event++)
			if (leads(counters, event * counters->places + place))
				ret = read_group(counters, event, place, err);
	if (ret)
		return ret;
	lm_counts_history_advance(&counters->counts);
	*counts = &counters->counts.total;
	return 0;
}

const struct lm_counts *lm_counters_interval(struct lm_counters *counters)
{
	return &counters->counts.interval;
}

const char *lm_counters_refusal(const struct lm_counters *counters, size_t event)
{
	return event < counters->events->count ? counters->states[event].refusal : NULL;
}

bool lm_counters_user_only(const struct lm_counters *counters, size_t event)
{
	return event < counters->events->count && counters->states[event].user_only &&
	       !counters->states[event].refusal;
}
