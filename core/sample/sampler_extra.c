/*
 * A sampled event's count, and extra copies of it with a shorter period. The period itself cannot
 * be changed for threads to come: the kernel swaps events between a thread and its children, so the
 * one that was opened, from which they all inherit, may have ended with any of them.
 */
#include "base/array.h"
#include "sample/sampler.h"

#include <sys/ioctl.h>

int lm_sampler_count(const struct lm_sampler *sampler, size_t index, uint64_t *count)
{
	*count = 0;
	for (size_t i = 0; i < sampler->opened_count - sampler->extra_count; i++) {
		uint64_t reading[2]; /* the value, and perhaps the loss */

		if (sampler->opened[i].event != index)
			continue;
		if (read(sampler->opened[i].fd, reading, sizeof(reading)) < 0)
			return -errno;
		*count += reading[0];
	}
	return 0;
}

static int open_on_ring(struct lm_sampler *sampler, size_t index, struct perf_event_attr *attr,
			pid_t tid, size_t ring)
{
	int fd;
	uint64_t id;

	if (lm_array_reserve(&sampler->opened, &sampler->opened_capacity, sampler->opened_count + 1,
			     sizeof(*sampler->opened)))
		return -ENOMEM;
	fd = lm_sampler_open_event(sampler, attr, tid, sampler->rings[ring].cpu.number, -1);
	if (fd < 0)
		return fd;
	sampler->opened[sampler->opened_count++] =
		(struct lm_opened_event){ .fd = fd, .event = index, .ring = ring };
	sampler->extra_count++;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return -errno;
	if (lm_recording_add_id(sampler->recording, sampler->events[index].recorded, id, NULL))
		return -ENOMEM;
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->rings[ring].mapped_fd) ? -errno : 0;
}

int lm_sampler_open_extra(struct lm_sampler *sampler, size_t index, pid_t tid, uint64_t period)
{
	struct perf_event_attr attr = sampler->events[index].attr;
	int result = 0;

	attr.sample_period = period;
	attr.disabled = !sampler->enabled && !sampler->events[index].tracks;
	attr.comm = attr.comm_exec = attr.task = attr.mmap = attr.mmap2 = attr.mmap_data = 0;
	attr.enable_on_exec = 0;
	sampler->events[index].had_extras = true;
	for (size_t ring = 0; !result && ring < sampler->ring_count; ring++)
		result = open_on_ring(sampler, index, &attr, tid, ring);
	return result;
}

void lm_sampler_close_extras(struct lm_sampler *sampler)
{
	for (; sampler->extra_count; sampler->extra_count--)
		close(sampler->opened[--sampler->opened_count].fd);
}
