#include "count/stay_timers.h"

#include "base/error.h"

#include <sys/ioctl.h>

#define TROUBLE "cannot time a thread's stay on a CPU"

DEFINE_AUTO(lm_cpu_map);

static bool follows_threads_everywhere(const struct lm_counters *counters)
{
	return !counters->options.cpus;
}

/* The CPUs of its kind of core, if @event is open and has one. */
static const struct lm_cpu_map *kind_of(const struct lm_counters *counters, size_t event)
{
	const struct lm_event *counted = lm_event_list_at(counters->events, event);

	return counted->uncore || counters->states[event].refusal ? NULL : counted->cpus;
}

/* A PMU that serves every CPU, as on most Arm machines, needs no timers. */
static int add_kind(const struct lm_counters *counters, const struct lm_cpu_map *kind,
		    struct lm_cpu_map **cpus, struct lm_error *err)
{
	AUTO(lm_cpu_map) *online = NULL;
	int ret = lm_cpu_map_online(counters->context, &online, err);
	size_t everywhere;

	if (ret)
		return ret;
	everywhere = lm_cpu_map_count(online);
	lm_cpu_map_intersect(online, kind);
	if (lm_cpu_map_count(online) == everywhere)
		return 0;
	ret = *cpus ? 0 : lm_cpu_map_new(cpus, err);
	for (size_t i = 0; !ret && i < lm_cpu_map_count(online); i++)
		ret = lm_cpu_map_add(*cpus, lm_cpu_map_at(online, i), err);
	return ret;
}

static int choose_cpus(const struct lm_counters *counters, struct lm_cpu_map **cpus,
		       struct lm_error *err)
{
	int ret = 0;

	if (!follows_threads_everywhere(counters))
		return counters->options.threads ? lm_cpu_map_copy(counters->cpus, cpus, err) : 0;
	for (size_t i = 0; !ret && !counters->options.whole_time && i < counters->events->count;
	     i++)
		if (kind_of(counters, i))
			ret = add_kind(counters, kind_of(counters, i), cpus, err);
	return ret;
}

static int open_timer(struct lm_counters *counters, struct lm_event_site site, struct lm_error *err)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = LM_BOTH_TIMES,
		.inherit = counters->options.inherit,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int fd = lm_counter_open(counters, NULL, &attr, site);

	if (fd < 0 && fd != -ESRCH) {
		lm_event_explain(counters->context, &attr, site.pid, site.cpu, fd, err);
		lm_error_prefix(err, TROUBLE);
		return fd;
	}
	counters->stays.fds[counters->stays.count++] = MAX(fd, -1);
	return 0;
}

int lm_stay_timers_open(struct lm_counters *counters, struct lm_error *err)
{
	struct lm_stay_timers *timers = &counters->stays;
	size_t threads = lm_thread_map_count(counters->threads), wanted;
	int ret = choose_cpus(counters, &timers->cpus, err);

	if (ret || !timers->cpus)
		return ret;
	wanted = lm_cpu_map_count(timers->cpus) * threads;
	timers->thread_count = threads;
	timers->fds = calloc(wanted + 1, sizeof(*timers->fds));
	timers->stays = calloc(wanted + 1, sizeof(*timers->stays));
	if (!timers->fds || !timers->stays)
		return LM_FAIL_MEMORY(err);
	for (size_t i = 0; !ret && i < wanted; i++) {
		struct lm_event_site site = {
			.pid = lm_thread_map_at(counters->threads, i % threads)->tid,
			.cpu = lm_cpu_map_at(timers->cpus, i / threads).number,
			.group_fd = -1,
		};

		ret = open_timer(counters, site, err);
	}
	return ret;
}

void lm_stay_timers_release(struct lm_stay_timers *timers)
{
	for (size_t i = 0; i < timers->count; i++)
		close_cleanup(&timers->fds[i]);
	free(timers->fds);
	free(timers->stays);
	lm_cpu_map_free(timers->cpus);
}

int lm_stay_timers_control(const struct lm_stay_timers *timers, unsigned long request,
			   struct lm_error *err)
{
	for (size_t i = 0; i < timers->count; i++)
		if (timers->fds[i] >= 0 && ioctl(timers->fds[i], request, 0))
			return LM_FAIL_SYSTEM(err, errno, TROUBLE);
	return 0;
}

int lm_stay_timers_read(struct lm_stay_timers *timers, struct lm_error *err)
{
	for (size_t i = 0; i < timers->count; i++) {
		struct lm_reading reading = { .time_running = timers->stays[i] };

		if (timers->fds[i] >= 0 && read(timers->fds[i], &reading, sizeof(reading)) < 0)
			return LM_FAIL_SYSTEM(err, errno, TROUBLE);
		timers->stays[i] = reading.time_running;
	}
	return 0;
}

/* One member of a kind of core keeps its whole group there. */
static const struct lm_cpu_map *kind_of_group(const struct lm_counters *counters, size_t leader,
					      size_t place)
{
	for (size_t event = leader; event < counters->events->count; event++) {
		const struct counter *counter = lm_counter_at(counters, event, place);

		if (counter->fd >= 0 && counter->leader == leader && kind_of(counters, event))
			return kind_of(counters, event);
	}
	return NULL;
}

uint64_t lm_stay_of_group(const struct lm_counters *counters, size_t leader, size_t place)
{
	const struct lm_stay_timers *timers = &counters->stays;
	const struct lm_cpu_map *kind;
	uint64_t sum = 0;

	if (!timers->count)
		return UINT64_MAX;
	if (!follows_threads_everywhere(counters))
		return timers->stays[place];
	kind = kind_of_group(counters, leader, place);
	if (!kind)
		return UINT64_MAX;
	for (size_t cpu = 0; cpu < lm_cpu_map_count(timers->cpus); cpu++)
		if (lm_cpu_map_index(kind, lm_cpu_map_at(timers->cpus, cpu)) >= 0)
			sum += timers->stays[cpu * timers->thread_count + place];
	return sum;
}
