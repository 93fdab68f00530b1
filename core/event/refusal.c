/* perf_event_open() has a handful of errnos for dozens of causes. This tells them apart. */
#include "event/names.h"
#include "event/topdown.h"
#include "machine/status.h"

#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/resource.h>

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

DEFINE_AUTO(lm_pmu_list);
DEFINE_AUTO(lm_processor);

struct refused_open {
	const struct lm_context *context;
	const struct perf_event_attr *attr;
	pid_t pid;
	int cpu;
	int code;
	struct lm_error *err;
};

#define BECAUSE(open, refusal, ...) \
	(lm_error_set((open)->err, (open)->code, __VA_ARGS__), LM_REFUSAL_##refusal)

const char *lm_refusal_name(enum lm_refusal refusal)
{
	static const char *const names[] = { "unknown",	  "permission", "sandbox",
					     "kernel",	  "hypervisor", "cpu",
					     "resources", "target",	"request" };

	return names[(size_t)refusal < ARRAY_SIZE(names) ? refusal : 0];
}

/* A number in this process's status file, which gives capabilities in hex; 0 if it is not there. */
static uint64_t own_status(const struct lm_context *context, const char *field)
{
	AUTOFREE char *value = lm_own_status_field(context, field);

	return value ? strtoull(value, NULL, 16) : 0;
}

/* Capabilities within a user namespace do not count for perf events. */
static bool is_privileged(const struct lm_context *context)
{
	AUTOFREE char *users = NULL;

	if (!lm_context_read(context, &users, NULL, "/proc/self/uid_map") &&
	    !strstr(users, "4294967295"))
		return false;
	return own_status(context, "CapEff") & (1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN);
}

/* The highest perf_event_paranoid at which anyone may open the event, and what it is about. */
static int paranoid_limit(const struct refused_open *open, const char **what)
{
	const struct perf_event_attr *attr = open->attr;

	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW &&
	    open->pid == -1) {
		*what = "reading tracepoints on whole CPUs";
		return -1;
	}
	if (open->pid == -1) {
		*what = "measuring whole CPUs";
		return 0;
	}
	if (!attr->exclude_kernel || attr->sample_type & PERF_SAMPLE_PHYS_ADDR) {
		*what = attr->exclude_kernel ? "sampling physical addresses"
					     : "measuring inside the kernel";
		return 1;
	}
	*what = "any use of perf events";
	return 2;
}

/* Whether the plainest event there is opens on the calling thread. */
static bool anything_opens(const struct lm_context *context)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	AUTOCLOSE int fd = lm_context_open_event(context, &attr, 0, -1, -1, 0);

	return fd >= 0;
}

static bool is_filtered(const struct refused_open *open)
{
	return own_status(open->context, "Seccomp") && !anything_opens(open->context);
}

static enum lm_refusal blame_filter(const struct refused_open *open)
{
	return BECAUSE(open, SANDBOX,
		       "a seccomp filter blocks perf_event_open(); allow that call in the sandbox "
		       "(Docker: --cap-add PERFMON)");
}

static enum lm_refusal explain_denial(const struct refused_open *open)
{
	bool privileged = is_privileged(open->context);
	const char *what;
	int limit = paranoid_limit(open, &what);
	int64_t paranoid;

	/* The paranoid setting gives EACCES, and filters nearly always give EPERM. */
	if (open->code == -EPERM && is_filtered(open))
		return blame_filter(open);
	if (!privileged && !lm_context_read_number(open->context, &paranoid, PARANOID) &&
	    paranoid > limit)
		return BECAUSE(open, PERMISSION,
			       "no permission: kernel.perf_event_paranoid is %d, which forbids %s; "
			       "run as root or with CAP_PERFMON, or lower it with "
			       "`sysctl kernel.perf_event_paranoid=%d`",
			       (int)paranoid, what, limit);
	if (is_filtered(open))
		return blame_filter(open);
	if (!privileged && open->pid > 0)
		return BECAUSE(open, PERMISSION,
			       "no permission to watch thread %d, which belongs to another user or "
			       "is not dumpable; run as root or with CAP_PERFMON",
			       open->pid);
	if (!privileged && anything_opens(open->context))
		return BECAUSE(open, PERMISSION,
			       "no permission: the kernel keeps this event for privileged users; "
			       "run as root or with CAP_PERFMON");
	return BECAUSE(open, SANDBOX,
		       "the kernel denied it (%s) although perf_event_paranoid allows it; look for "
		       "a security module's denial or a lockdown notice in the kernel log",
		       strerror(-open->code));
}

