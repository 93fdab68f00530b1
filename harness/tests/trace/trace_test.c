#include "support/printed.h"
#include "support/run.h"
#include "support/scratch.h"

#include <linesman/tracepoint.h>

#include <criterion/criterion.h>
#include <unistd.h>

#define ENTER "syscalls:sys_enter_lseek"
#define WORKLOAD(...) "--", build_path("workloads/tracepoints"), __VA_ARGS__

static void need_tracepoints(void)
{
	struct lm_tracefs *tracefs;
	struct lm_error err;
	uint64_t id;

	if (lm_tracefs_open(live_context(), &tracefs, &err) ||
	    lm_tracefs_id(keep(tracefs), ENTER, &id, &err))
		cr_skip_test("%s", err.message);
	if (geteuid())
		cr_skip_test("needs root, to sample tracepoints");
}

Test(trace, prints_the_chosen_fields_of_each_call)
{
	struct run run;

	need_tracepoints();
	run = LINESMAN("trace", "-e", "syscalls:sys_*_lseek", "--fields", "ret,whence", "-o",
		       "out.txt", WORKLOAD("results", "calls=100"));
	assert_status(run, 0);
	run.out = read_file(scratch_path("out.txt"), NULL);
	cr_assert(occurrences(run.out, ENTER " whence=0\n") == 100 &&
			  occurrences(run.out, "sys_exit_lseek ret=-9\n") == 50 &&
			  occurrences(run.out, "] tracepoints ") == 200,
		  "%.500s", run.out);
}

Test(trace, json_has_stdout_to_itself_and_the_commands_status_is_passed_on)
{
	struct run run;
	json_t *line;

	need_tracepoints();
	run = LINESMAN("trace", "-e", "sched:sched_process_exec", "--json", "--", "/bin/sh", "-c",
		       "echo noise; exit 7");
	assert_status(run, 7);
	line = parse_json(run.out);
	cr_assert_str_eq(json_string_value(json_at(line, "fields/filename")), "/bin/sh");
	cr_assert_str_eq(run.err, "noise\n");
	assert_matches_schema(run.out, "trace");
}

Test(trace, a_saved_recording_is_read_by_us_and_by_perf)
{
	struct run run;

	need_tracepoints();
	run = LINESMAN("trace", "-e", "raw_syscalls:sys_enter", "--filter", "id >= 0", "--record",
		       "t.data", WORKLOAD("registers", "calls=10"));
	assert_status(run, 0);
	assert_contains(LINESMAN("trace", "-i", "t.data", "-e", "raw_*", "-F", "args").out,
			"args=[4294967296,0,2,3,4,18446744069414584319]");
	need_program("perf");
	assert_contains(RUN("perf", "script", "-i", "t.data").out,
			"(100000000, 0, 2, 3, 4, fffffffeffffffff)");
}

Test(trace, a_mistake_runs_nothing_and_leaves_earlier_output_alone)
{
	char *earlier = scratch_file("out.txt", "1.000000000 a 1/1 b:c");
	struct run field, event, filter;

	need_tracepoints();
	field = LINESMAN("trace", "-e", ENTER, "--fields", "fdd", "-o", earlier, "--", "touch",
			 "ran");
	event = LINESMAN("trace", "-e", "cpu-clock", "-o", earlier, "--", "touch", "ran");
	filter = LINESMAN("trace", "-e", ENTER, "--filter", "fdd ==", "-o", earlier, "--", "touch",
			  "ran");
	cr_assert(field.status == 2 && event.status == 2 && filter.status == 2, "%s", filter.err);
	assert_contains(field.err, "fd, offset, whence");
	assert_contains(event.err, "not a tracepoint");
	cr_assert(access(scratch_path("ran"), F_OK) != 0 &&
		  !strcmp(read_file(earlier, NULL), "1.000000000 a 1/1 b:c"));
}

Test(trace, a_refusal_exits_3_and_a_missing_command_127)
{
	struct run denied, missing;

	need_tracepoints();
	denied = RUN(build_path("tests/programs/deny_perf_events"), build_path("linesman"), "trace",
		     "-e", ENTER, "--", "true");
	missing = LINESMAN("trace", "-e", ENTER, "--", "./absent");
	assert_status(denied, 3);
	assert_status(missing, 127);
}

Test(trace, a_closed_pipe_ends_the_trace_and_the_command)
{
	static const char pipeline[] = "\"$0\" trace -e raw_syscalls:sys_enter -- dd if=/dev/zero "
				       "of=/dev/null count=100M | head -n 1";
	struct run run;

	need_tracepoints();
	run = RUN("bash", "-o", "pipefail", "-c", pipeline, build_path("linesman"));
	assert_status(run, 0);
	cr_assert(occurrences(run.out, "\n") == 1 && !strstr(run.err, "cannot"), "%s", run.err);
}

Test(trace, options_that_do_not_go_together_exit_2)
{
	struct run runs[] = {
		LINESMAN("trace", "--", "true"),
		LINESMAN("trace", "-e", ENTER),
		LINESMAN("trace", "-i", "perf.data", "--", "true"),
		LINESMAN("trace", "-e", ENTER, "--record", "a", "--json", "--", "true"),
		LINESMAN("trace", "-i", "absent"),
	};

	for (size_t i = 0; i < sizeof(runs) / sizeof(*runs); i++)
		cr_assert(runs[i].status == 2 && *runs[i].err, "case %zu", i);
}

Test(trace, another_machines_recording_needs_no_privilege)
{
	char *path = test_data_path("corpus/linuxtracepoints/pipe.data");
	struct run all = LINESMAN("trace", "-i", path, "--json");
	struct run unknown = LINESMAN("trace", "-i", path, "-e", "sched:sched_swich");
	struct run none = LINESMAN("trace", "-i", test_data_path("corpus/autofdo/ro_sample.perf"));

	cr_assert(occurrences(all.out, "\n") == 551 && !*all.err, "%s", all.err);
	assert_contains(all.out, "\"next_comm\": \"migration/0\", \"next_pid\": 17");
	assert_contains(unknown.err, "the nearest is sched:sched_switch");
	assert_contains(none.err, "has no tracepoints");
}

Test(trace, the_output_never_replaces_the_recording)
{
	char *path = test_data_path("corpus/linuxtracepoints/pipe.data");
	struct run run;

	assert_status(RUN("cp", path, "saved.data"), 0);
	run = LINESMAN("trace", "-i", "saved.data", "-o", "./saved.data");
	assert_status(run, 2);
	assert_contains(run.err, "will not replace");
	assert_status(RUN("cmp", path, "saved.data"), 0);
}

Test(trace, the_probe_totals_the_fields_of_any_command)
{
	struct run run;

	need_tracepoints();
	scratch_file("own.yaml",
		     "suite: own\n"
		     "checks:\n"
		     "  - name: writes\n"
		     "    command: dd if=/dev/zero of=/dev/null bs=100 count=7 status=none\n"
		     "    probe: trace\n"
		     "    with: {events: syscalls:sys_enter_write, filter: fd == 1}\n"
		     "    expect:\n"
		     "      - records.syscalls:sys_enter_write == 7\n"
		     "      - sum.count == 700\n"
		     "      - max.count == min.count\n");
	run = LINESMAN("check", "own.yaml", "--out", "results");
	assert_status(run, 0);
}
