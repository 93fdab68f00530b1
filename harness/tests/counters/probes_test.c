/* The probes `count` and `self` in a user's own suite. */
#include "probe/self/routine.h"
#include "support/machines.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sched.h>
#include <unistd.h>

static void expect_check(const char *keys, const char *status, const char *words)
{
	struct run run =
		LINESMAN("check", "--out", "out",
			 scratch_file("mine.yaml",
				      text_of("suite: mine\nchecks:\n  - {name: it, %s}\n", keys)));

	if (strstr(run.out, "needs watchpoints") || strstr(run.out, "needs perf-events"))
		cr_skip_test("%s", run.out);
	cr_expect(strstr(run.status == 2 ? "refused" : run.out, status) &&
			  strstr(text_of("%s%s", run.out, run.err), words),
		  "%s:\n%s%s", keys, run.out, run.err);
}

#define COUNT "needs: [perf-events], probe: count, "
#define ACCESSES "needs: [watchpoints], probe: count, workload: known-answer, args: [accesses], "

Test(count_probe, a_command_is_counted_whole)
{
	expect_check(COUNT "command: 'true', with: {events: [faults]}, expect: [count.faults > 9]",
		     "\npass ", "count.faults = ");
	expect_check(COUNT "command: 'true', with: {events: faults, over: regions}, "
			   "expect: [count.faults > 9]",
		     "\nerror ", "never said `begin`");
}

Test(count_probe, a_dead_counter_meets_no_upper_bound)
{
	setenv("LD_PRELOAD", build_path("tests/programs/dead_pmu"), 1);
	setenv("ASAN_OPTIONS", text_of("%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS") ?: ""),
	       1);
	expect_check(COUNT "command: 'true', with: {events: {c: cycles}}, expect: [count.c < 100]",
		     "\ninconclusive ", "does not work");
	expect_check(COUNT "command: 'true', with: {events: {c: cycles}}, expect: [count.c > 100]",
		     "\nfail ", "is dead");
}

Test(count_probe, more_watchpoints_than_registers_take_more_runs)
{
	expect_check(ACCESSES
		     "with: {at-once: 2, events: {a: 'mem:@words/8:w', b: 'mem:@words+8/8:w', "
		     "c: 'mem:@words+0x10/8:w', d: 'mem:@words+24/8:w', e: 'mem:@words+16/8:rw'}}, "
		     "expect: [count.a + count.b + count.c + count.d + count.e == 4 * truth.times]",
		     "\npass ", "8000");
}

Test(count_probe, an_object_must_be_stated_and_hold_the_offset)
{
	expect_check(ACCESSES "with: {events: {a: 'mem:@wrods/8:w'}}, expect: [count.a > 0]",
		     "\nerror ", "no object 'wrods'");
	expect_check(ACCESSES "with: {events: {a: 'mem:@words+32/8:w'}}, expect: [count.a > 0]",
		     "\nerror ", "outside words");
}

Test(count_probe, an_event_that_does_not_open_gives_way_or_skips)
{
	expect_check(COUNT "command: 'true', with: {events: {a: nonesuch or mem:1/8 or faults}}, "
			   "expect: [count.a > 9]",
		     "\npass ", "count.a = ");
	expect_check(COUNT
		     "command: 'true', with: {events: {a: 'mem:1/8'}}, expect: [count.a == 0]",
		     "\nskip ", "cannot count mem:1/8");
}

/* A hybrid CPU of which this run has the first kind of core, whose events are page faults. */
static void pretend_hybrid(void)
{
	struct lm_cpu_map *allowed;
	struct lm_error err;
	char list[4096];

	assert_ok(lm_cpu_map_allowed(live_context(), &allowed, &err));
	lm_cpu_map_format(keep(allowed), list, sizeof(list));
	write_fixture_machine(FIXTURE_GUEST_WITHOUT_PMU);
	write_pmu_file("cpu_core/type", "1");
	write_pmu_file("cpu_core/cpus", list);
	write_pmu_file("cpu_core/events/working", "config=2");
	write_pmu_file("cpu_core/events/broken", "config=999");
	write_pmu_file("cpu_atom/type", "1");
	write_pmu_file("cpu_atom/cpus", "60000");
	write_pmu_file("cpu_atom/events/working", "config=999");
	setenv("LINESMAN_SYSFS", scratch_path("sys"), 1);
}

Test(count_probe, an_advertised_event_that_does_not_open_fails)
{
	pretend_hybrid();
	expect_check(COUNT
		     "command: 'true', with: {events: {a: 'broken:u'}}, expect: [count.a > 0]",
		     "\nfail ", "claims to have it");
	expect_check(
		"needs: [perf-events], probe: self, with: {routine: reset, event: 'broken:u'}, "
		"expect: [cleared == 0]",
		"\nfail ", "claims to have it");
}

Test(count_probe, what_another_kind_of_core_lacks_does_not_skip_the_check)
{
	pretend_hybrid();
	expect_check(COUNT "command: 'true', with: {events: {a: 'working:u or dummy'}}, "
			   "expect: [count.a > 9]",
		     "\npass ", "count.a = ");
}

Test(count_probe, a_misspelt_metric_or_routine_is_refused)
{
	expect_check(COUNT "command: 'true', with: {events: [faults]}, expect: [count.fault > 9]",
		     "refused", "count.faults");
	expect_check(COUNT "command: 'true', with: {events: []}, expect: [1 > 0]", "refused",
		     "list of events");
	expect_check("probe: self, with: {routine: grop}, expect: [leader > 0]", "refused",
		     "'group'");
}

/* Software events never take turns, so each counts all of the work and none is scaled. */
Test(self_probe, the_routines_for_a_pmu_run_on_any_event)
{
	expect_check("needs: [perf-events], probe: self, with: {routine: multiplex}, "
		     "expect: [scaled within 1% of truth.amount, least_running == 1]",
		     "\npass ", "scaled = ");
	expect_check("needs: [perf-events], probe: self, with: {routine: rdpmc}, "
		     "expect: [read == truth.amount, rdpmc == read]",
		     "\nfail ", "rdpmc");
}

Test(self_probe, a_routine_cannot_overrun_its_results_or_descriptors)
{
	const struct measurement measurement = { .context = live_context() };
	struct exercise results = { 0 };
	struct exercise events = { .measurement = &measurement,
				   .descriptor_count = MOST_DESCRIPTORS };

	for (int i = 0; i <= MOST_RESULTS; i++)
		exercise_result(&results, "a", i);
	cr_assert(results.result_count == MOST_RESULTS && results.failure.code == -ENOBUFS);
	cr_assert(exercise_open(&events, -1, -1) == -1 && events.failure.code == -EMFILE);
}

/* A spin of this length never takes real-time priority, so its rival gets half of the CPU. */
Test(clock_workload, a_preempted_spin_proves_nothing)
{
	char *cpu = text_of("%d", sched_getcpu());
	struct run run;

	if (access("/proc/thread-self/schedstat", R_OK))
		cr_skip_test("the kernel keeps no scheduler statistics");
	START("taskset", "-c", cpu, "sh", "-c", "while :; do :; done");
	run = RUN("taskset", "-c", cpu, build_path("workloads/known-answer"), "spin", "count=201");
	cr_assert(strstr(run.out, "unmet other work preempted"), "%s", run.out);
}