static enum lm_refusal explain_breakpoint(const struct refused_open *open)
{
	const struct perf_event_attr *attr = open->attr;

	if (open->code == -ENOSPC)
		return BECAUSE(open, RESOURCES,
			       "every debug register is taken (x86 has four for each thread); use "
			       "fewer watchpoints at a time, and detach any debugger");
	if (open->code != -EINVAL && open->code != -EOPNOTSUPP)
		return BECAUSE(open, KERNEL,
			       "the kernel offers no hardware watchpoints; in a guest, have the "
			       "hypervisor expose the debug registers");
	if (attr->bp_type == HW_BREAKPOINT_R)
		return BECAUSE(open, CPU, "this CPU cannot watch reads alone; use :rw");
	return BECAUSE(open, REQUEST,
		       "the CPU cannot watch %llu bytes at 0x%llx in this way; use 1, 2, 4 or 8 "
		       "bytes at a multiple of that length",
		       (unsigned long long)attr->bp_len, (unsigned long long)attr->bp_addr);
}

static enum lm_refusal explain_missing_pmu(const struct refused_open *open, bool virtualized)
{
	if (virtualized)
		return BECAUSE(open, HYPERVISOR,
			       "the hypervisor gives this VM no PMU; enable its virtual PMU "
			       "(QEMU: -cpu host,pmu=on) or use bare metal");
	return BECAUSE(open, KERNEL,
		       "the kernel drives no PMU on this CPU; look for 'Performance Events' or "
		       "'hw perfevents' in the kernel log, and try a newer kernel");
}

/* The PMU that @attr goes to, or NULL. */
static struct lm_pmu *find_pmu(const struct lm_pmu_list *pmus, const struct perf_event_attr *attr)
{
	struct lm_pmu *pmu;

	for (size_t i = 0; pmus && (pmu = lm_pmu_list_at(pmus, i)); i++)
		if (lm_pmu_type(pmu) == attr->type)
			return pmu;
	for (size_t i = 0; pmus && (pmu = lm_pmu_list_at(pmus, i)); i++)
		if (lm_is_core_type(attr->type) && lm_pmu_is_core(pmu))
			return pmu;
	return NULL;
}

static enum lm_refusal explain_core_event(const struct refused_open *open, bool virtualized)
{
	const struct perf_event_attr *attr = open->attr;

	if (attr->precise_ip && open->code != -ENOENT && virtualized)
		return BECAUSE(open, HYPERVISOR,
			       "the hypervisor does not give this VM precise sampling of the "
			       "event; drop the p modifier or use bare metal");
	if (attr->precise_ip && open->code != -ENOENT)
		return BECAUSE(open, CPU,
			       "this CPU cannot sample the event at precision %u; use :P, or fewer "
			       "p modifiers",
			       (unsigned int)attr->precise_ip);
	if (attr->sample_period && open->code == -EOPNOTSUPP)
		return BECAUSE(open, CPU,
			       "the PMU has no overflow interrupt, so it counts but cannot sample; "
			       "sample cpu-clock instead");
	return BECAUSE(open, CPU,
		       "this CPU's PMU%s has no such event, or no counter left for it in its "
		       "group; `linesman events` lists those that open",
		       virtualized ? ", as the hypervisor presents it," : "");
}

