#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <string.h>
#include <unistd.h>

static json_int_t count_in(const char *path, const char *type)
{
	json_t *stats = parse_json(LINESMAN("dump", "-i", path, "--stats", "--json").out);

	return json_integer_value(json_at(stats, text_of("records/%s", type)));
}

Test(synth_command, describes_a_process_with_or_without_its_data)
{
	const char *pid = text_of("%d", getpid());
	struct run code = LINESMAN("synth", "-p", pid, "-o", "code.data");
	struct run data =
		LINESMAN("synth", "-t", pid, "--data", "--no-namespaces", "-o", "all.data");

	assert_status(code, 0);
	assert_status(data, 0);
	cr_assert(count_in("code.data", "NAMESPACES") >= 1 &&
		  count_in("all.data", "NAMESPACES") == 0);
	cr_assert(count_in("all.data", "COMM") == 1 && count_in("all.data", "FORK") == 1);
	cr_assert(count_in("all.data", "MMAP2") > count_in("code.data", "MMAP2"));
}

Test(synth_command, perf_reads_the_whole_machine)
{
	struct run run = LINESMAN("synth", "-a", "--threads", "3", "-o", "machine.data");

	assert_status(run, 0);
	need_program("perf");
	run = RUN("perf", "script", "-i", "machine.data", "--show-task-events",
		  "--show-mmap-events");
	assert_status(run, 0);
	assert_contains(run.out, text_of("PERF_RECORD_FORK(%d:%d)", getpid(), getpid()));
	assert_contains(run.out, text_of("PERF_RECORD_MMAP2 %d/%d", getpid(), getpid()));
}

Test(synth_command, times_itself)
{
	assert_contains(LINESMAN("synth", "-p", text_of("%d", getpid()), "--time", "2").out,
			"mean of 2 passes");
}

Test(synth_command, bad_usage_leaves_an_earlier_file_alone)
{
	static const char *const cases[][3] = {
		{ "--pid=2147483647", "--data", "no process 2147483647" },
		{ "--tid=2147483647", "--data", "2147483647" },
		{ "--tid=1x", "--data", "ids separated by commas" },
		{ "--tid=1, 1", "--data", "ids separated by commas" },
		{ "--tid=+1", "--data", "ids separated by commas" },
		{ "--pid=1", "--all", "do not go together" },
		{ "--kernel", "--no-kernel", "do not go together" },
		{ "--time=1", "--all", "leave out -o" },
	};
	const char *path = scratch_file("earlier.data", "PERFILE2");

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		struct run run = LINESMAN("synth", "-o", path, cases[i][0], cases[i][1]);

		assert_status(run, 2);
		assert_contains(run.err, cases[i][2]);
	}
	cr_assert_str_eq(read_file(path, NULL), "PERFILE2");
	assert_contains(LINESMAN("synth").err, "give -o FILE");
}
