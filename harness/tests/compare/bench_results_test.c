/* Judgements on generated bench results, whose times are known. */
#include "input/json_fields.h"
#include "support/printed.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <math.h>
#include <sys/file.h>

/* Six rounds on a machine whose speed drifts by a few percent. */
static char *times(double seconds)
{
	return text_of("[%g, %g, %g, %g, %g, %g]", seconds, seconds * 1.02, seconds * 0.98,
		       seconds * 1.01, seconds * 0.99, seconds);
}

static char *result(const char *name, double seconds)
{
	return text_of("{\"name\": \"%s\", \"profiler\": %s, \"status\": \"%s\", "
		       "\"runs\": {\"seconds\": %s, \"own_seconds\": %s}}",
		       name, strcmp(name, "bare") == 0 ? "null" : text_of("\"%s\"", name),
		       seconds > 0   ? "ok"
		       : seconds < 0 ? "error"
				     : "skip",
		       times(seconds), times(seconds));
}

/* A time of 0 is a mode that was skipped, and of -1 one that failed. */
static char *bench(const char *file, const char *kind, double bare, double old, double new)
{
	return scratch_file(file, text_of("{\"format\": \"linesman-bench\", \"version\": 1, "
					  "\"origin\": \"generated\", \"profilers\": "
					  "[{\"name\": \"new\"}, {\"name\": \"old\"}], \"cases\": "
					  "[{\"name\": \"w/m\", \"kind\": \"%s\", "
					  "\"results\": [%s, %s, %s]}]}",
					  kind, result("bare", bare), result("old", old),
					  result("new", new)));
}

Test(compare_bench, overhead_is_compared_as_a_ratio_to_the_bare_run)
{
	char *base = bench("a", "overhead", 1, 1.1, 1.1);

	assert_outcome(LINESMAN("compare", base, bench("b", "overhead", 2, 2.2, 2.2)), 0,
		       "No regression.");
	assert_outcome(LINESMAN("compare", base, bench("b", "overhead", 2, 2.2, 2.6)), 1,
		       "w/m/new slowdown: 1.100x -> 1.300x");
	assert_outcome(LINESMAN("compare", base, bench("b", "overhead", 1, 1.1, 0)), 1,
		       "w/m/new: ok -> skip");
}

Test(compare_bench, start_up_that_slows_with_the_whole_machine_is_no_regression)
{
	char *base = bench("a", "start-up", 0.001, 0.02, 0.02);

	assert_outcome(LINESMAN("compare", base, bench("b", "start-up", 0.002, 0.04, 0.04)), 0,
		       "the machine may be the cause");
	assert_outcome(LINESMAN("compare", base, bench("b", "start-up", 0.001, 0.02, 0.04)), 1,
		       "w/m/new seconds: 20.0 ms -> 40.0 ms");
}

Test(compare_bench, a_baseline_judges_the_other_profilers)
{
	char *slower = bench("a", "overhead", 1, 1, 1.1);

	assert_outcome(LINESMAN("bench", "--replay", slower, "--baseline", "old"), 1,
		       "w/m own_seconds in new: 1.00 s -> 1.10 s, +10.0%");
	assert_outcome(LINESMAN("bench", "--replay", slower, "--baseline", "new"), 0,
		       "Improvements");
	assert_outcome(
		LINESMAN("bench", "--replay", bench("b", "overhead", 1, 0, 1), "--baseline", "old"),
		3, "nothing was compared");
}

Test(compare_bench, a_lost_mode_is_a_regression_by_every_route)
{
	char *sound = bench("sound", "overhead", 1, 1, 1);

	for (int new = 0; new >= -1; new --) {
		char *lost = bench("lost", "overhead", 1, 1, new);
		const char *loss = new ? "ok -> error" : "ok -> skip";

		assert_outcome(LINESMAN("bench", "--replay", lost, "--baseline", "old"), 1, loss);
		assert_outcome(LINESMAN("compare", sound, lost), 1, loss);
		assert_outcome(LINESMAN("compare", "--as", "trend", sound, sound, lost), 1, loss);
		assert_outcome(LINESMAN("compare", "--as", "fleet", lost, sound, lost), 1, loss);
	}
}

