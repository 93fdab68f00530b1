/* Opens each event on each CPU and thread. */
#include "base/error.h"
#include "base/options.h"
#include "count/counters.h"
#include "count/stay_timers.h"
#include "event/names.h"
#include "old_headers.h"

#include <string.h>

DEFINE_AUTO(lm_counters);

static int copy_events(struct lm_counters *counters, const struct lm_event_list *events,
		       struct lm_error *err)
{
	int ret = lm_event_list_new(counters->context, &counters->events, err);

	for (size_t i = 0; !ret && i < events->count; i++) {
		const struct lm_event *event = &events->entries[i]->event;
		struct lm_event_entry *copy = lm_event_list_append(counters->events, event);
		bool leads = i + 1 < events->count &&
			     events->entries[i + 1]->event.leader == event->leader;

		if (!copy)
			return LM_FAIL_MEMORY(err);
		copy->named = events->entries[i]->named;
		copy->per_core = events->entries[i]->per_core;
		copy->event.leader = event->leader;
		copy->event.origin = event->origin;
		copy->attr.sample_period = copy->attr.freq = copy->attr.precise_ip = 0;
		copy->attr.sample_type = PERF_SAMPLE_IDENTIFIER;
		copy->attr.read_format = LM_BOTH_TIMES | (leads ? PERF_FORMAT_GROUP : 0);
		copy->attr.inherit = counters->options.inherit;
	}
	return ret;
}

static int copy_places(struct lm_counters *counters, struct lm_error *err)
{
	const struct lm_thread_map *threads = counters->options.threads;
	const struct lm_cpu_map *cpus = counters->options.cpus;
	int ret = lm_thread_map_new(&counters->threads, err);

	if (!ret && cpus)
		ret = lm_cpu_map_copy(cpus, &counters->cpus, err);
	else if (!ret)
		ret = lm_cpu_map_new(&counters->cpus, err)
			      ?: lm_cpu_map_add(counters->cpus, (struct lm_cpu){ -1 }, err);
	if (!ret && !threads)
		return lm_thread_map_add(counters->threads, cpus ? -1 : getpid(),
					 cpus ? -1 : gettid(), NULL, err);
	for (size_t i = 0; !ret && i < lm_thread_map_count(threads); i++) {
		const struct lm_thread *thread = lm_thread_map_at(threads, i);

		ret = lm_thread_map_add(counters->threads, thread->pid, thread->tid, thread->comm,
					err);
	}
	return ret;
}

static int allocate(struct lm_counters *counters, struct lm_error *err)
{
	size_t events = counters->events->count;

	counters->places =
		lm_cpu_map_count(counters->cpus) * lm_thread_map_count(counters->threads);
	if (!events || !counters->places)
		return LM_FAIL(err, -EINVAL, "there is no %s to count",
			       events ? "CPU or thread" : "event");
	counters->counters = calloc(events, counters->places * sizeof(*counters->counters));
	counters->states = calloc(events, sizeof(*counters->states));
	counters->buffer = calloc(1, lm_group_reading_size(events));
	if (!counters->counters || !counters->states || !counters->buffer)
		return LM_FAIL_MEMORY(err);
	while (counters->counter_count < events * counters->places)
		counters->counters[counters->counter_count++].fd = -1;
	return 0;
}

static struct lm_cpu cpu_of(const struct lm_counters *counters, size_t place)
{
	return lm_cpu_map_at(counters->cpus, place / counters->counts.total.thread_count);
}

static pid_t thread_of(const struct lm_counters *counters, size_t place)
{
	return lm_thread_map_at(counters->threads, place % counters->counts.total.thread_count)
		->tid;
}

/* Where a group's first event did not open, the next one leads. */
static size_t find_leader(const struct lm_counters *counters, size_t event, size_t place)
{
	size_t leader = counters->events->entries[event]->event.leader;

	while (leader < event && lm_counter_at(counters, leader, place)->fd < 0)
		leader++;
	return leader;
}

static struct lm_event_site site_of(const struct lm_counters *counters, size_t event, size_t place,
				    size_t leader)
{
	const int *cgroups = counters->options.cgroups;
	bool confined = cgroups && cgroups[event] >= 0;

	return (struct lm_event_site){
		.pid = confined ? cgroups[event] : thread_of(counters, place),
		.cpu = cpu_of(counters, place).number,
		.group_fd = leader == event ? -1 : lm_counter_at(counters, leader, place)->fd,
		.flags = confined ? PERF_FLAG_PID_CGROUP : 0,
	};
}

/* What an event's @first counter settles for holds for the rest, so that their sum means one thing.
 */
static int open_counter(struct lm_counters *counters, size_t index, size_t place, bool first)
{
	struct lm_event_entry *entry = counters->events->entries[index];
	size_t leader = find_leader(counters, index, place);
	bool wanted_kernel = !entry->attr.exclude_kernel;
	struct lm_event event = entry->event;
	int fd;

	event.privilege_given |= counters->options.no_user_fallback;
	fd = lm_counter_open(counters, first ? &event : NULL, &entry->attr,
			     site_of(counters, index, place, leader));
	if (fd == -EINVAL && leader != index && event.weak_group) {
		leader = index;
		fd = lm_counter_open(counters, NULL, &entry->attr,
				     site_of(counters, index, place, leader));
	}
	counters->states[index].user_only |= wanted_kernel && entry->attr.exclude_kernel;
	if (fd < 0)
		return fd;
	*lm_counter_at(counters, index, place) = (struct counter){ fd, leader };
	return 0;
}

