#include "support/peer.h"
#include "support/printed.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <signal.h>
#include <unistd.h>

static void need_counters(void)
{
	struct run run = LINESMAN("stat", "-e", "faults", "true");

	if (run.status == 3)
		cr_skip_test("%s", run.err);
}

TestSuite(stat, .init = need_counters);

static double number(const json_t *document, const char *path)
{
	cr_assert(json_is_number(json_at(document, path)), "there is no number at %s", path);
	return json_number_value(json_at(document, path));
}

static json_t *document_in(const char *path)
{
	char *text = read_file(scratch_path("%s", path), NULL);

	assert_matches_schema(text, "stat");
	return parse_json(text);
}

/* An address that the workload's accesses hit exactly, given a fixed layout. */
static char *watchpoint(void)
{
	struct run run = RUN("setarch", "-R", build_path("workloads/known-answer"), "accesses");

	if (run.status)
		cr_skip_test("address-space randomisation cannot be turned off here");
	return text_of("mem:%#llx/8:w:u", strtoull(run.out + strlen("object words "), NULL, 16));
}

Test(stat, an_exact_count_equals_perfs_over_threads_and_children)
{
	char *event = watchpoint(), *workload = build_path("workloads/known-answer");
	struct run ours = RUN("setarch", "-R", build_path("linesman"), "stat", "-x,", "-e", event,
			      workload, "accesses", "threads=2", "children=1");
	struct run alone = RUN("setarch", "-R", build_path("linesman"), "stat", "-x,", "-ie", event,
			       workload, "accesses", "threads=2", "children=1");
	struct run theirs;

	if (strstr(ours.err, "not supported"))
		cr_skip_test("there are no watchpoints here");
	cr_assert_eq(strtol(ours.err, NULL, 10) - strtol(alone.err, NULL, 10), 3 * 2000);
	need_program("perf");
	theirs = RUN("setarch", "-R", "perf", "stat", "-x,", "-e", event, workload, "accesses",
		     "threads=2", "children=1");
	cr_assert_eq(strtol(ours.err, NULL, 10), strtol(theirs.err, NULL, 10), "%s", theirs.err);
}

Test(stat, the_commands_status_and_output_pass_through)
{
	struct run run = LINESMAN("stat", "-d", "--", "sh", "-c", "echo hello; exit 7");

	assert_status(run, 7);
	cr_assert_str_eq(run.out, "hello\n");
	assert_contains(run.err, "CPUs utilized");
	assert_contains(run.err, "LLC-loads");
	cr_assert_eq(LINESMAN("stat", "sh", "-c", "kill -TERM $$").status, 128 + SIGTERM);
	cr_assert_eq(LINESMAN("stat", "--", "record").status, 127);
}

Test(stat, the_commands_output_stays_out_of_the_counts)
{
	struct run json = LINESMAN("stat", "--json-output", "-e", "faults", "echo", "hello");

	assert_matches_schema(json.out, "stat");
	assert_contains(json.err, "hello");
	assert_contains(LINESMAN("stat", "--log-fd=1", "-Be", "faults", "true").out, "faults");
	cr_assert_eq(LINESMAN("stat", "--log-fd=99", "true").status, 2);
}

Test(stat, repeated_runs_give_their_mean)
{
	struct run run =
		LINESMAN("stat", "-r3", "-e", "faults", "--json", "-o", "out.json", "true");
	json_t *count = json_at(document_in("out.json"), "counts/0");

	assert_status(run, 0);
	cr_assert_float_eq(3 * number(count, "value"),
			   number(count, "values/0") + number(count, "values/1") +
				   number(count, "values/2"),
			   1e-6);
	assert_contains(LINESMAN("stat", "-r2", "-e", "faults", "true").err, "( +- ");
}

