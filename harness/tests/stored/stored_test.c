/*
 * Each folder here holds files that a release wrote or read. Every later release must open them
 * whole, so they are never edited, and neither are the figures below.
 */
#include "base/diagnostics.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>

#define FIRST_OBSERVED "expectations/0/observed"

static char *stored(const char *name)
{
	return keep(realpath(source_path(text_of("harness/tests/stored/0.1.0/%s", name)), NULL));
}

static json_t *json_from(struct run run)
{
	assert_status(run, EXIT_FINE);
	return parse_json(*run.out ? run.out : run.err);
}

static const char *text_at(const json_t *document, const char *path)
{
	return json_string_value(json_at(document, path)) ?: "(absent)";
}

Test(stored, a_runs_readings_replay_to_the_same_verdicts_and_metrics)
{
	json_t *then = parse_json(read_file(stored("results/results.json"), NULL)), *check, *now;
	struct run run = LINESMAN("check", "--replay", stored("results"), stored("suite.yaml"),
				  "--out", "again");
	size_t index;

	assert_status(run, EXIT_FINE);
	now = parse_json(read_file(scratch_path("again/results.json"), NULL));
	cr_assert_eq(json_array_size(json_at(then, "checks")), 5);
	json_array_foreach(json_at(then, "checks"), index, check) {
		json_t *again = json_array_get(json_at(now, "checks"), index);
		json_t *observed = json_at(check, FIRST_OBSERVED);

		cr_assert_str_eq(text_at(again, "status"), text_at(check, "status"));
		cr_assert(!observed || json_equal(json_at(again, FIRST_OBSERVED), observed), "%s",
			  text_at(check, "name"));
	}
}

Test(stored, results_and_benchmarks_still_compare_and_fit_their_schemas)
{
	char *results = stored("results/results.json"), *bench = stored("bench.json");

	cr_assert_eq(LINESMAN("compare", results, results).status, EXIT_FINE);
	cr_assert_eq(LINESMAN("compare", bench, bench).status, EXIT_FINE);
	assert_matches_schema(read_file(results, NULL), "results");
	assert_matches_schema(read_file(bench, NULL), "bench");
}

Test(stored, a_timer_recording_gives_its_verdict_without_its_binary)
{
	json_t *report = json_from(LINESMAN("c2c", "report", "--json", "-i",
					    stored("results/readings/stored/timer/perf.data")));

	cr_assert_str_eq(text_at(report, "evidence"), "inferred");
	cr_assert_str_eq(text_at(report, "lines/0/sharing"), "false-sharing");
}

Test(stored, a_stat_recording_gives_its_counts)
{
	json_t *report = json_from(LINESMAN("stat", "report", "--json", "-i", stored("stat.data")));

	cr_assert_str_eq(text_at(report, "counts/0/event"), "page-faults");
	cr_assert_eq(json_integer_value(json_at(report, "counts/0/value")), 49);
}
