/* Opens a sampler's events on every thread and CPU of its target. */
#include "base/array.h"
#include "base/error.h"
#include "old_headers.h"
#include "sample/sampler.h"

#include <linesman/event.h>

#include <sys/ioctl.h>
#include <time.h>

#define HIGHEST_PRECISE_IP 3

/* The kernel numbers its events upwards from 1, and will not get here. */
#define FIRST_MADE_UP_ID (UINT64_C(1) << 62)

/* A thread is missed only if each pass in a row misses one of its ancestors. */
#define LATE_THREAD_PASSES 4

DEFINE_AUTO(lm_thread_map);

void lm_sampler_conform(const struct lm_sampler *sampler, struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			     PERF_SAMPLE_CPU | (attr->freq ? PERF_SAMPLE_PERIOD : 0);
	attr->sample_id_all = 1;
	attr->use_clockid = !sampler->has_aux;
	attr->clockid = attr->use_clockid ? CLOCK_MONOTONIC : 0;
	/* With neither, the kernel wakes a reader when the ring is half full. */
	attr->watermark = 0;
	attr->wakeup_events = 0;
	if (sampler->counts_loss && !(attr->sample_type & PERF_SAMPLE_READ) && !attr->inherit_stat)
		attr->read_format = PERF_FORMAT_LOST;
}

int lm_sampler_open_event(const struct lm_sampler *sampler, struct perf_event_attr *attr, pid_t tid,
			  int cpu, int group_fd)
{
	int fd = lm_context_open_event(sampler->context, attr, tid, cpu, group_fd, 0);

	if (fd == -EMFILE && lm_raise_open_file_limit())
		fd = lm_context_open_event(sampler->context, attr, tid, cpu, group_fd, 0);
	return fd;
}

static void ask_for_tracking(const struct lm_sampler *sampler, struct perf_event_attr *attr)
{
	unsigned int tracking = sampler->options.tracking;

	attr->comm = attr->comm_exec = attr->task = 1;
	attr->mmap = attr->mmap2 = (tracking & LM_TRACK_MAPPINGS) != 0;
	attr->mmap_data = (tracking & LM_TRACK_DATA) != 0;
	/* AUX data need not say which thread it is of. */
	attr->context_switch = sampler->has_aux;
}

static int add_tracking_event(struct lm_sampler *sampler, struct lm_error *err)
{
	bool wanted = (sampler->options.tracking & ~LM_TRACK_KERNEL) || sampler->has_aux;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	LM_OPTIONS(lm_sampler_event, event, .attr = &attr, .name = "dummy:u");
	int index;

	for (size_t i = 0; i < sampler->event_count; i++)
		wanted |= sampler->events[i].options.cpus_if_refused;
	if (!wanted)
		return 0;
	if (sampler->event_count == 1 && sampler->events->may_track &&
	    !sampler->options.start_disabled)
		index = 0;
	else
		index = lm_sampler_add(sampler, &event, err);
	if (index < 0)
		return index;
	ask_for_tracking(sampler, &sampler->events[index].attr);
	sampler->events[index].tracks = true;
	return 0;
}

static void complete_attr(const struct lm_sampler *sampler, struct lm_sampled_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	lm_sampler_conform(sampler, attr);
	attr->disabled = !event->options.in_group;
	attr->inherit = lm_target_threads(sampler->target) && !sampler->options.no_inherit;
	attr->enable_on_exec = attr->disabled && lm_target_awaits_exec(sampler->target) &&
			       (event->tracks || !sampler->options.start_disabled);
	event->least_precise_ip = attr->precise_ip;
	if (event->options.most_precise)
		attr->precise_ip = HIGHEST_PRECISE_IP;
}

