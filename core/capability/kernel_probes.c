/* Capabilities that the kernel's build and this process's rights decide. */
#include "capability/survey.h"
#include "language.h"
#include "machine/status.h"
#include "old_headers.h"

#include <linesman/event.h>
#include <linesman/tracepoint.h>

#include <limits.h>
#include <linux/capability.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

DEFINE_AUTO(lm_tracefs);

#define PARANOID_FILE "/proc/sys/kernel/perf_event_paranoid"

#define MOST_WATCHPOINTS 16 /* Arm's limit */

#define USER_CLOCK                                                                          \
	.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .exclude_kernel = 1, \
	.exclude_hv = 1

/* Opens @attr on this thread and closes it, without ever enabling it. Returns 0 or -errno. */
static int try_event(const struct survey *survey, struct finding *finding,
		     struct perf_event_attr attr, const char *success)
{
	struct lm_error err;
	int fd;

	attr.size = sizeof(attr);
	attr.disabled = 1;
	fd = lm_context_open_event(survey->context, &attr, 0, -1, -1, 0);
	if (fd >= 0) {
		close(fd);
		lm_finding_set(finding, 1, "%s", success);
		return 0;
	}
	lm_event_explain(survey->context, &attr, 0, -1, fd, &err);
	lm_finding_set(finding, 0, "%s", err.message);
	return fd;
}

/*
 * The same for an event that every kernel with perf events has. If it is permitted and still does
 * not open, the kernel is broken: the checks must run into that, and not skip.
 */
static void try_basic_event(const struct survey *survey, struct finding *finding,
			    struct perf_event_attr attr, const char *success)
{
	int ret = try_event(survey, finding, attr, success);
	int64_t paranoid;

	if (!ret || ret == -EACCES || ret == -EPERM || ret == -ENOSYS)
		return;
	/* By this file, a kernel says that it has perf events. */
	if (lm_context_read_number(survey->context, &paranoid, PARANOID_FILE) == 0)
		lm_finding_set(finding, 1, "advertised, though cpu-clock does not open: %s",
			       strerror(-ret));
}

static void probe_perf_events(const struct survey *survey, struct finding *finding)
{
	try_basic_event(survey, finding, (struct perf_event_attr){ USER_CLOCK },
			"this user may measure their own processes");
}

static void probe_kernel_profiling(const struct survey *survey, struct finding *finding)
{
	try_basic_event(survey, finding,
			(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_CPU_CLOCK },
			"this user may measure the kernel");
}

/*
 * The root of a user namespace holds every capability, but none that counts here. Only the first
 * namespace maps all 4294967295 user ids.
 */
static bool holds_capability(const struct survey *survey, unsigned int capability)
{
	AUTOFREE char *effective = lm_own_status_field(survey->context, "CapEff");
	AUTOFREE char *map = NULL;

	if (lm_context_read(survey->context, &map, NULL, "/proc/self/uid_map") == 0 &&
	    !strstr(map, "4294967295"))
		return false;
	return effective && (strtoull(effective, NULL, 16) >> capability & 1);
}

static void probe_system_wide(const struct survey *survey, struct finding *finding)
{
	int64_t paranoid = 2;

	lm_context_read_number(survey->context, &paranoid, PARANOID_FILE);
	if (paranoid <= 0 || holds_capability(survey, CAP_PERFMON) ||
	    holds_capability(survey, CAP_SYS_ADMIN))
		lm_finding_set(finding, 1, "this user may measure whole CPUs");
	else
		lm_finding_set(finding, 0,
			       "kernel.perf_event_paranoid is %d; run as root or with CAP_PERFMON, "
			       "or set it to 0",
			       (int)paranoid);
}

static void probe_root(const struct survey *survey, struct finding *finding)
{
	if (holds_capability(survey, CAP_SYS_ADMIN))
		lm_finding_set(finding, 1, "this process has CAP_SYS_ADMIN");
	else
		lm_finding_set(finding, 0, "this process lacks CAP_SYS_ADMIN; run as root");
}

static void probe_physical_addresses(const struct survey *survey, struct finding *finding)
{
	try_event(survey, finding,
		  (struct perf_event_attr){ USER_CLOCK, .sample_period = 1000000,
					    .sample_type = PERF_SAMPLE_PHYS_ADDR },
		  "samples may carry physical addresses");
}

