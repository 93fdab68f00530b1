#include "probe/probe.h"

#include "base/escape.h"
#include "base/memory.h"
#include "output/json_tables.h"

#include <stdarg.h>
#include <string.h>

const char *evidence_name(enum evidence evidence)
{
	static const char *const names[] = { NULL, "hardware", "kernel", "inferred", "timing" };

	return evidence < ARRAY_SIZE(names) ? names[evidence] : NULL;
}

const char *better_name(enum better better)
{
	static const char *const names[] = { NULL, "lower", "higher" };

	return names[better];
}

const struct probe *probe_find(const char *name)
{
	REGISTRY_FOREACH(probe, probe) {
		if (strcmp(probe->name, name) == 0)
			return probe;
	}
	return NULL;
}

void probe_visit_metrics(const struct probe *probe, const json_t *with, metric_visitor *visit,
			 void *user)
{
	for (const struct probe_metric *metric = probe->metrics; metric && metric->name; metric++)
		visit(user, metric);
	if (probe->list_metrics)
		probe->list_metrics(with, visit, user);
}

const char *with_text(const json_t *with, const char *name, const char *fallback)
{
	return json_string_value(json_object_get(with, name)) ?: fallback;
}

double with_number(const json_t *with, const char *name, double fallback)
{
	const json_t *value = json_object_get(with, name);

	return json_is_number(value) ? json_number_value(value) : fallback;
}

bool with_flag(const json_t *with, const char *name, bool fallback)
{
	const json_t *value = json_object_get(with, name);

	return json_is_boolean(value) ? json_is_true(value) : fallback;
}

bool measures_regions(const struct measurement *measurement)
{
	const char *over = with_text(measurement->with, "over", NULL);

	if (over)
		return strcmp(over, "command") != 0;
	return with_flag(measurement->with, "region",
			 measurement->bundled || measurement->recorder->server);
}

LM_PRINTF(1, 0) static json_t *format_text(const char *format, va_list arguments)
{
	char text[4096];

	vsnprintf(text, sizeof(text), format, arguments);
	return json_text(text);
}

void evaluation_metric(struct evaluation *evaluation, double value, const char *name_format, ...)
{
	json_auto_t *name = NULL;
	va_list arguments;

	va_start(arguments, name_format);
	name = format_text(name_format, arguments);
	va_end(arguments);
	json_object_set_new(table_find_or_add(evaluation->findings, "metrics", json_object()),
			    json_string_value(name), json_measure(value));
}

LM_PRINTF(3, 0)
static void set_reason(struct evaluation *evaluation, const char *key, const char *format,
		       va_list arguments)
{
	if (!json_object_get(evaluation->findings, key))
		json_object_set_new(evaluation->findings, key, format_text(format, arguments));
}

void evaluation_inconclusive(struct evaluation *evaluation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_reason(evaluation, "inconclusive", format, arguments);
	va_end(arguments);
}

void evaluation_doubt(struct evaluation *evaluation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_reason(evaluation, "doubt", format, arguments);
	va_end(arguments);
}

void evaluation_fail(struct evaluation *evaluation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_reason(evaluation, "fail", format, arguments);
	va_end(arguments);
}

void evaluation_known(struct evaluation *evaluation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_reason(evaluation, "known", format, arguments);
	va_end(arguments);
}

void evaluation_skip(struct evaluation *evaluation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_reason(evaluation, "skip", format, arguments);
	va_end(arguments);
}

void evaluation_note(struct evaluation *evaluation, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	json_array_append_new(table_find_or_add(evaluation->findings, "notes", json_array()),
			      format_text(format, arguments));
	va_end(arguments);
}

void evaluation_generated(struct evaluation *evaluation)
{
	json_object_set_new(evaluation->findings, "generated", json_true());
}

/* The @entries of the figure @title in the findings' list @kind. */
static json_t *figure_entries(struct evaluation *evaluation, const char *kind, const char *title,
			      const char *unit, const char *entries)
{
	json_t *figures = table_find_or_add(evaluation->findings, kind, json_array());
	json_auto_t *name = json_text(title);
	json_t *figure;
	size_t index;

	json_array_foreach(figures, index, figure) {
		if (json_equal(json_object_get(figure, "title"), name))
			return json_object_get(figure, entries);
	}
	figure = json_pack("{s:O, s:o, s:[]}", "title", name, "unit", json_text(unit), entries);
	json_array_append_new(figures, figure);
	return json_object_get(figure, entries);
}

void evaluation_distribution(struct evaluation *evaluation, const char *title, const char *unit,
			     const char *label, double expected, double observed)
{
	json_array_append_new(figure_entries(evaluation, "distributions", title, unit, "rows"),
			      json_pack("{s:o, s:o, s:o}", "label", json_text(label), "expected",
					json_measure(expected), "observed",
					json_measure(observed)));
}

void evaluation_matrix(struct evaluation *evaluation, const char *title, const char *unit,
		       const char *row, const char *column, double value)
{
	json_array_append_new(figure_entries(evaluation, "matrices", title, unit, "cells"),
			      json_pack("{s:o, s:o, s:o}", "row", json_text(row), "column",
					json_text(column), "value", json_measure(value)));
}