Test(stat, the_time_events_are_the_reports_own_times_live_and_replayed)
{
	static const char *const keys[] = { "seconds", "user_seconds", "system_seconds" };
	struct run run = LINESMAN("stat", "record", "--json", "-e",
				  "{duration_time,faults},user_time,system_time", "sleep", "0.01");
	json_t *live = parse_json(run.out);
	json_t *replayed = parse_json(LINESMAN("stat", "report", "--json").out);

	for (size_t i = 0; i < 3; i++) {
		char *value = text_of("counts/%zu/value", i ? i + 1 : 0);

		cr_expect_float_eq(number(live, value), 1e9 * number(live, keys[i]), 1, "%s",
				   run.out);
		cr_expect_eq(number(replayed, value), number(live, value));
	}
	cr_expect(number(live, "counts/0/value") >= 1e7 && number(live, "counts/1/value") > 0);
	run = LINESMAN("stat", "-x,", "-I1000", "--summary", "-e", "user_time", "true");
	assert_contains(run.err, " summary,<not counted>,ns,user_time,");
}

Test(stat, hooks_run_around_each_run_and_a_failure_keeps_the_earlier_ones)
{
	struct run run = LINESMAN("stat", "-r2", "--pre", "echo 'a;'", "--post=echo c", "-e",
				  "faults", "echo", "b");

	assert_status(run, 0);
	cr_assert_str_eq(run.out, "a;\nb\nc\na;\nb\nc\n");
	run = LINESMAN("stat", "-r0", "--pre", "mkdir -v once", "--json", "-e", "faults", "true");
	assert_status(run, 1);
	assert_contains(run.err, "--pre: mkdir ended with status 1");
	cr_assert_eq(number(parse_json(run.out), "runs"), 1);
}

Test(stat, a_null_run_is_timed_without_any_counter)
{
	struct run run = RUN(build_path("tests/programs/deny_perf_events"), build_path("linesman"),
			     "stat", "-n", "-r3", "--table", "true");

	assert_status(run, 0);
	cr_assert_eq(occurrences(run.err, ") #"), 3, "%s", run.err);
	run = LINESMAN("stat", "-nr2", "--json", "true");
	assert_matches_schema(run.out, "stat");
	cr_assert_float_eq(number(parse_json(run.out), "run_seconds/0") +
				   number(parse_json(run.out), "run_seconds/1"),
			   2 * number(parse_json(run.out), "seconds"), 1e-8);
}

Test(stat, verbose_gives_encodings_refusals_and_raw_readings)
{
	struct run run = LINESMAN("stat", "-vv", "--json", "-e", "faults:u,mem:1/8", "true");
	double raw = number(parse_json(run.out), "counts/0/raw");

	assert_contains(run.err, "faults:u: type 1, config 0x2, exclude_kernel");
	assert_contains(run.err, ": not supported: ");
	cr_assert_eq(occurrences(run.err, text_of(": value %.0f, enabled", raw)), 2, "%s", run.err);
}

Test(stat, a_filter_keeps_the_matching_hits_of_a_tracepoint)
{
	struct run run =
		LINESMAN("stat", "--json", "-e", "syscalls:sys_enter_lseek", "--filter",
			 "whence == 2", build_path("workloads/tracepoints"), "seeks", "calls=10");

	if (run.status && !strstr(run.err, "filter"))
		cr_skip_test("%s", run.err);
	cr_assert_eq(number(parse_json(run.out), "counts/0/value"), 5);
}

Test(stat, every_option_of_perf_stat_is_taken_or_answered)
{
	char *help = LINESMAN("stat", "--help").out;

	need_perf_6_1();
	for (char *rest = RUN("perf", "stat", "-h").err, *line; (line = strsep(&rest, "\n"));) {
		char *option = strncmp(line, "    ", 4) == 0 ? strstr(line, " --") : NULL;

		if (!option || option - line > 8)
			continue;
		option = text_of("%.*s", (int)strcspn(option + 1, " ["), option + 1);
		if (!strstr(help, text_of("%s ", option)) && !strstr(help, text_of("%s\n", option)))
			cr_expect_not(strstr(LINESMAN("stat", option, "true").err, "the nearest"),
				      "%s", option);
	}
}

