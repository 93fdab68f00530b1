/*
 * What new users run into. Each case gives a correct result or a clear error, and damages nothing.
 */
#include "base/diagnostics.h"
#include "base/memory.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <sys/stat.h>

#define QUICK_CHECK "check counters --filter '*/page-faults'"
#define SPIN "sh -c 'i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done'"

/* Runs a shell script in which `linesman` is the program under test. */
static struct run script(const char *text)
{
	return RUN("bash", "-c", text_of("PATH=$0:$0/tests/programs:$PATH; %s", text),
		   build_path(""));
}

/* The same without privilege, with a copy of the build that such a user can reach. */
static struct run script_as_nobody(const char *text)
{
	if (geteuid() != 0)
		return script(text);
	chmod(scratch_path("%s", ""), 0777);
	cr_assert_eq(script("mkdir -p bin && cp -r \"$0\"/{linesman,workloads,share} bin").status,
		     0);
	/* Coverage counters cannot be written as that user, and would complain on stderr. */
	setenv("GCOV_PREFIX", scratch_path("coverage"), 1);
	return RUN("setpriv", text_of("--reuid=%u", unused_user()), "--regid=65534",
		   "--clear-groups", "bash", "-c",
		   text_of("PATH=$PWD/bin:/usr/bin:/bin; %s", text));
}

static void need_perf_events(struct run (*run)(const char *))
{
	if (run("linesman stat -e task-clock -- true").status != 0)
		cr_skip_test("needs perf events");
}

static const char *status_in(const char *folder)
{
	const json_t *results =
		parse_json(read_file(scratch_path("%s/results.json", folder), NULL));

	return json_string_value(json_at(results, "checks/0/status"));
}

static const char *const recorders[] = {
	"linesman stat -e task-clock -o out",
	"linesman stat record -e task-clock -o out",
	"linesman c2c record -o out",
	"linesman stat -e PAGETOUCH -o out",
};

static const char *earlier_output(size_t recorder)
{
	return strstr(recorders[recorder], "record") ? "PERFILE2"
						     : "{\"format\": \"linesman-stat\"}";
}

Test(hardship, denied_perf_events_are_named_and_an_earlier_file_is_kept)
{
	for (size_t i = 0; i < ARRAY_SIZE(recorders); i++) {
		const char *earlier = scratch_file("out", earlier_output(i));
		struct run run = script(text_of("deny_perf_events %s -- true", recorders[i]));

		assert_status(run, EXIT_NOT_MEASURED);
		assert_contains(run.err, "seccomp");
		cr_assert_str_eq(read_file(earlier, NULL), earlier_output(i), "%s", recorders[i]);
	}
}

Test(hardship, with_perf_events_denied_checks_skip_and_the_run_is_not_green)
{
	struct run run = script("deny_perf_events linesman " QUICK_CHECK " --out results");

	assert_status(run, EXIT_NOT_MEASURED);
	cr_assert_str_eq(status_in("results"), "skip");
	assert_contains(run.out, "seccomp");
	assert_contains(script("deny_perf_events linesman doctor").out, "seccomp");
}

Test(hardship, a_command_that_does_not_exist_is_named_and_an_earlier_file_is_kept)
{
	need_perf_events(script);
	for (size_t i = 0; i < ARRAY_SIZE(recorders); i++) {
		const char *earlier = scratch_file("out", earlier_output(i));
		struct run run = script(text_of("%s -- no-such-program", recorders[i]));

		assert_status(run, 127);
		assert_contains(run.err, "no-such-program");
		cr_assert_str_eq(read_file(earlier, NULL), earlier_output(i), "%s", recorders[i]);
	}
}

Test(hardship, recording_works_without_privilege_on_one_cpu_and_with_no_locked_memory)
{
	struct run run;

	need_perf_events(script_as_nobody);
	run = script_as_nobody("ulimit -l 0; cpu=$(taskset -cp $$ | grep -o '[0-9]*$');"
			       "taskset -c $cpu linesman c2c record --source timer -- " SPIN
			       " && linesman dump --stats --json");
	assert_status(run, EXIT_FINE);
	cr_assert_gt(json_integer_value(json_at(parse_json(run.out), "records/SAMPLE")), 0);
}

Test(hardship, too_few_open_files_is_an_error_that_says_so)
{
	need_perf_events(script);
	for (size_t i = 0; i < ARRAY_SIZE(recorders); i++) {
		for (int limit = 6; limit < 16; limit += 3) {
			struct run run = script(text_of("rm -f out; ulimit -n %d; %s -- true",
							limit, recorders[i]));

			cr_assert(run.status == 0 || strstr(run.err, "open file") ||
					  strstr(run.err, "open-file"),
				  "%s with %d: %d %s", recorders[i], limit, run.status, run.err);
		}
	}
}

