/* The bench.json of `bench`. Figures come from the raw runs, never from their summaries. */
#include "comparison/readers.h"
#include "input/json_fields.h"

#include <errno.h>
#include <string.h>

/* Two copies of one program differ by this much, through where their pages lie. */
#define FLOOR_SECONDS 0.0005
#define FLOOR_BYTES (1 << 20)

static const struct stated_figure costs[] = {
	{ .name = "peak_bytes",
	  .unit = "bytes",
	  .direction = LOWER_IS_BETTER,
	  .floor = FLOOR_BYTES },
	{ .name = "lost", .unit = "", .direction = LOWER_IS_BETTER, .floor = 100 },
	{ .name = "written_bytes", .unit = "bytes", .floor = 4096 },
	{ .name = "samples", .unit = "", .floor = 10 },
};

static struct runs runs_of(const json_t *result, const char *key)
{
	return runs_from_json(json_object_get(json_object_get(result, "runs"), key));
}

/* Round by round. Empty unless @control ran in the same rounds. */
static struct runs ratios_of(const json_t *result, const json_t *control, const char *key)
{
	return runs_over(runs_of(result, key), runs_of(control, key));
}

static void add_time(struct reader *reader, const json_t *result, const json_t *control,
		     const char *key)
{
	reader_add_figure(reader, (struct stated_figure){
					  .name = key,
					  .unit = "seconds",
					  .direction = LOWER_IS_BETTER,
					  .floor = FLOOR_SECONDS,
					  .runs = runs_of(result, key),
					  .against_control = ratios_of(result, control, key) });
}

static void add_ratio(struct reader *reader, const char *name, struct runs ratios)
{
	reader_add_figure(reader, (struct stated_figure){ .name = name,
							  .unit = "ratio",
							  .direction = LOWER_IS_BETTER,
							  .runs = ratios });
}

static bool is_bare(const json_t *result)
{
	return !json_is_string(json_object_get(result, "profiler"));
}

/* The bare run, or else the first other program that ran. */
static const json_t *control_for(const json_t *results, const json_t *result)
{
	const json_t *other;
	size_t i;

	json_array_foreach(results, i, other)
		if (strcmp(string_at(other, "status"), "ok") == 0 &&
		    strcmp(string_at(other, "profiler"), string_at(result, "profiler")) != 0)
			return other;
	return NULL;
}

static void read_figures(struct reader *reader, const json_t *bench_case, const json_t *result,
			 bool paired)
{
	const json_t *control = control_for(json_object_get(bench_case, "results"), result);

	/* Runs from the same rounds need no control. */
	if (paired)
		control = NULL;
	if (control && is_bare(control) && strcmp(string_at(bench_case, "kind"), "overhead") == 0) {
		add_ratio(reader, "slowdown", ratios_of(result, control, "own_seconds"));
		add_ratio(reader, "whole_run", ratios_of(result, control, "seconds"));
	} else {
		add_time(reader, result, control, "own_seconds");
		add_time(reader, result, control, "seconds");
	}
	for (size_t i = 0; i < ARRAY_SIZE(costs); i++) {
		struct stated_figure figure = costs[i];

		figure.runs = runs_of(result, figure.name);
		reader_add_figure(reader, figure);
	}
}

static int read_case(struct reader *reader, const json_t *bench_case, const char *profiler,
		     struct lm_error *err)
{
	const json_t *result;
	size_t i;

	json_array_foreach(json_object_get(bench_case, "results"), i, result) {
		const char *last = string_at(result, profiler ? "variant" : "name");
		AUTOFREE char *name =
			xasprintf("%s%s%s", string_at(bench_case, "name"), *last ? "/" : "", last);

		if (is_bare(result) ||
		    (profiler && strcmp(string_at(result, "profiler"), profiler) != 0))
			continue;
		if (reader_add_entry(reader, name, result, err))
			return -EINVAL;
		read_figures(reader, bench_case, result, profiler);
	}
	return 0;
}

int read_bench_results(struct reader *reader, const char *profiler, struct lm_error *err)
{
	const json_t *cases = json_object_get(reader->document, "cases");
	const json_t *bench_case;
	size_t i;

	if (!json_is_array(cases))
		return LM_FAIL(err, -EINVAL, "it has no list of \"cases\"");
	json_array_foreach(cases, i, bench_case) {
		if (!*string_at(bench_case, "name") ||
		    !json_is_array(json_object_get(bench_case, "results")))
			return LM_FAIL(err, -EINVAL, "cases[%zu] lacks a \"name\" or \"results\"",
				       i);
		if (read_case(reader, bench_case, profiler, err))
			return -EINVAL;
	}
	return 0;
}