Test(stat, intervals_add_up_to_the_total_live_and_replayed)
{
	struct run run = LINESMAN("stat", "record", "-I20", "--interval-count=3", "-e", "faults",
				  "--json", "sleep", "60");
	json_t *live = parse_json(run.out), *interval;
	double sum = 0;
	size_t index;

	assert_status(run, 0);
	json_array_foreach(json_at(live, "intervals"), index, interval)
		sum += json_number_value(json_at(interval, "counts/0/value"));
	cr_assert(index == 3 && sum == number(live, "counts/0/value"));
	LINESMAN("stat", "report", "--json", "-o", "replayed.json");
	cr_assert_eq(number(document_in("replayed.json"), "counts/0/value"), sum);
	assert_contains(LINESMAN("stat", "report", "--summary").out, "seconds time elapsed");
}

static pid_t start_spinner(void)
{
	return START(build_path("workloads/known-answer"), "spin", "count=60000").pid;
}

Test(stat, interval_clear_starts_each_interval_on_a_clean_screen)
{
	struct run run = LINESMAN("stat", "-e", "faults", "-I", "10", "--interval-count", "3",
				  "--interval-clear", "sleep", "60");
	size_t screens = 0;

	for (const char *at = run.err; (at = strstr(at, "\033[2J")); at++)
		screens++;
	cr_assert_eq(screens, 3, "%s", run.err);
}

Test(stat, we_report_perfs_recordings_with_its_numbers)
{
	char *pid = text_of("%d", start_spinner());
	const char *const modes[] = { "--scale", "--no-scale", "--per-thread", "-I100" };

	need_program("perf");
	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		struct run theirs = RUN("perf", "stat", "-x,", "record", modes[i], "-p", pid, "-e",
					"task-clock", "sleep", "0.15");
		struct run ours = LINESMAN("stat", "report", "-x,");
		char *percentage = strstr(theirs.err, ",100.00,");

		cr_assert(percentage, "%s", theirs.err);
		*percentage = '\0';
		assert_contains(ours.out, theirs.err);
	}
}

Test(stat, perf_reports_our_recording_by_thread)
{
	struct run ours =
		LINESMAN("stat", "record", "-x,", "--per-thread", "-t",
			 text_of("%d", start_spinner()), "-e", "task-clock", "--timeout=100");

	need_program("perf");
	assert_status(ours, 0);
	*strstr(ours.err, ",100.00,") = '\0';
	assert_contains(RUN("perf", "stat", "-x,", "report").err, ours.err);
}

Test(stat, a_recording_can_go_through_a_pipe)
{
	struct run run =
		RUN("sh", "-c", "\"$0\" stat record -q -e faults -o - echo x | \"$0\" stat report",
		    build_path("linesman"));

	assert_status(run, 0);
	assert_contains(run.out, "faults");
}

Test(stat, an_interrupt_ends_attached_counting_and_spares_the_process)
{
	pid_t spinner = start_spinner();
	struct run run = START(build_path("linesman"), "stat", "-I10", "-D1", "-p",
			       text_of("%d", spinner), "-e", "task-clock", "--summary");

	while (!strstr(read_file(run.err_path, NULL), "task-clock"))
		usleep(5000);
	kill(run.pid, SIGINT);
	finish_program(&run);
	assert_status(run, 0);
	assert_contains(run.err, text_of("'process %d'", spinner));
	cr_assert_eq(kill(spinner, 0), 0);
}

Test(stat, a_foreign_file_is_only_ever_appended_to)
{
	char *path = scratch_file("earlier", "precious\n");

	cr_assert_eq(LINESMAN("stat", "-o", path, "./missing").status, 2);
	cr_assert_eq(LINESMAN("stat", "record", "-o", path, "./missing").status, 2);
	cr_assert_str_eq(read_file(path, NULL), "precious\n");
	LINESMAN("stat", "-o", path, "--append", "-x;", "-e", "faults/name='=a;b'/", "true");
	assert_contains(read_file(path, NULL), "precious\n");
	assert_contains(read_file(path, NULL), ";\"'=a;b\";");
	cr_assert_eq(LINESMAN("stat", "-o", "/dev/full", "true").status, 3);
}