/* Asks for less, where the event allows it and that may cure @code. Returns whether it did. */
static bool relax(struct lm_sampled_event *event, pid_t tid, int code)
{
	struct perf_event_attr *attr = &event->attr;
	bool forbidden = code == -EACCES || code == -EPERM;
	bool unsupported = code == -EINVAL || code == -EOPNOTSUPP;

	if (forbidden && event->options.user_if_refused && !attr->exclude_kernel &&
	    !attr->exclude_user) {
		attr->exclude_kernel = 1;
		attr->exclude_hv = 1;
	} else if (unsupported && attr->precise_ip > event->least_precise_ip) {
		attr->precise_ip--;
	} else if (unsupported && event->options.cpus_if_refused && !event->on_cpus && tid != -1) {
		event->on_cpus = true;
		attr->inherit = 0;
		attr->enable_on_exec = 0;
	} else {
		return false;
	}
	return true;
}

static const char *name_of(const struct lm_sampled_event *event, char *buffer, size_t size)
{
	if (event->name)
		return event->name;
	lm_event_name(&event->attr, buffer, size);
	return buffer;
}

/* Returns the descriptor or a negative errno. */
static int open_once(struct lm_sampler *sampler, struct lm_sampled_event *event, pid_t tid, int cpu,
		     int group_fd, struct lm_error *err)
{
	char name[128];
	int fd;

	do {
		tid = event->on_cpus ? -1 : tid;
		fd = lm_sampler_open_event(sampler, &event->attr, tid, cpu, group_fd);
	} while (fd < 0 && !event->settled && relax(event, tid, fd));
	if (fd < 0) {
		lm_event_explain(sampler->context, &event->attr, tid, cpu, fd, err);
		lm_error_prefix(err, "cannot sample %s", name_of(event, name, sizeof(name)));
		return fd;
	}
	event->settled = true;
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter)) {
		int number = errno;

		close(fd);
		return LM_FAIL(
			err, -number,
			"the kernel refuses the filter '%.200s' for %s; check its syntax and "
			"its fields' names",
			event->filter, name_of(event, name, sizeof(name)));
	}
	return fd;
}

/* Opens the group that starts at event @first on one thread and one CPU. */
static int open_group(struct lm_sampler *sampler, size_t first, pid_t tid, size_t ring,
		      struct lm_error *err)
{
	size_t index = first;
	int leader = -1;

	do {
		int fd;

		if (lm_array_reserve(&sampler->opened, &sampler->opened_capacity,
				     sampler->opened_count + 1, sizeof(*sampler->opened)))
			return LM_FAIL_MEMORY(err);
		fd = open_once(sampler, &sampler->events[index], tid,
			       sampler->rings[ring].cpu.number, leader, err);
		/* An exclusive PMU, such as SPE, says so of a thread that has inherited the event.
		 */
		if (fd == -EBUSY && sampler->opens_late)
			return 0;
		if (fd < 0)
			return fd;
		sampler->opened[sampler->opened_count++] =
			(struct lm_opened_event){ .fd = fd, .event = index, .ring = ring };
		leader = index == first ? fd : leader;
	} while (++index < sampler->event_count && sampler->events[index].options.in_group);
	return 0;
}

/* @tid is -1 for whole CPUs. */
static int open_on_thread(struct lm_sampler *sampler, pid_t tid, struct lm_error *err)
{
	int result = 0;

	for (size_t i = 0; !result && i < sampler->event_count; i++) {
		const struct lm_sampled_event *event = &sampler->events[i];

		if (event->options.in_group || event->on_cpus)
			continue;
		for (size_t ring = 0; !result && ring < sampler->ring_count; ring++)
			if (!event->cpus ||
			    lm_cpu_map_index(event->cpus, sampler->rings[ring].cpu) >= 0)
				result = open_group(sampler, i, tid, ring, err);
		sampler->selects_threads |= event->on_cpus;
	}
	return result;
}

/* Returns how many of @threads were new and still there, or a negative errno. */
static int open_on_new_threads(struct lm_sampler *sampler, const struct lm_thread_map *threads,
			       struct lm_error *err)
{
	int count = 0;

	for (size_t i = 0; i < lm_thread_map_count(threads); i++) {
		pid_t tid = lm_thread_map_at(threads, i)->tid;
		int result;

		if (lm_table_find(&sampler->threads, &tid))
			continue;
		if (!lm_table_add(&sampler->threads, &tid))
			return LM_FAIL_MEMORY(err);
		result = open_on_thread(sampler, tid, err);
		if (result && result != -ESRCH)
			return result;
		count += !result;
	}
	return count;
}