/* Whether another CPU of @place's package has the event already. */
static bool package_is_counted(const struct lm_counters *counters, size_t event, size_t place)
{
	const struct lm_cpu_place *here =
		lm_topology_place(counters->topology, cpu_of(counters, place));

	for (size_t earlier = 0; here && earlier < place; earlier++) {
		const struct lm_cpu_place *there =
			lm_topology_place(counters->topology, cpu_of(counters, earlier));

		if (lm_counter_at(counters, event, earlier)->fd >= 0 && there && there != here &&
		    there->socket == here->socket && there->die == here->die)
			return true;
	}
	return false;
}

static bool counts_at(const struct lm_counters *counters, size_t index, size_t place)
{
	const struct lm_event *event = lm_event_list_at(counters->events, index);
	struct lm_cpu cpu = cpu_of(counters, place);

	if (cpu.number == -1)
		return true;
	if (event->cpus && lm_cpu_map_index(event->cpus, cpu) < 0)
		return false;
	return !event->per_package || !package_is_counted(counters, index, place);
}

/* Keeps the event as unsupported, or fails, for the reason in @cause. */
static int give_up(struct lm_counters *counters, size_t event, const struct lm_error *cause,
		   struct lm_error *err)
{
	int code = cause->code;
	bool lacking = code == -ENOENT || code == -EOPNOTSUPP || code == -EINVAL ||
		       code == -ENXIO || code == -ENODEV;

	if (!lacking || !counters->options.keep_unsupported)
		return LM_FAIL(err, code, "cannot count %s: %s",
			       counters->events->entries[event]->name, cause->message);
	for (size_t place = 0; place < counters->places; place++) {
		close_cleanup(&lm_counter_at(counters, event, place)->fd);
		lm_counter_at(counters, event, place)->fd = -1;
	}
	counters->states[event].refusal = strdup(cause->message);
	return counters->states[event].refusal ? 0 : LM_FAIL_MEMORY(err);
}

/* The kernel gives ENOENT both for an event that it lacks and for a cgroup that it cannot follow.
 */
static void explain(const struct lm_counters *counters, size_t index, size_t place, int code,
		    struct lm_error *cause)
{
	const struct lm_event *event = lm_event_list_at(counters->events, index);

	if (code == -ENOENT && site_of(counters, index, place, index).flags &&
	    !lm_event_try(counters->context, event, NULL))
		lm_error_set(
			cause, -ENOTCONN,
			"its cgroup has gone, or lacks the perf_event controller; the kernel adds "
			"that once any controller is in the root's cgroup.subtree_control");
	else
		lm_event_explain(counters->context, event->attr, thread_of(counters, place),
				 cpu_of(counters, place).number, code, cause);
}

static int open_event(struct lm_counters *counters, size_t event, struct lm_error *err)
{
	struct lm_event_entry *entry = counters->events->entries[event];
	struct lm_error cause;
	size_t opened = 0;

	lm_error_set(&cause, -ENODEV, "its PMU counts on none of the chosen CPUs; choose others");
	for (size_t place = 0; place < counters->places; place++) {
		int ret;

		if (!counts_at(counters, event, place))
			continue;
		ret = open_counter(counters, event, place, !opened);
		opened += !ret;
		if (ret)
			explain(counters, event, place, ret, &cause);
		if (ret && ret != -ESRCH)
			return give_up(counters, event, &cause, err);
	}
	if (!opened)
		return give_up(counters, event, &cause, err);
	counters->counts.total.supported[event] = true;
	counters->states[event].discarded =
		counters->states[event].user_only && lm_is_scheduler_event(&entry->attr);
	if (counters->states[event].user_only && !entry->named &&
	    lm_event_entry_add_to_name(entry, "u"))
		return LM_FAIL_MEMORY(err);
	return 0;
}

int lm_counters_open(const struct lm_context *context, const struct lm_event_list *events,
		     const struct lm_counters_options *options, struct lm_counters **counters,
		     struct lm_error *err)
{
	AUTO(lm_counters) *made = calloc(1, sizeof(*made));
	int ret;

	if (!made)
		return LM_FAIL_MEMORY(err);
	made->context = context;
	ret = lm_options_copy(&made->options, sizeof(made->options), options, err);
	if (!ret && made->options.cgroups && (made->options.threads || !made->options.cpus))
		return LM_FAIL(err, -EINVAL, "a cgroup is counted on CPUs, and not on threads");
	if (!ret)
		ret = copy_events(made, events, err);
	if (!ret)
		ret = copy_places(made, err);
	if (!ret)
		ret = lm_counts_history_init(&made->counts, made->events, made->cpus, made->threads,
					     err);
	if (!ret)
		ret = allocate(made, err);
	for (size_t event = 0; !ret && event < events->count; event++) {
		if (events->entries[event]->event.per_package && !made->topology)
			ret = lm_topology_load(context, 0, &made->topology, err);
		if (!ret)
			ret = open_event(made, event, err);
	}
	if (!ret)
		ret = lm_stay_timers_open(made, err);
	if (!ret)
		*counters = TAKE(made);
	return ret;
}
