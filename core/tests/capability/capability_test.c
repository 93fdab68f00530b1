#include "language.h"
#include "support/machines.h"
#include "support/scratch.h"

#include <linesman/capability.h>

#include <criterion/criterion.h>
#include <fcntl.h>
#include <string.h>

DEFINE_AUTO(lm_capabilities);
DEFINE_AUTO(lm_context);

/* What the stand-in for the kernel refuses, and with which errno. */
static bool (*refuses)(const struct perf_event_attr *attr);
static int refusal;

static int open_event(void *user, struct perf_event_attr *attr, pid_t pid, int cpu, int group_fd,
		      unsigned long flags)
{
	(void)user, (void)pid, (void)cpu, (void)group_fd, (void)flags;
	return refuses && refuses(attr) ? -refusal : open("/dev/null", O_RDONLY | O_CLOEXEC);
}

static bool everything(const struct perf_event_attr *attr)
{
	return attr;
}

static bool the_kernel(const struct perf_event_attr *attr)
{
	return !attr->exclude_kernel;
}

static bool hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE;
}

/* "met", "CAUSE; REMEDY", or the message of a failure. */
static char *answer_of(struct lm_capabilities *capabilities, const char *need)
{
	const struct lm_need_answer *answer;
	struct lm_error err;

	if (lm_capabilities_meet(capabilities, need, &answer, &err))
		return text_of("%s", err.message);
	return answer->met ? "met" : text_of("%s; %s", answer->cause, answer->remedy);
}

static void expect_answer(const char *answer, const char *need, const char *expected)
{
	cr_expect(strcmp(expected, "met") ? !!strstr(answer, expected) : !strcmp(answer, "met"),
		  "%s: '%s', not '%s'", need, answer, expected);
}

/* Asks the machine in scratch. */
static void expect_need(const char *need, const char *expected)
{
	LM_OPTIONS(lm_context_options, options, .procfs = scratch_path("proc"),
		   .sysfs = scratch_path("sys"), .perf_event_open = open_event);
	AUTO(lm_context) *context = NULL;
	AUTO(lm_capabilities) *capabilities = NULL;
	struct lm_error err;

	assert_ok(lm_context_new(&options, &context, &err)
			  ?: lm_capabilities_open(context, NULL, &capabilities, &err));
	expect_answer(answer_of(capabilities, need), need, expected);
}

Test(capability, needs_are_read_and_judged)
{
	static const char *const cases[][2] = {
		{ "cpus >= 4", "met" },
		{ "cpus>4", "four; buy more" },
		{ "cpus == 4", "met" },
		{ "cpus != 4", "four" },
		{ "not cpus < 4", "met" },
		{ "cpus <= 3", "four; " },
		{ "pmu", "pmu is 0" },
		{ "not pmu", "met" },
		{ "pmu or hitm or cpus", "met" },
		{ "pmu or hitm", "nothing says whether that machine had 'hitm'" },
		{ "event:cpu/event=0x3c/ or pmu", "had 'event:cpu/event=0x3c/'" },
		{ "cpu >= 2", "unknown need 'cpu'; the nearest is 'cpus'" },
		{ "cpus or pum", "the nearest is 'pmu'" },
		{ "cpus >= two", "cannot read the need" },
		{ "cpus = 2", "cannot read the need" },
		{ "pmu and hitm", "cannot read the need" },
		{ "", "cannot read the need" },
		{ "event", "write this need as 'event:NAME'" },
		{ "pmu:cpu", "takes nothing after a colon" },
		{ "kernel:>=6.1", "write a version such as 'kernel:6.1'" },
		{ "kernel:6,1", "write a version such as" },
		{ "arch:x86", "it is one of x86_64|" },
	};
	AUTO(lm_capabilities) *set = NULL;
	struct lm_error err;

	assert_ok(lm_capabilities_new(&set, &err));
	lm_capabilities_set(set, &(struct lm_capability){ "cpus", 1, NULL, NULL }, NULL);
	lm_capabilities_set(set, &(struct lm_capability){ "cpus", 4, "four", "buy more" }, NULL);
	lm_capabilities_set(set, &(struct lm_capability){ "pmu", 0, NULL, NULL }, NULL);
	cr_assert(lm_capabilities_at(set, 1) && !lm_capabilities_at(set, 2));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_answer(answer_of(set, cases[i][0]), cases[i][0], cases[i][1]);
}