Test(hardship, a_read_only_folder_is_named_before_anything_runs)
{
	struct run run;

	need_perf_events(script_as_nobody);
	run = script_as_nobody("mkdir -m 555 locked; linesman " QUICK_CHECK " --out locked");
	assert_status(run, EXIT_BAD_INPUT);
	assert_contains(run.err, "Permission denied");
	run = script_as_nobody("linesman c2c record -o locked/out -- touch ran; s=$?; ls; exit $s");
	assert_status(run, EXIT_BAD_INPUT);
	assert_contains(run.err, "locked/out");
	cr_assert_null(strstr(run.out, "ran"));
}

Test(hardship, a_full_disk_is_an_error_and_leaves_the_earlier_results_whole)
{
	struct run run;

	need_perf_events(script);
	scratch_file("fill", "mkdir disk && mount -t tmpfs -o size=1m none disk || exit 77\n"
			     "linesman " QUICK_CHECK " --out disk/results >/dev/null\n"
			     "linesman c2c record -o disk/perf.data -- true 2>/dev/null\n"
			     "cp -r disk before; cat /dev/zero >disk/filler 2>/dev/null\n"
			     "linesman " QUICK_CHECK " --out disk/results >/dev/null && exit 1\n"
			     "linesman c2c record -o disk/perf.data -- true && exit 1\n"
			     "cmp before/perf.data disk/perf.data && ! ls disk/results/*.* &&\n"
			     "diff -r -x .linesman before/results disk/results/previous-run\n");
	run = script("unshare -rm true || exit 77; unshare -rm bash fill");
	if (run.status == 77)
		cr_skip_test("needs a mount namespace");
	assert_status(run, 0);
	assert_contains(run.err, "No space left");
}

Test(hardship, a_closed_pipe_costs_no_result)
{
	need_perf_events(script);
	script("exec > >(true); wait $!; linesman " QUICK_CHECK " --out 'my results'");
	cr_assert_str_eq(status_in("my results"), "pass");
}

Test(hardship, a_decimal_comma_locale_changes_no_output)
{
	struct run run;

	need_perf_events(script);
	run = script(
		"localedef -i de_DE -f ISO-8859-1 \"$PWD/comma\" || exit 77;"
		"export LOCPATH=$PWD LC_ALL=comma; [ $(/usr/bin/printf %.1f 1) = 1,0 ] || exit 77;"
		"linesman " QUICK_CHECK " --out results >/dev/null &&"
		"linesman stat -x ';' -e task-clock -- true");
	if (run.status == 77)
		cr_skip_test("needs the sources of the locales");
	assert_status(run, EXIT_FINE);
	cr_assert(strchr(run.err, '.') && !strchr(run.err, ','), "%s", run.err);
	cr_assert_str_eq(status_in("results"), "pass");
}

Test(hardship, a_killed_recorder_leaves_the_earlier_recording_and_a_readable_part)
{
	struct run run;

	need_perf_events(script);
	scratch_file("perf.data", "PERFILE2");
	run = script(
		"linesman c2c record --source timer -F 10000 -- timeout 20 sh -c 'echo $$ >pid;"
		"  while :; do :; done' & recorder=$!;"
		"until linesman dump --stats -i perf.data.partial-* 2>&1 | grep -q SAMPLE; do"
		"  sleep 0.05; ((SECONDS < 20)) || exit 1; done;"
		"kill -KILL $recorder $(cat pid); wait;"
		"linesman dump --stats --json -i perf.data.partial-*");
	assert_status(run, EXIT_FINE);
	assert_contains(run.err, "warning");
	cr_assert_gt(json_integer_value(json_at(parse_json(run.out), "records/SAMPLE")), 0);
	cr_assert_str_eq(read_file(scratch_path("perf.data"), NULL), "PERFILE2");
}

Test(hardship, two_recorders_at_once_leave_one_whole_recording)
{
	struct run run;

	need_perf_events(script);
	run = script("for n in 1 2; do linesman c2c record --source timer -- " SPIN
		     " 2>/dev/null & done; wait;"
		     "linesman dump --stats --json");
	assert_status(run, EXIT_FINE);
	cr_assert_str_empty(run.err);
	cr_assert_gt(json_integer_value(json_at(parse_json(run.out), "records/SAMPLE")), 0);
}
