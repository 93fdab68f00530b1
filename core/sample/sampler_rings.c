/* One ring for each CPU, as large as the locked-memory limit allows. */
#include "base/error.h"
#include "machine/cpu_map.h"
#include "sample/sampler.h"

#include <linesman/event.h>

#include <sys/epoll.h>
#include <sys/ioctl.h>

/* SPE's driver wants at least two pages. */
#define SMALLEST_AUX_PAGES 2

static struct perf_event_attr holder_attr(const struct lm_sampler *sampler)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1 };

	lm_sampler_conform(sampler, &attr);
	return attr;
}

static int open_holder(struct lm_sampler *sampler, struct lm_cpu_ring *ring, struct lm_error *err)
{
	struct perf_event_attr attr = holder_attr(sampler);
	int fd = lm_sampler_open_event(sampler, &attr, 0, ring->cpu.number, -1);

	if (fd == -EINVAL && sampler->counts_loss) {
		sampler->counts_loss = false; /* before Linux 6.0 */
		attr = holder_attr(sampler);
		fd = lm_sampler_open_event(sampler, &attr, 0, ring->cpu.number, -1);
	}
	if (fd < 0) {
		lm_event_explain(sampler->context, &attr, 0, ring->cpu.number, fd, err);
		lm_error_prefix(err, "cannot sample");
		return fd;
	}
	ring->holder = ring->mapped_fd = fd;
	return 0;
}

/* Before Linux 5.12 a weight is one number: the load's latency. */
static void adapt_weights(struct lm_sampler *sampler)
{
	struct perf_event_attr attr = holder_attr(sampler);
	AUTOCLOSE int fd = -1;

	attr.sample_type |= PERF_SAMPLE_WEIGHT_STRUCT;
	fd = lm_sampler_open_event(sampler, &attr, 0, -1, -1);
	for (size_t i = 0; fd == -EINVAL && i < sampler->event_count; i++)
		if (sampler->events[i].attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
			sampler->events[i].attr.sample_type ^=
				PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
}

int lm_sampler_prepare_rings(struct lm_sampler *sampler, struct lm_error *err)
{
	const struct lm_cpu_map *cpus = lm_target_cpus(sampler->target);
	AUTO(lm_cpu_map) *online = NULL;
	int result = cpus ? 0 : lm_cpu_map_online(sampler->context, &online, err);

	if (result)
		return result;
	cpus = cpus ?: online;
	sampler->rings = calloc(lm_cpu_map_count(cpus) + 1, sizeof(*sampler->rings));
	if (!sampler->rings)
		return LM_FAIL_MEMORY(err);
	sampler->counts_loss = true;
	for (size_t i = 0; !result && i < lm_cpu_map_count(cpus); i++) {
		struct lm_cpu_ring *ring = &sampler->rings[sampler->ring_count++];

		*ring = (struct lm_cpu_ring){ .cpu = lm_cpu_map_at(cpus, i), .holder = -1 };
		result = open_holder(sampler, ring, err);
	}
	if (!result && !sampler->counts_loss)
		adapt_weights(sampler);
	return result;
}

static int wake_for(struct lm_sampler *sampler, int fd, struct lm_error *err)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	if (epoll_ctl(sampler->wakeups, EPOLL_CTL_ADD, fd, &event))
		return LM_FAIL_SYSTEM(err, errno, "cannot wait for a ring buffer");
	return 0;
}

/* Gives each ring to the first AUX event on its CPU. Returns the AUX size that they want. */
static size_t hand_rings_to_aux_events(struct lm_sampler *sampler)
{
	size_t wanted = 0;

	for (size_t i = 0; i < sampler->opened_count; i++) {
		const struct lm_opened_event *opened = &sampler->opened[i];
		struct lm_cpu_ring *ring = &sampler->rings[opened->ring];
		size_t size = sampler->events[opened->event].options.aux_size;

		if (size && ring->mapped_fd == ring->holder)
			ring->mapped_fd = opened->fd;
		wanted = MAX(wanted, size);
	}
	return wanted ? lm_ring_round_size(wanted) : 0;
}

static int map_all(struct lm_sampler *sampler, size_t size, size_t aux_size)
{
	int result = 0;

	for (size_t i = 0; !result && i < sampler->ring_count; i++) {
		struct lm_cpu_ring *ring = &sampler->rings[i];

		result = lm_ring_map(&ring->ring, ring->mapped_fd, size,
				     ring->mapped_fd == ring->holder ? 0 : aux_size);
	}
	for (size_t i = 0; result && i < sampler->ring_count; i++)
		lm_ring_unmap(&sampler->rings[i].ring);
	return result;
}

static int map_within_limit(struct lm_sampler *sampler, struct lm_error *err)
{
	size_t page = lm_ring_round_size(1);
	size_t size = lm_ring_round_size(sampler->options.ring_size);
	size_t aux_size = hand_rings_to_aux_events(sampler);
	int result;

	while ((result = map_all(sampler, size, aux_size)) == -EPERM || result == -ENOMEM) {
		if (aux_size > MAX(size, SMALLEST_AUX_PAGES * page))
			aux_size /= 2;
		else if (size > page)
			size /= 2;
		else
			return LM_FAIL(err, result,
				       "even the smallest ring buffers exceed the locked-memory "
				       "limit; end other profilers, or raise `ulimit -l` or "
				       "kernel.perf_event_mlock_kb");
	}
	if (result)
		return LM_FAIL_SYSTEM(err, -result, "cannot map a ring buffer");
	sampler->totals.ring_size = size;
	return 0;
}

int lm_sampler_map_rings(struct lm_sampler *sampler, struct lm_error *err)
{
	int result = map_within_limit(sampler, err);

	for (size_t i = 0; !result && i < sampler->ring_count; i++)
		result = wake_for(sampler, sampler->rings[i].mapped_fd, err);
	for (size_t i = 0; !result && i < sampler->opened_count; i++) {
		const struct lm_opened_event *opened = &sampler->opened[i];
		const struct lm_cpu_ring *ring = &sampler->rings[opened->ring];

		if (opened->fd == ring->mapped_fd)
			continue;
		if (ioctl(opened->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->mapped_fd))
			return LM_FAIL_SYSTEM(err, errno, "cannot share the ring buffer of CPU %d",
					      ring->cpu.number);
		/* The thread through which the ring is mapped may exit before the others. */
		if (ring->mapped_fd != ring->holder)
			result = wake_for(sampler, opened->fd, err);
	}
	return result;
}
