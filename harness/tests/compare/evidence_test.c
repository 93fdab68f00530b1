/* compare passes only what it has seen to hold, and fails only what chance cannot explain. */
#include "support/printed.h"
#include "support/scratch.h"
#include "tests/compare/results_files.h"

#include <criterion/criterion.h>

Test(compare_evidence, a_file_that_verified_nothing_vouches_for_nothing)
{
	char *skipped = results_with("skipped", "\"complete\": true", check("c", "skip"));
	char *denied = results_with("denied", "\"problems\": [\"no perf\"]", check("c", "pass"));
	char *cut = results_with("cut", "\"complete\": false", check("c", "pass"));
	char *good = results("good", check("c", "pass"));

	assert_outcome(LINESMAN("compare", skipped, good), 3, "skipped verified nothing");
	assert_outcome(LINESMAN("compare", denied, good, "--out", "."), 3,
		       "could not pass: no perf");
	assert_contains(read_file(scratch_path("compare.junit.xml"), NULL), "<error ");
	assert_outcome(LINESMAN("compare", cut, good), 3, "did not finish");
	assert_status(LINESMAN("compare", "--as", "trend", skipped, denied, good), 3);
	assert_status(LINESMAN("compare", "--as", "trend", skipped, good, good), 0);
	assert_status(LINESMAN("compare", "--as", "trend", good, cut, good), 0);
}