/*
 * A thread that was created while we opened has our events only if its creator had them by then,
 * and nothing says whether it did. So it gets its own, and lm_sampler_admit() drops the doubles.
 */
static int open_on_late_threads(struct lm_sampler *sampler, struct lm_error *err)
{
	AUTO(lm_thread_map) *threads = NULL;

	return lm_sampler_current_threads(sampler, &threads, err)
		       ?: open_on_new_threads(sampler, threads, err);
}

static int open_on_target(struct lm_sampler *sampler, struct lm_error *err)
{
	const struct lm_thread_map *threads = lm_target_threads(sampler->target);
	int count, late = 1;
	size_t first_pass;

	if (!threads)
		return open_on_thread(sampler, -1, err);
	count = open_on_new_threads(sampler, threads, err);
	if (count < 0)
		return count;
	first_pass = sampler->opened_count;
	sampler->opens_late = !sampler->options.no_inherit;
	for (int pass = 0; late > 0 && pass < LATE_THREAD_PASSES; pass++) {
		late = open_on_late_threads(sampler, err);
		if (late < 0)
			return late;
		count += late;
	}
	sampler->may_overlap = sampler->opened_count > first_pass && !sampler->options.no_inherit;
	return count ? 0 : LM_FAIL(err, -ESRCH, "the target exited before it could be sampled");
}

static int record_event(struct lm_sampler *sampler, size_t index, struct lm_error *err)
{
	struct lm_sampled_event *event = &sampler->events[index];
	struct perf_event_attr attr = event->attr;
	int result;

	/* Only we read that, and perf before 6.0 refuses a file that has it. */
	if (!(attr.sample_type & PERF_SAMPLE_READ) && !attr.inherit_stat)
		attr.read_format = PERF_FORMAT_ID;
	result = lm_recording_add_event(sampler->recording, &attr, event->name, &event->recorded,
					err);
	for (size_t i = 0; !result && i < sampler->opened_count; i++) {
		uint64_t id;

		if (sampler->opened[i].event != index)
			continue;
		if (ioctl(sampler->opened[i].fd, PERF_EVENT_IOC_ID, &id))
			return LM_FAIL_SYSTEM(err, errno, "cannot identify %s",
					      event->recorded->name);
		result = lm_recording_add_id(sampler->recording, event->recorded, id, err);
	}
	if (result || event->recorded->id_count)
		return result;
	return lm_recording_add_id(sampler->recording, event->recorded,
				   FIRST_MADE_UP_ID + event->recorded->index, err);
}

/* On a hybrid CPU, an event may lack the target's CPUs as long as some other has them. */
static int check_coverage(const struct lm_sampler *sampler, struct lm_error *err)
{
	const struct lm_sampled_event *unopened = NULL;
	char name[128];

	for (size_t i = 0; i < sampler->event_count; i++) {
		const struct lm_sampled_event *event = &sampler->events[i];

		if (event->tracks)
			continue;
		if (event->settled)
			return 0;
		unopened = event;
	}
	if (!unopened)
		return 0;
	return LM_FAIL(err, -ENODEV, "cannot sample %s: its PMU serves none of the chosen CPUs",
		       name_of(unopened, name, sizeof(name)));
}

int lm_sampler_open(struct lm_sampler *sampler, struct lm_error *err)
{
	int result;

	if (sampler->rings)
		return LM_FAIL(err, -EBUSY, "a sampler opens only once");
	result = add_tracking_event(sampler, err) ?: lm_sampler_prepare_rings(sampler, err);
	for (size_t i = 0; !result && i < sampler->event_count; i++)
		complete_attr(sampler, &sampler->events[i]);
	result = result ?: open_on_target(sampler, err);
	result = result ?: check_coverage(sampler, err);
	result = result ?: lm_sampler_map_rings(sampler, err);
	for (size_t i = 0; !result && i < sampler->event_count; i++)
		result = record_event(sampler, i, err);
	if (sampler->has_aux)
		lm_recording_add_flags(sampler->recording, LM_RECORDING_AUXTRACE);
	sampler->is_open = !result;
	return result;
}
