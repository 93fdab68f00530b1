/* The results.json of `check`. Only the keys that every release writes are required. */
#include "comparison/readers.h"
#include "input/json_fields.h"

#include <fnmatch.h>

/* A series that a check times in turns with its others, and that shows the machine's own pace. */
#define YARDSTICK "truth.yardstick"

static enum direction direction_of(const json_t *information)
{
	if (string_is(information, "better", direction_name(LOWER_IS_BETTER)))
		return LOWER_IS_BETTER;
	return string_is(information, "better", direction_name(HIGHER_IS_BETTER)) ? HIGHER_IS_BETTER
										  : DIRECTION_NONE;
}

/* Release 0.1.0 gave a direction to these figures of its own checks, which chance decides. */
static bool was_misdirected(const struct reader *reader, const char *metric)
{
	static const char *const figures[][2] = {
		{ "counters/task-clock-stops-in-sleep*", "*" },
		{ "counters/blocktime-*", "@(*preempt*|function.*)" },
		{ "counters/blocktime-preemption*", "*" },
		{ "tracepoints/lost-accounting*", "*" },
		{ "tracepoints/sched-switch*", "missing" },
		{ "tracepoints/*", "reordered" },
	};

	if (!string_is(reader->document, "linesman", "0.1.0"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		if (fnmatch(figures[i][0], reader->entry->name, 0) == 0 &&
		    fnmatch(figures[i][1], metric, FNM_EXTMATCH) == 0)
			return true;
	return false;
}

static void read_metrics(struct reader *reader, const json_t *check)
{
	const json_t *yardstick = json_object_get(json_object_get(check, "series"), YARDSTICK);
	const char *name;
	json_t *value;

	json_object_foreach(json_object_get(check, "metrics"), name, value) {
		const json_t *information =
			json_object_get(json_object_get(check, "metric_info"), name);
		const json_t *series = json_object_get(json_object_get(check, "series"), name);
		const json_t *samples =
			series ?: json_object_get(json_object_get(check, "samples"), name);
		struct stated_figure figure = {
			.name = name,
			.unit = string_at(information, "unit"),
			.direction = direction_of(information),
			.one_sitting = series,
			.runs = runs_from_json(json_array_size(samples) > 1 ? samples : value),
		};

		if (figure.direction == LOWER_IS_BETTER && series && yardstick &&
		    series != yardstick)
			figure.against_control =
				runs_over(runs_from_json(series), runs_from_json(yardstick));
		if (figure.direction && was_misdirected(reader, name))
			figure.direction = DIRECTION_NONE;
		reader_add_figure(reader, figure);
	}
}

static void read_matrix(struct reader *reader, const json_t *matrix, const json_t *series)
{
	/* One that does not say is of latencies, if it is in nanoseconds. */
	bool latencies = !json_object_get(matrix, "better") && string_is(matrix, "unit", "ns");
	const json_t *cell;
	size_t i;

	json_array_foreach(json_object_get(matrix, "cells"), i, cell) {
		AUTOFREE char *name = xasprintf("%s[%s,%s]", string_at(matrix, "title"),
						string_at(cell, "row"), string_at(cell, "column"));
		const json_t *values =
			json_object_get(series, name) ?: json_object_get(cell, "value");
		struct stated_figure figure = {
			.name = name,
			.unit = string_at(matrix, "unit"),
			.direction = latencies ? LOWER_IS_BETTER : direction_of(matrix),
			.one_sitting = true,
			.runs = runs_from_json(values),
		};

		reader_add_figure(reader, figure);
	}
}

static int read_check(struct reader *reader, const json_t *check, struct lm_error *err)
{
	AUTOFREE char *name =
		xasprintf("%s/%s", string_at(check, "suite"), string_at(check, "name"));
	struct outcome *outcome;
	const json_t *matrix;
	size_t i;

	if (reader_add_entry(reader, name, check, err))
		return -EINVAL;
	outcome = &reader->entry->outcomes[reader->set];
	/* A check that is known to fail is not excused for skipping or breaking. */
	outcome->known =
		json_is_string(json_object_get(check, "known")) && outcome->status == OUTCOME_FAIL;
	outcome->seconds = number_at(check, "seconds");
	read_metrics(reader, check);
	json_array_foreach(json_object_get(check, "matrices"), i, matrix)
		read_matrix(reader, matrix, json_object_get(check, "series"));
	return 0;
}

int read_check_results(struct reader *reader, struct lm_error *err)
{
	const json_t *checks = json_object_get(reader->document, "checks");
	const json_t *check;
	size_t i;

	if (!json_is_array(checks))
		return LM_FAIL(err, -EINVAL, "it has no list of \"checks\"");
	json_array_foreach(checks, i, check) {
		if (!*string_at(check, "suite") || !*string_at(check, "name"))
			return LM_FAIL(err, -EINVAL, "checks[%zu] lacks a \"suite\" or a \"name\"",
				       i);
		if (read_check(reader, check, err))
			return -EINVAL;
	}
	return 0;
}