Test(compare_evidence, a_figure_that_looks_much_worse_and_cannot_be_decided_exits_3)
{
	static const struct {
		const char *unit;
		double from, to;
		int status;
	} cases[] = {
		{ "", 2000, 19340, 3 }, { "", 3, 29, 3 },	{ "", 0, 500, 3 },
		{ "ns", 100, 200, 3 },	{ "ns", 0, 5e6, 3 },	{ "", 0.1, 0.4, 3 },
		{ "", 2000, 2400, 0 },	{ "", 19340, 2000, 0 }, { "", 1, 3, 0 },
		{ "ns", 0, 5e4, 0 },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		assert_outcome(compare_checks(single(cases[i].unit, cases[i].from),
					      single(cases[i].unit, cases[i].to)),
			       cases[i].status, "too few runs to tell");
	assert_outcome(
		compare_checks(repeated("c", "higher", 100, 30), repeated("c", "higher", 50, 20)),
		3, "Not decided: 1 figure may have regressed");
	assert_status(LINESMAN("compare", "a.json", "b.json", "--allow-inconclusive"), 0);
}

Test(compare_evidence, a_figure_in_another_unit_is_not_taken_for_a_change)
{
	assert_outcome(compare_checks(single("ns", 5000), single("us", 50)), 3, "different units");
}

Test(compare_evidence, files_in_the_wrong_order_do_not_turn_a_failure_into_a_pass)
{
	char *old = results_of_day(1, "h", "6.1", check("c", "pass"));
	char *new = results_of_day(2, "h", "6.2", check("c", "fail"));
	char *same = results_of_day(3, "h", "6.1", check("c", "pass"));

	assert_outcome(LINESMAN("compare", new, old), 3, "day2, is the later one");
	assert_outcome(LINESMAN("compare", new, old, "--as", "trend"), 0, "Improvements");
	assert_outcome(LINESMAN("compare", same, old), 0, "day3, is the later one");
	assert_outcome(LINESMAN("compare", old, same, new), 1, "not made one after another");
}

Test(compare_evidence, runs_that_are_seconds_apart_have_an_order)
{
	for (int i = 0; i < 3; i++)
		results_with(text_of("%d", i),
			     text_of("\"started\": \"2026-03-01T03:00:0%dZ\", \"seconds\": 2.5, "
				     "\"machine\": {\"hostname\": \"h\"}",
				     2 * i),
			     check("c", "pass"));
	assert_outcome(LINESMAN("compare", "0", "1", "2"), 0, "The trend over 3 runs");
	assert_outcome(LINESMAN("compare", "1", "0"), 0, "is the later one");
}

Test(compare_evidence, a_history_is_labelled_by_release_and_date_and_forgives_what_was_mended)
{
	struct run run = LINESMAN("compare", results_of_day(1, "h", "6.1", check("c", "pass")),
				  results_of_day(2, "h", "6.2", check("c", "fail")),
				  results_of_day(3, "h", "6.3", check("c", "pass")));

	assert_outcome(run, 0, "over 6.1 (2026-03-01), 6.2 (2026-03-02), 6.3 (2026-03-03)");
}

Test(compare_evidence, a_history_is_judged_from_the_first_run_that_has_the_figure)
{
	results_of_day(1, "h", "6.1", check("c", "skip"));
	for (int day = 2; day <= 5; day++)
		results_of_day(day, "h", "6.1", repeated("c", "lower", 94 + 3 * day, 0.1));
	assert_outcome(LINESMAN("compare", "day1", "day2", "day3", "day4", "day5"), 1,
		       "m since 6.1 (2026-03-02): 100 ns -> 109 ns");
}

Test(compare_evidence, a_history_that_always_wavered_may_waver_again)
{
	static const double levels[] = { 100, 112, 103, 109, 98, 104 };

	for (int day = 1; day <= 6; day++)
		results_of_day(day, "h", "6.1", repeated("c", "lower", levels[day - 1], 0.1));
	for (int last = 115; last <= 230; last *= 2)
		assert_status(
			LINESMAN("compare", "day1", "day2", "day3", "day4", "day5", "day6",
				 results_of_day(7, "h", "6.1", repeated("c", "lower", last, 0.1))),
			last > 200);
}

static char *with_cell(const char *file, const char *virtualized, const char *better, double value)
{
	return results_on(
		file, text_of("\"virtualized\": %s", virtualized),
		text_of("{\"suite\": \"s\", \"name\": \"c\", \"status\": \"pass\", \"matrices\": "
			"[{\"title\": \"t\", \"unit\": \"u\", \"better\": \"%s\", \"cells\": "
			"[{\"row\": \"0\", \"column\": \"1\", \"value\": %g}]}], "
			"\"series\": {\"t[0,1]\": [%g, %g, %g, %g]}}",
			better, value, value * 0.99, value, value, value * 1.01));
}

Test(compare_evidence, samples_from_one_run_allow_for_drift_but_never_for_twice_as_slow)
{
	static const struct {
		const char *virtualized, *better;
		double to;
		int status;
	} cases[] = {
		{ "true", "lower", 200, 1 },  { "true", "higher", 50, 1 },
		{ "true", "lower", 130, 0 },  { "false", "lower", 130, 1 },
		{ "false", "lower", 110, 0 },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		assert_outcome(LINESMAN("compare",
					with_cell("a", cases[i].virtualized, cases[i].better, 100),
					with_cell("b", cases[i].virtualized, cases[i].better,
						  cases[i].to)),
			       cases[i].status, "s/c t[0,1]: 100");
	assert_status(LINESMAN("compare", "a", "b", "--threshold", "5"), 1);
}

static char *losing(const char *file, const char *release, int lost)
{
	return results_with(file, text_of("\"linesman\": \"%s\"", release),
			    text_of("{\"suite\": \"tracepoints\", \"name\": \"lost-accounting\", "
				    "\"status\": \"pass\", \"metrics\": {\"lost\": %d}, "
				    "\"metric_info\": {\"lost\": {\"better\": \"lower\"}}}",
				    lost));
}

Test(compare_evidence, what_the_first_release_lost_on_purpose_cannot_regress)
{
	assert_status(LINESMAN("compare", losing("a", "0.1.0", 40), losing("b", "0.1.0", 4000)), 0);
	assert_status(LINESMAN("compare", "a", losing("b", "9", 4000)), 3);
}