static enum lm_refusal explain_unsupported(const struct refused_open *open)
{
	const struct perf_event_attr *attr = open->attr;
	AUTO(lm_processor) *processor = NULL;
	AUTO(lm_pmu_list) *pmus = NULL;
	bool virtualized;
	struct lm_pmu *pmu;

	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT)
		return BECAUSE(open, KERNEL,
			       "this kernel lacks the event or one of its settings (%s); try a "
			       "newer kernel",
			       strerror(-open->code));
	lm_pmu_list_load(open->context, &pmus, NULL);
	virtualized = !lm_processor_load(open->context, &processor, NULL) && processor->virtualized;
	pmu = find_pmu(pmus, attr);
	if (!pmu && lm_is_core_type(attr->type))
		return explain_missing_pmu(open, virtualized);
	if (!pmu)
		return BECAUSE(open, KERNEL, "the kernel has no PMU of type %u; load its driver",
			       attr->type);
	if (open->code == -EINVAL && lm_is_topdown_metric(pmu, attr))
		return BECAUSE(open, REQUEST,
			       "a topdown metric needs slots as its leader; name both, as in "
			       "{slots,topdown-retiring}");
	if (lm_pmu_is_core(pmu))
		return explain_core_event(open, virtualized);
	if (lm_pmu_cpus(pmu) && open->cpu == -1)
		return BECAUSE(open, REQUEST,
			       "the %s PMU counts for whole CPUs, not for a thread; use -a or -C",
			       lm_pmu_name(pmu));
	if (lm_pmu_cpus(pmu) && virtualized)
		return BECAUSE(open, HYPERVISOR,
			       "the hypervisor does not give this VM that event of the %s PMU; use "
			       "bare metal",
			       lm_pmu_name(pmu));
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv)
		return BECAUSE(open, REQUEST,
			       "the %s PMU may be unable to tell user space from the kernel; drop "
			       "the u, k and h modifiers, which takes root or CAP_PERFMON",
			       lm_pmu_name(pmu));
	return BECAUSE(open, REQUEST, "the %s PMU refuses these settings (%s); check its terms",
		       lm_pmu_name(pmu), strerror(-open->code));
}

static enum lm_refusal explain_invalid(const struct refused_open *open)
{
	int64_t limit, online;

	if (open->attr->freq &&
	    !lm_context_read_number(open->context, &limit,
				    "/proc/sys/kernel/perf_event_max_sample_rate") &&
	    open->attr->sample_freq > (uint64_t)limit)
		return BECAUSE(open, REQUEST,
			       "%llu Hz is above kernel.perf_event_max_sample_rate; sample at %lld "
			       "Hz or less",
			       (unsigned long long)open->attr->sample_freq, (long long)limit);
	if (open->cpu >= 0 &&
	    !lm_context_read_number(open->context, &online, "/sys/devices/system/cpu/cpu%d/online",
				    open->cpu) &&
	    !online)
		return BECAUSE(open, TARGET, "CPU %d is offline; leave it out", open->cpu);
	if (open->attr->type == PERF_TYPE_BREAKPOINT)
		return explain_breakpoint(open);
	return explain_unsupported(open);
}

enum lm_refusal lm_event_explain(const struct lm_context *context,
				 const struct perf_event_attr *attr, pid_t pid, int cpu, int code,
				 struct lm_error *err)
{
	const struct refused_open *open =
		&(struct refused_open){ context, attr, pid, cpu, code, err };
	struct rlimit files = { 0 };

	switch (-code) {
	case EACCES:
	case EPERM:
		return explain_denial(open);
	case ENOSYS:
		if (is_filtered(open))
			return blame_filter(open);
		return BECAUSE(open, KERNEL,
			       "this kernel has no perf events; use one built with "
			       "CONFIG_PERF_EVENTS");
	case EMFILE:
	case ENFILE:
		getrlimit(RLIMIT_NOFILE, &files);
		return BECAUSE(open, RESOURCES,
			       "too many open files: each event takes one for each thread or CPU, "
			       "and the limit is %llu; raise `ulimit -n` or measure less",
			       (unsigned long long)files.rlim_cur);
	case ENOMEM:
		return BECAUSE(open, RESOURCES, "the kernel is out of memory; measure less");
	case EBUSY:
		return BECAUSE(open, RESOURCES,
			       "another user has the PMU to itself; stop the other profiler");
	case ESRCH:
		return BECAUSE(open, TARGET, "thread %d has exited; check the id", pid);
	case E2BIG:
		return BECAUSE(open, KERNEL,
			       "the group is too large, or the event uses a setting that this "
			       "kernel predates; split the group or try a newer kernel");
	default:
		return explain_invalid(open);
	}
}