Test(capability, each_machine_gets_its_own_answer)
{
	static const struct {
		enum fixture_machine machine;
		const char *need, *expected;
	} cases[] = {
		{ FIXTURE_SKYLAKE, "snoop-hitm", "met" },
		{ FIXTURE_SKYLAKE, "snoop-peer", "HITM, not peer hits" },
		{ FIXTURE_SKYLAKE, "memory-stores", "met" },
		{ FIXTURE_SKYLAKE, "not memory-trial", "met" },
		{ FIXTURE_SKYLAKE, "rdpmc", "met" },
		{ FIXTURE_SKYLAKE, "vendor:intel", "met" },
		{ FIXTURE_SKYLAKE, "flag:absent", "lacks the flag absent" },
		{ FIXTURE_LOADS_ONLY, "memory-stores", "no stores" },
		{ FIXTURE_ZEN3, "memory-sampling", "met" },
		{ FIXTURE_ZEN3, "not hitm", "met" },
		{ FIXTURE_ZEN4, "hitm", "met" },
		{ FIXTURE_ZEN4, "vendor:amd", "met" },
		{ FIXTURE_NEOVERSE_N1, "snoop-peer", "met" },
		{ FIXTURE_NEOVERSE_N1, "snoop-hitm", "peer hits, not HITM" },
		{ FIXTURE_NEOVERSE_N1, "rdpmc", "set kernel.perf_user_access" },
		{ FIXTURE_NEOVERSE_N1, "vendor:arm", "met" },
		{ FIXTURE_NEOVERSE_N1, "arch:x86_64", "this machine is aarch64" },
		{ FIXTURE_POWER9, "timer-source", "are not decoded" },
		{ FIXTURE_POWER9, "vendor:ibm", "met" },
		{ FIXTURE_GUEST_WITHOUT_PMU, "hitm", "this VM exposes no PMU; run on bare metal" },
		{ FIXTURE_GUEST_WITHOUT_PMU, "event:branches", "this VM exposes no PMU" },
		{ FIXTURE_GUEST_WITHOUT_PMU, "event:page-faults", "met" },
		{ FIXTURE_GUEST_WITHOUT_PMU, "pmu-expected", "virtual machine" },
		{ FIXTURE_GUEST_WITHOUT_PEBS, "pmu", "met" },
		{ FIXTURE_GUEST_WITHOUT_PEBS, "not memory-sampling", "met" },
		{ FIXTURE_GUEST_SHOWN_PEBS, "hitm", "; use bare metal, since hypervisors" },
		{ FIXTURE_GUEST_SHOWN_PEBS, "intel-model:85,140-150", "met" },
		{ FIXTURE_GUEST_SHOWN_PEBS, "intel-model:85", "GenuineIntel,6,143" },
		{ FIXTURE_METAL_WITHOUT_PMU, "pmu-expected", "met" },
		{ FIXTURE_METAL_WITHOUT_PMU, "pmu", "the kernel offers no PMU" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (!i || cases[i].machine != cases[i - 1].machine)
			write_fixture_machine(cases[i].machine);
		expect_need(cases[i].need, cases[i].expected);
	}
}

Test(capability, an_advertised_event_that_does_not_open_is_left_for_its_check_to_find)
{
	write_fixture_machine(FIXTURE_SKYLAKE);
	write_pmu_file("cpu/events/branch-instructions", "event=0xc4");
	refuses = hardware;
	refusal = ENOENT;
	expect_need("event:branches:u", "met");
	expect_need("not event:stalled-cycles-backend", "met");
}

Test(capability, only_an_old_kernel_excuses_ibs_that_fails_its_trial_on_bare_metal)
{
	write_fixture_machine(FIXTURE_ZEN4);
	scratch_file("proc/sys/kernel/osrelease", "5.14.0\n");
	expect_need("hitm", "use Linux 6.1 or later");
	scratch_file("proc/sys/kernel/osrelease", "6.1.0\n");
	expect_need("hitm", "met");
}

static bool a_third_watchpoint(const struct perf_event_attr *attr)
{
	static int opened; /* the first is only a try, and is closed again */

	return attr->type == PERF_TYPE_BREAKPOINT && ++opened > 3;
}

Test(capability, watchpoints_are_counted)
{
	write_fixture_machine(FIXTURE_POWER9);
	refuses = a_third_watchpoint;
	refusal = ENOSPC;
	expect_need("watchpoints >= 3", "a thread can have 2 watchpoints");
}

static bool lost_counts(const struct perf_event_attr *attr)
{
	return attr->read_format & PERF_FORMAT_LOST;
}

Test(capability, a_backported_feature_counts_and_a_broken_one_is_not_excused)
{
	write_fixture_machine(FIXTURE_SKYLAKE);
	scratch_file("proc/sys/kernel/osrelease", "5.14.0\n");
	expect_need("lost-counts", "met");
	refuses = lost_counts;
	refusal = EINVAL;
	expect_need("lost-counts", "use Linux 6.0 or later");
	scratch_file("proc/sys/kernel/osrelease", "6.0.1\n");
	expect_need("lost-counts", "met");
}

Test(capability, a_kernel_that_has_perf_events_and_opens_none_is_not_excused)
{
	write_fixture_machine(FIXTURE_SKYLAKE);
	scratch_file("proc/sys/kernel/perf_event_paranoid", "2\n");
	refuses = everything;
	refusal = EINVAL;
	expect_need("perf-events", "met");
	expect_need("timer-source", "met");
	refusal = ENOSYS;
	expect_need("not perf-events", "met");
	refusal = ENODEV;
	unlink(scratch_path("proc/sys/kernel/perf_event_paranoid"));
	expect_need("not perf-events", "met");
}

Test(capability, missing_rights_are_named_and_never_look_like_a_broken_machine)
{
	write_fixture_machine(FIXTURE_ZEN4);
	scratch_file("proc/sys/kernel/perf_event_paranoid", "2\n");
	scratch_file("proc/self/status", "Name:\ta\nCapEff:\t000001ffffffffff\n");
	expect_need("system-wide", "met");
	scratch_file("proc/self/uid_map", "0 1000 1\n");
	expect_need("system-wide", "paranoid is 2");
	expect_need("root", "run as root");
	refuses = the_kernel;
	refusal = EACCES;
	expect_need("watchpoints", "met");
	expect_need("not physical-addresses", "met");
	expect_need("not hitm", "met");
	refuses = everything;
	expect_need("not pmu", "met");
	expect_need("not pmu-expected", "met");
}

Test(capability, only_the_cores_and_nodes_that_may_be_used_count)
{
	scratch_file("proc/cpuinfo", "processor\t: 0\n");
	scratch_file("sys/devices/system/cpu/online", "0-5\n");
	scratch_file("sys/devices/system/node/online", "0,2,5,7\n");
	for (int cpu = 0; cpu < 6; cpu++) {
		char *folder = text_of("sys/devices/system/cpu/cpu%d", cpu);

		scratch_file(text_of("%s/topology/core_id", folder), text_of("%d\n", cpu / 2));
		scratch_file(text_of("%s/topology/physical_package_id", folder), "0\n");
		scratch_file(text_of("%s/cache/index1/level", folder), "2\n");
		scratch_file(text_of("%s/cache/index1/shared_cpu_list", folder),
			     cpu < 4 ? "0-3\n" : "4-5\n");
		scratch_file(text_of("%s/cache/index0/level", folder), "3\n");
		scratch_file(text_of("%s/cache/index0/type", folder), "Unified\n");
		scratch_file(text_of("%s/cache/index0/shared_cpu_list", folder),
			     cpu < 4 ? "0-3\n" : "4-5\n");
	}
	for (int i = 0; i < 4; i++) {
		int node = (int[]){ 0, 2, 5, 7 }[i];
		char *folder = text_of("sys/devices/system/node/node%d", node);

		scratch_file(text_of("%s/cpulist", folder),
			     i < 3 ? text_of("%d-%d\n", 2 * i, 2 * i + 1) : "\n");
		scratch_file(text_of("%s/meminfo", folder),
			     text_of("Node %d MemTotal: %d kB\n", node, node == 2 ? 0 : 1024));
	}
	expect_need("cores == 3", "met");
	expect_need("nodes == 2", "met");
	expect_need("memory-nodes == 3", "met");
	expect_need("cache-domains == 2", "met");
	expect_need("l2-caches == 2", "met");
	scratch_file("proc/self/status",
		     "Name:\ta\nCpus_allowed_list:\t0-2\nMems_allowed_list:\t0,5\n");
	expect_need("cores == 2", "met");
	expect_need("nodes == 1", "met");
	expect_need("memory-nodes == 2", "met");
	expect_need("cache-domains == 1", "met");
	expect_need("l2-caches >= 2", "has 1 L2 cache; allow");
}

Test(capability, the_kernel_s_files_say_what_it_offers)
{
	write_fixture_machine(FIXTURE_SKYLAKE);
	expect_need("kallsyms", "CONFIG_KALLSYMS");
	expect_need("namespaces", "no namespaces");
	scratch_file("proc/modules", "");
	expect_need("modules", "no kernel module is loaded");
	scratch_file("proc/modules", "loop 32768 0 - Live 0xffffffffc0000000\n");
	scratch_file("proc/kallsyms", "0000000000000000 T _stext\n");
	expect_need("modules", "hides its addresses");
	scratch_file("proc/kallsyms", "0000000000000000 A percpu\nffffffff81000000 T _stext\n");
	expect_need("modules", "met");
	scratch_file("proc/sys/kernel/osrelease", "6.12.3-amd64\n");
	expect_need("kernel:6.9", "met");
	expect_need("kernel:6.12", "met");
	expect_need("kernel:6.13", "the kernel is 6.12.3-amd64");
	scratch_file("sys/kernel/tracing/events/sched/sched_switch/id", "300\n");
	scratch_file("sys/kernel/tracing/events/header_page", "");
	expect_need("tracepoint:sched:sched_switch", "met");
	expect_need("not tracepoint:sched:absent", "met");
	scratch_file("proc/cmdline", "linesman.emulated\n");
	expect_need("watchpoints", "drops some watchpoint traps");
}

Test(capability, this_machine_explains_each_of_its_own)
{
	AUTO(lm_capabilities) *set = NULL;
	const struct lm_capability_kind *kind;
	struct lm_error err;

	assert_ok(lm_capabilities_open(live_context(), NULL, &set, &err));
	for (size_t i = 0; (kind = lm_capability_kind_at(i)); i++) {
		const struct lm_capability *capability;

		cr_assert(kind->argument ||
				  (lm_capabilities_get(set, kind->name, &capability, &err) == 0 &&
				   capability->detail[0]),
			  "%s", kind->name);
	}
}
