#include "event/open.h"

#include "machine/wide_attr.h"

int lm_event_open_at(const struct lm_context *context, struct perf_event_attr *attr,
		     struct lm_event_site site)
{
	return lm_context_open_event(context, attr, site.pid, site.cpu, site.group_fd, site.flags);
}

/* The kernel's events and the cores' can. Other PMUs, such as msr, mostly count all or nothing. */
static bool tells_user_from_kernel(const struct lm_event *event)
{
	return event->attr->type < PERF_TYPE_MAX || (event->cpus && !event->uncore);
}

int lm_event_open_settling(const struct lm_context *context, const struct lm_event *event,
			   struct perf_event_attr *attr, struct lm_event_site site)
{
	int fd = lm_event_open_at(context, attr, site);

	/* Whole CPUs take more permission than the kernel does, so leaving it out gains nothing. */
	if (fd == -EACCES && !event->privilege_given && site.pid != -1 && !site.flags) {
		attr->exclude_kernel = attr->exclude_hv = 1;
		fd = lm_event_open_at(context, attr, site);
		if (fd == -EINVAL && !tells_user_from_kernel(event)) {
			attr->exclude_kernel = attr->exclude_hv = 0;
			return -EACCES;
		}
	}
	/* Apple's PMU cannot count a guest, and must be told not to. */
	if (fd == -EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host) {
		attr->exclude_guest = 1;
		fd = lm_event_open_at(context, attr, site);
		attr->exclude_guest = fd >= 0;
	}
	return fd;
}

int lm_event_try(const struct lm_context *context, const struct lm_event *event,
		 struct lm_error *err)
{
	struct lm_event_site site = { .pid = 0, .cpu = -1, .group_fd = -1 };
	struct {
		LM_WIDE_ATTR;
	} copy = { .attr_words = { 0 } };
	AUTOCLOSE int fd = -1;

	if (event->uncore && event->cpus && lm_cpu_map_count(event->cpus)) {
		site.pid = -1;
		site.cpu = lm_cpu_map_at(event->cpus, 0).number;
	}
	lm_wide_attr_copy(copy.attr_words, event->attr);
	copy.attr.disabled = 1;
	fd = lm_event_open_settling(context, event, &copy.attr, site);
	if (fd >= 0)
		return 0;
	lm_event_explain(context, &copy.attr, site.pid, site.cpu, fd, err);
	return fd;
}