Test(stat, a_denied_system_call_is_explained)
{
	struct run run = RUN(build_path("tests/programs/deny_perf_events"), build_path("linesman"),
			     "stat", "touch", "ran");

	assert_status(run, 3);
	assert_contains(run.err, "seccomp");
	cr_assert(access(scratch_path("ran"), F_OK));
}

Test(stat, a_privilege_option_applies_to_events_that_name_none)
{
	struct run user =
		LINESMAN("stat", "--json", "--all-user", "-e", "{faults,faults:u}", "true");
	struct run kernel = LINESMAN("stat", "--json", "--all-kernel", "-e",
				     "{faults,faults:u,faults:uk}", "true");
	json_t *document = parse_json(user.out);

	cr_assert(number(document, "counts/0/value") == number(document, "counts/1/value"), "%s",
		  user.out);
	if (kernel.status == 3)
		cr_skip_test("%s", kernel.err);
	document = parse_json(kernel.out);
	cr_assert(number(document, "counts/1/value") > 0 &&
			  number(document, "counts/0/value") + number(document, "counts/1/value") ==
				  number(document, "counts/2/value"),
		  "%s", kernel.out);
}

Test(stat, a_report_never_replaces_its_recording)
{
	struct run run;

	assert_status(LINESMAN("stat", "record", "-e", "faults", "true"), 0);
	run = LINESMAN("stat", "report", "-o", "perf.data");
	assert_status(run, 2);
	assert_contains(run.err, "will not replace");
	assert_contains(LINESMAN("stat", "report").out, "faults");
}

Test(stat, bad_usage_is_refused_before_the_command_runs)
{
	static const char *const rows[][3] = {
		{ "-e", "page-fault", "did you mean page-faults" },
		{ "-e", "duraton_time", "did you mean duration_time" },
		{ "-A", "-i", "need -a or -C" },
		{ "--per-thread", "-i", "give -p, -t or -a" },
		{ "--per-core", "--per-node", "only one" },
		{ "-r2", "-I100", "either -r or -I" },
		{ "-x,", "--json", "either -x or --json" },
		{ "-p", "12x", "ids separated by commas" },
		{ "-o", "missing/folder", "missing/folder" },
		{ "--all-user", "--all-kernel", "either --all-user or" },
		{ "--append", "-i", "needs -o" },
		{ "--interval-count=2", "-i", "needs -I" },
		{ "--table", "-i", "runs of -r" },
		{ "-n", "-I100", "add -e" },
		{ "--filter", "fd == 1", "must follow a -e" },
		{ "--pre", "make clean && sync", "without a shell, so '&&'" },
		{ "--post", "echo \"$HOME\"", "without a shell, so '$'" },
		{ "--post", "rm -f *.tmp", "without a shell, so '*'" },
		{ "--pre", " ", "needs a command" },
		{ "-M", "IPC", "no tables of metrics" },
		{ "--cgroup", "a", "give -a or -C" },
		{ "-D", "-1", "needs --control" },
		{ "--control", "fd:99", "not a descriptor" },
		{ "--control", "fifo:/dev/null", "not a FIFO" },
		{ "--control", "3,4", "takes fd:N" },
		{ "--per-cache", "-i", "lacks perf's --per-cache" },
	};

	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		struct run run = LINESMAN("stat", rows[i][0], rows[i][1], "echo", "ran");

		cr_expect(run.status == 2 && !*run.out && strstr(run.err, rows[i][2]), "%s: %s",
			  rows[i][0], run.err);
	}
	assert_contains(LINESMAN("stat").err, "name a command");
}