static void probe_watchpoints(const struct survey *survey, struct finding *finding)
{
	uint64_t watched = 0;
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_BREAKPOINT,
					.bp_type = HW_BREAKPOINT_W,
					.bp_addr = (uintptr_t)&watched,
					.bp_len = sizeof(watched),
					.disabled = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	int fds[MOST_WATCHPOINTS];
	size_t count = 0;

	if (survey->processor->emulated &&
	    strcmp(survey->processor->architecture, "aarch64") != 0) {
		lm_finding_set(finding, 0,
			       "QEMU's emulation drops some watchpoint traps on x86, and all on "
			       "POWER; run on a real CPU, or under KVM");
		return;
	}
	if (try_event(survey, finding, attr, ""))
		return;
	/* A slot is taken when an event opens, enabled or not. */
	while (count < ARRAY_SIZE(fds) &&
	       (fds[count] = lm_context_open_event(survey->context, &attr, 0, -1, -1, 0)) >= 0)
		count++;
	for (size_t i = 0; i < count; i++)
		close(fds[i]);
	lm_finding_set(finding, count,
		       "a thread can have %zu watchpoint%s; use a CPU with more debug registers",
		       count, count == 1 ? "" : "s");
}

/* Distributions backport. A kernel whose version has the feature must not be excused. */
static void try_feature(const struct survey *survey, struct finding *finding,
			struct perf_event_attr attr, const char *version, const char *success)
{
	if (try_event(survey, finding, attr, success) &&
	    lm_finding_rests_on(survey, finding, version))
		lm_finding_set(finding, 1, "this kernel's version has it, though it does not open");
}

static void probe_lost_counts(const struct survey *survey, struct finding *finding)
{
	try_feature(survey, finding,
		    (struct perf_event_attr){ USER_CLOCK, .read_format = PERF_FORMAT_LOST },
		    "kernel:6.0", "an event counts the records that it loses");
}

static void probe_page_sizes(const struct survey *survey, struct finding *finding)
{
	try_feature(survey, finding,
		    (struct perf_event_attr){ USER_CLOCK, .sample_period = 1000000,
					      .sample_type = PERF_SAMPLE_DATA_PAGE_SIZE },
		    "kernel:5.11", "samples may carry page sizes");
}

static void probe_timer_source(const struct survey *survey, struct finding *finding)
{
	const char *architecture = survey->processor->architecture;

	if (strcmp(architecture, "x86_64") != 0 && strcmp(architecture, "aarch64") != 0) {
		lm_finding_set(finding, 0,
			       "%s instructions are not decoded; use hardware memory sampling",
			       architecture);
		return;
	}
	try_basic_event(survey, finding,
			(struct perf_event_attr){ USER_CLOCK, .sample_period = 1000000,
						  .sample_type = PERF_SAMPLE_REGS_USER,
						  .sample_regs_user = 1 },
			"timer samples carry registers, from which addresses are inferred");
}

static void probe_tracepoints(const struct survey *survey, struct finding *finding)
{
	AUTO(lm_tracefs) *tracefs = NULL;
	struct lm_error err;
	uint64_t id;

	if (lm_tracefs_open(survey->context, &tracefs, &err) ||
	    (finding->argument && lm_tracefs_id(tracefs, finding->argument, &id, &err)))
		lm_finding_set(finding, 0, "%s", err.message);
	else if (lm_finding_rests_on(survey, finding, "kernel-profiling"))
		lm_finding_set(finding, 1, "tracefs lists %s", finding->argument ?: "them");
}

static void probe_numa_policy(const struct survey *survey, struct finding *finding)
{
	int mode;

	(void)survey;
	if (syscall(SYS_get_mempolicy, &mode, NULL, 0, NULL, 0) == 0 &&
	    syscall(SYS_move_pages, 0, 0, NULL, NULL, NULL, 0) == 0)
		lm_finding_set(finding, 1, "get_mempolicy() and move_pages() work");
	else if (errno == ENOSYS)
		lm_finding_set(finding, 0,
			       "the kernel has no NUMA policy calls; build it with CONFIG_NUMA and "
			       "CONFIG_MIGRATION");
	else
		lm_finding_set(finding, 0,
			       "a sandbox refuses the NUMA policy calls; allow get_mempolicy, "
			       "set_mempolicy, mbind, move_pages and migrate_pages");
}

static FILE *open_in_context(const struct survey *survey, const char *name)
{
	char path[PATH_MAX];

	return lm_context_path(survey->context, path, sizeof(path), "%s", name) ? NULL
										: fopen(path, "re");
}

