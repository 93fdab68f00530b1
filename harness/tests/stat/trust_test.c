#include "support/machines.h"
#include "support/printed.h"
#include "support/run.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <unistd.h>

#define ON_DEAD_PMU(...)                                                                       \
	RUN("env", "LINESMAN_SYSFS=sys",                                                       \
	    text_of("LD_PRELOAD=%s", build_path("tests/programs/dead_pmu")),                   \
	    text_of("ASAN_OPTIONS=%s:verify_asan_link_order=0", getenv("ASAN_OPTIONS") ?: ""), \
	    build_path("linesman"), "stat", __VA_ARGS__)

/* Root without capabilities, which perf events treat as any other user. */
#define UNPRIVILEGED(...)                                                                        \
	RUN("setpriv", "--bounding-set=-all", "--inh-caps=-all", build_path("linesman"), "stat", \
	    __VA_ARGS__)

static void need_counters(void)
{
	need_event(page_fault_attr());
	write_fixture_machine(FIXTURE_SKYLAKE);
}

TestSuite(stat_trust, .init = need_counters);

static const char *status_of(const struct run *run, size_t count)
{
	assert_matches_schema(run->out, "stat");
	return json_string_value(
		json_at(parse_json(run->out), text_of("counts/%zu/status", count)));
}

Test(stat_trust, a_dead_counter_is_named_in_every_form)
{
	struct run run =
		ON_DEAD_PMU("-e", "cycles,instructions:u,cache-misses,faults", "--json", "true");

	assert_status(run, 3);
	for (size_t i = 0; i < 3; i++)
		cr_expect_str_eq(status_of(&run, i), "dead");
	cr_expect(json_is_null(json_at(parse_json(run.out), "counts/0/value")));
	cr_expect_str_eq(status_of(&run, 3), "counted");
	run = ON_DEAD_PMU("-e", "cycles:u", "-x,", "-I1000", "true");
	assert_contains(run.err, ",<not counted>,,cycles:u,");
	assert_contains(run.err, ",dead\n");
	assert_status(run, 3);
	assert_contains(ON_DEAD_PMU("-r2", "-e", "cycles:u", "true").err, "(dead): cycles:u: ");
}

Test(stat_trust, a_dead_counter_that_nobody_chose_is_marked_and_fails_nothing)
{
	struct run run = ON_DEAD_PMU("true");

	assert_status(run, 0);
	assert_contains(run.err, "# dead");
}

Test(stat_trust, a_dead_counter_is_never_replayed_as_zero)
{
	struct run run;

	assert_status(ON_DEAD_PMU("record", "-e", "cycles,instructions:u", "true"), 3);
	run = LINESMAN("stat", "report", "-x,");
	cr_assert_eq(occurrences(run.out, "<not counted>"), 2, "%s", run.out);
}

Test(stat_trust, a_count_that_is_rightly_zero_is_not_dead)
{
	struct run run = ON_DEAD_PMU("-x,", "-e", "emulation-faults:u,dummy:u", "true");

	assert_status(run, 0);
	cr_assert_eq(occurrences(text_of("\n%s", run.err), "\n0,"), 2, "%s", run.err);
}

Test(stat_trust, a_run_with_nothing_countable_is_not_measured)
{
	struct run run = LINESMAN("stat", "-e", "{mem:1/8,mem:3/8}:u", "true");

	assert_status(run, 3);
	assert_contains(run.err, "no event could be counted");
	assert_status(LINESMAN("stat", "-e", "{mem:1/8,faults}:u", "true"), 0);
}

Test(stat_trust, switches_that_may_not_be_counted_do_not_read_zero)
{
	const char *events = "cs,migrations,faults";
	struct run run = geteuid() ? LINESMAN("stat", "--json", "-e", events, "sleep", "0.01")
				   : UNPRIVILEGED("--json", "-e", events, "sleep", "0.01");

	if (run.status || !json_is_true(json_at(parse_json(run.out), "counts/0/user_only")))
		cr_skip_test("users may count the kernel here, or nothing");
	cr_expect_str_eq(status_of(&run, 0), "forbidden");
	cr_expect_str_eq(status_of(&run, 1), "forbidden");
	cr_expect_str_eq(status_of(&run, 2), "counted");
}

/* The kernel detaches the events from a program that may be run but not read. */
static struct run count_unreadable(const char *events, const char *form)
{
	RUN("install", "-m", "111", "/bin/sleep", "sleep");
	return geteuid() ? LINESMAN("stat", "-e", events, form, "./sleep", "0")
			 : UNPRIVILEGED("-e", events, form, "./sleep", "0");
}

Test(stat_trust, detached_events_are_named_in_every_form)
{
	struct run run = count_unreadable("task-clock,duration_time", "--json");

	if (strstr(run.err, "no permission") || strstr(run.err, "setpriv:") ||
	    *read_file("/proc/sys/fs/suid_dumpable", NULL) == '1')
		cr_skip_test("%s", run.err);
	assert_status(run, 3);
	cr_expect_str_eq(status_of(&run, 0), "detached");
	cr_expect_str_eq(status_of(&run, 1), "counted");
	assert_contains(count_unreadable("faults", "-x,").err, ",detached\n");
	assert_contains(count_unreadable("faults", "-r3").err, "# detached; at least ");
	run = count_unreadable("BLOCKTIME", "--json");
	assert_status(run, 3);
	assert_matches_schema(run.out, "custom");
	cr_assert(json_is_true(json_at(parse_json(run.out), "detached")));
}
