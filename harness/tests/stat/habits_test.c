/* Command lines as perf's users write them. */
#include "commands/stat/plan.h"
#include "support/printed.h"
#include "support/run.h"
#include "support/sampling.h"
#include "support/scratch.h"

#include <criterion/criterion.h>

static void need_counters(void)
{
	need_event(page_fault_attr());
}

static double first_count(struct run run)
{
	assert_status(run, 0);
	return json_number_value(json_at(parse_json(run.out), "counts/0/value"));
}

Test(stat_habits, a_file_of_counts_starts_with_perfs_heading, .init = need_counters)
{
	char *text;

	for (int i = 0; i < 2; i++)
		assert_status(LINESMAN("stat", "-x,", "-o", "counts", "-e", "faults", "true"), 0);
	LINESMAN("stat", "--append", "-x,", "-o", "counts", "-e", "faults", "true");
	text = read_file(scratch_path("counts"), NULL);
	cr_assert(strncmp(text, "# started on ", 13) == 0 && strchr(text, '\n')[1] == '\n' &&
			  occurrences(text, "# started on ") == 2 && occurrences(text, "\n") == 6,
		  "%s", text);
}

Test(stat_habits, a_flag_is_undone_by_its_opposite, .init = need_counters)
{
	const char *children = "for i in 1 2 3 4 5 6 7 8 9; do env true; done";

	cr_assert_gt(first_count(LINESMAN("stat", "-je", "faults", "-i", "--inherit", "sh", "-c",
					  children)),
		     2 * first_count(LINESMAN("stat", "-je", "faults", "--inherit", "-i", "sh",
					      "-c", children)));
	cr_assert_str_empty(LINESMAN("stat", "-je", "faults", "--no-json", "true").out);
}

Test(stat_habits, each_filter_is_for_the_events_before_it, .init = need_counters)
{
	const char *seeks = "syscalls:sys_enter_lseek";
	struct run run = LINESMAN("stat", "-j", "-e", seeks, "--filter", "whence == 2", "-e", seeks,
				  "--filter", "whence == 2", "--filter", "whence == 1",
				  build_path("workloads/tracepoints"), "seeks", "calls=10");

	if (run.status && !strstr(run.err, "filter"))
		cr_skip_test("%s", run.err);
	cr_assert_eq(first_count(run), 5);
	cr_assert_eq(json_number_value(json_at(parse_json(run.out), "counts/1/value")), 0);
}

/* In @script, `work` faults in 2,000 pages, and `say` gives an order and awaits the answer. */
static struct run run_controlled(const char *options, const char *script)
{
	RUN("mkfifo", "orders", "answers");
	return RUN(
		"sh", "-c",
		text_of("exec \"$0\" stat -je faults %s sh -c \"$1\" \"$2\" 5<>orders 6<>answers",
			options),
		build_path("linesman"),
		text_of("work() { \"$0\" page-faults; }; "
			"say() { printf \"$1\" >&5; test \"$(head -c 5 <&6 | tr '\\0' Z)\" = "
			"'ack\nZ' || exit 9; }; %s",
			script),
		build_path("workloads/known-answer"));
}

Test(stat_habits, control_counts_only_the_regions, .init = need_counters)
{
	const char *script = "work; say 'enable\\n'; work; say 'disable\\r\\n'; work; work; "
			     "say enable; work; say 'ping\\0'; say 'disable\\n'; work; work";
	double by_fifo = first_count(run_controlled("-D -1 --control fifo:orders,answers", script));
	double from_the_start = first_count(run_controlled("--control=fd:5,6", script));

	cr_expect(by_fifo >= 4000 && by_fifo < 6000, "%f", by_fifo);
	cr_expect(from_the_start >= 6000 && from_the_start < 8000, "%f", from_the_start);
	cr_expect_geq(first_count(run_controlled("--control fd:5",
						 "work; echo stop >&5; exec sleep 600")),
		      2000);
}

Test(stat_habits, control_that_went_wrong_is_no_success, .init = need_counters)
{
	struct run run = run_controlled("-D-1 --control fd:5,6", "work");

	assert_status(run, 3);
	assert_contains(run.err, "before --control said enable");
	run = run_controlled("--control fd:5,6", "say 'disabel\\n'");
	assert_status(run, 2);
	assert_contains(run.err, "'disabel' is not one of");
	assert_status(LINESMAN("stat", "-D", "600000", "true"), 3);
}

/* Plans as `stat` does and counts nothing. Leaves each event's cgroup in @planned. */
static char *planned;

static int plan_only(struct lm_context *context, const void *settings,
		     const struct word_list *command)
{
	struct stat_plan plan = { 0 };
	int status = stat_plan_make(context, settings, command, &plan);

	planned = "";
	for (size_t i = 0; !status && i < plan.scopes.count; i++) {
		cr_assert_eq(plan.scopes.cgroup_fds[i] >= 0, plan.scopes.cgroups[i] != NULL);
		planned = text_of("%s%s ", planned, plan.scopes.cgroups[i] ?: "-");
	}
	stat_plan_release(&plan);
	return status;
}

static const char *cgroups_of(const char *line)
{
	const struct command command = {
		.name = "stat",
		.options = (const struct command_option[]){ COUNTING_OPTIONS, { 0 } },
		.defaults = &(const struct settings){ .repeat = 1 },
		.settings_size = sizeof(struct settings),
		.run = plan_only
	};
	char *words[32], *rest = text_of("%s", line);
	int count = 0;

	while (rest)
		words[count++] = strsep(&rest, " ");
	return command_run(&command, fixture_context(), count, words) ? "refused" : planned;
}

Test(stat_habits, cgroups_go_to_events_as_in_perf)
{
	static const char *const rows[][2] = {
		{ "-a -e cs -e faults,dummy -G a", "a a a " },
		{ "-a -e cs,faults,dummy -G a,,b", "a - b " },
		{ "-e cs -G a -a -e cs", "a - " },
		{ "-e cs -G a -e cs,faults -G /b", "a /b /b " },
		{ "-a -G b -e cs,faults", "b b " },
		{ "-a -e {cs,faults} --for-each-cgroup a,b", "a a b b " },
		{ "-a -e cs -G a,b", "refused" },
		{ "-a -e {cs,faults} -G a,b", "refused" },
		{ "-a -e cs -G missing", "refused" },
	};

	scratch_file("v1/a/tasks", "");
	scratch_file("v1/b/tasks", "");
	scratch_file("proc/self/mounts",
		     text_of("none /v2 cgroup2 rw 0 0\nnone %s cgroup rw,perf_event 0 0\n"
			     "none /cpu cgroup rw,cpu 0 0\n",
			     scratch_path("v1")));
	cr_assert(freopen("/dev/null", "w", stderr));
	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++)
		cr_expect_str_eq(cgroups_of(rows[i][0]), rows[i][1], "%s", rows[i][0]);
}

Test(stat_habits, perfs_commands_point_to_those_that_do_the_job)
{
	static const char *const rows[][2] = {
		{ "record", "c2c record" },
		{ "mem", "c2c record" },
		{ "script", "dump" },
		{ "list", "events" },
	};

	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		struct run run = LINESMAN(rows[i][0], "-a");

		assert_status(run, 2);
		assert_contains(run.err, text_of("'linesman %s'", rows[i][1]));
	}
}