static void probe_kallsyms(const struct survey *survey, struct finding *finding)
{
	FILE *file = open_in_context(survey, "/proc/kallsyms");
	bool shown = false;
	char line[1024];

	if (!file) {
		lm_finding_set(finding, 0,
			       "there is no /proc/kallsyms; build the kernel with CONFIG_KALLSYMS");
		return;
	}
	/* Per-CPU symbols come first and are offsets, so the first function decides. */
	while (fgets(line, sizeof(line), file)) {
		char *end;
		uint64_t address = strtoull(line, &end, 16);

		if (strncasecmp(end, " t ", 3) == 0) {
			shown = address != 0;
			break;
		}
	}
	fclose(file);
	if (shown)
		lm_finding_set(finding, 1, "/proc/kallsyms shows addresses");
	else
		lm_finding_set(
			finding, 0,
			"/proc/kallsyms hides its addresses from this user; run as root, with "
			"kernel.kptr_restrict below 2");
}

static void probe_modules(const struct survey *survey, struct finding *finding)
{
	AUTOFREE char *modules = NULL;

	if (lm_context_read(survey->context, &modules, NULL, "/proc/modules"))
		lm_finding_set(finding, 0,
			       "the kernel takes no modules; build it with CONFIG_MODULES");
	else if (!modules[0])
		lm_finding_set(finding, 0, "no kernel module is loaded; load any one");
	else if (lm_finding_rests_on(survey, finding, "kallsyms"))
		lm_finding_set(finding, 1, "/proc/modules shows where modules are loaded");
}

static void probe_namespaces(const struct survey *survey, struct finding *finding)
{
	char path[PATH_MAX];

	if (lm_context_path(survey->context, path, sizeof(path), "/proc/self/ns/pid") == 0 &&
	    access(path, F_OK) == 0)
		lm_finding_set(finding, 1, "/proc names each process's namespaces");
	else
		lm_finding_set(finding, 0,
			       "the kernel has no namespaces; build it with CONFIG_PID_NS");
}

const struct capability_probe lm_kernel_probes[] = {
	{ { "perf-events", NULL, "Perf events", "perf_event_open() works on one's own processes",
	    false },
	  .run = probe_perf_events },
	{ { "kernel-profiling", NULL, "Events in the kernel", "events may include the kernel",
	    false },
	  .rests_on = "perf-events",
	  .run = probe_kernel_profiling },
	{ { "system-wide", NULL, "System-wide events", "events may cover whole CPUs", false },
	  .rests_on = "perf-events",
	  .run = probe_system_wide },
	{ { "root", NULL, "Privileged behaviour", "the process has CAP_SYS_ADMIN", false },
	  .run = probe_root },
	{ { "physical-addresses", NULL, "Physical addresses",
	    "samples may carry physical addresses", false },
	  .rests_on = "kernel-profiling",
	  .run = probe_physical_addresses },
	{ { "watchpoints", NULL, "Watchpoints", "hardware watchpoints that one thread can have",
	    true },
	  .rests_on = "perf-events",
	  .run = probe_watchpoints },
	{ { "lost-counts", NULL, "Counts of lost records", "events take PERF_FORMAT_LOST", false },
	  .rests_on = "perf-events",
	  .run = probe_lost_counts },
	{ { "page-sizes", NULL, "Page sizes in samples", "samples may carry page sizes", false },
	  .rests_on = "perf-events",
	  .run = probe_page_sizes },
	{ { "timer-source", NULL, "Inferred sharing",
	    "addresses can be inferred from timer samples", false },
	  .rests_on = "perf-events",
	  .run = probe_timer_source },
	{ { "tracepoints", NULL, "Tracepoints", "tracefs can be read, and its events opened",
	    false },
	  .rests_on = "perf-events",
	  .run = probe_tracepoints },
	{ { "tracepoint", "SYSTEM:EVENT", "Tracepoints", "likewise, and the kernel has that one",
	    false },
	  .rests_on = "tracepoints",
	  .run = probe_tracepoints },
	{ { "numa-policy", NULL, "Page placement", "the NUMA policy calls work", false },
	  .run = probe_numa_policy },
	{ { "kallsyms", NULL, "Kernel symbols", "/proc/kallsyms shows addresses", false },
	  .run = probe_kallsyms },
	{ { "modules", NULL, "Kernel modules", "a module is loaded, and its address shown", false },
	  .run = probe_modules },
	{ { "namespaces", NULL, "Namespaces", "the kernel has namespaces", false },
	  .run = probe_namespaces },
	{ .run = NULL },
};