static char *rounds(const char *old, const char *new)
{
	return scratch_file(
		"rounds",
		text_of("{\"format\": \"linesman-bench\", \"version\": 1, \"profilers\": "
			"[{\"name\": \"new\"}, {\"name\": \"old\"}], \"cases\": [{\"name\": "
			"\"w/m\", "
			"\"results\": [{\"profiler\": \"old\", \"status\": \"ok\", \"runs\": "
			"{\"seconds\": [%s]}}, {\"profiler\": \"new\", \"status\": \"ok\", "
			"\"runs\": {\"seconds\": [%s]}}]}]}",
			old, new));
}

#define JUDGE(old, new) LINESMAN("bench", "--baseline", "old", "--replay", rounds(old, new))

Test(compare_bench, rounds_that_cannot_judge_do_not_pass)
{
	assert_outcome(JUDGE("0.35", "0.45"), 3, "a judgement takes 3 rounds or more");
	assert_outcome(JUDGE("0.35, 0.36", "0.35, 0.36"), 3, "3 rounds or more");
	assert_outcome(JUDGE("1, 1, 1", "1.2, 3, 2"), 3, "much worse, with an interval too wide");
	assert_outcome(JUDGE("1, 1, 1", "1, 1.01, 0.99"), 0, "No regression");
}

Test(compare_bench, a_change_agrees_with_the_times_beside_it)
{
	/* Five rounds are 10% slower. The sixth moves the trimmed mean of one side only. */
	assert_outcome(JUDGE("1, 2, 3, 4, 5, 6", "1.1, 2.2, 3.3, 4.4, 5.5, 0.5"), 1,
		       "3.31 s -> 3.64 s, +10.0%");
}

Test(compare_bench, bench_and_compare_give_one_ratio_for_one_file)
{
	char *path = source_path("results/reference/bench.json");
	json_t *compared = parse_json(LINESMAN("compare", "--json", path, path).out), *row;
	json_t *first = json_at(parse_json(read_file(path, NULL)), "cases/0");
	char *name = text_of("%s/%s", string_at(first, "name"),
			     string_at(json_at(first, "results/1"), "name"));
	double ratio = NAN;
	size_t i;

	json_array_foreach(json_at(compared, "metrics"), i, row)
		if (string_is(row, "name", name) && string_is(row, "metric", "slowdown"))
			ratio = number_at(row, "to");
	cr_assert_float_eq(ratio, json_number_value(json_at(first, "results/1/slowdown/value")),
			   1e-9);
}

Test(compare_bench, a_run_leaves_no_verdict_of_an_earlier_one)
{
	char *slower = bench("a", "overhead", 1, 1, 1.1);
	char *notes;

	assert_status(LINESMAN("bench", "--replay", slower, "--baseline", "old", "--out", "o"), 1);
	notes = scratch_file("o/compare.md", "my notes");
	assert_status(LINESMAN("bench", "--replay", slower, "--out", "o"), 0);
	cr_assert_str_eq(RUN("env", "LC_ALL=C", "ls", "o").out,
			 "bench.html\nbench.json\nbench.md\ncompare.md\n");
	cr_assert_str_eq(read_file(notes, NULL), "my notes");
}

Test(compare_bench, a_folder_that_another_run_writes_to_is_refused)
{
	char *path = bench("a", "overhead", 1, 1, 1);
	int held = open(scratch_path("busy/"), O_RDONLY | O_CLOEXEC);

	cr_assert_eq(flock(held, LOCK_EX), 0);
	assert_outcome(LINESMAN("bench", "--replay", path, "--out", "busy"), 2, "another run");
	assert_outcome(LINESMAN("compare", path, path, "--out", "busy"), 2, "another run");
}

Test(compare_bench, a_replay_writes_integers_as_integers)
{
	assert_outcome(LINESMAN("bench", "--json", "--replay", bench("a", "overhead", 1, 1, 1)), 0,
		       "\"version\": 1,");
}
