#include "comparison/comparison.h"

#include "base/diagnostics.h"
#include "comparison/fleet.h"
#include "comparison/machines.h"
#include "comparison/trend.h"
#include "comparison/verdicts.h"
#include "input/json_fields.h"
#include "output/json_tables.h"

#include <string.h>

struct report {
	struct comparison comparison;
	/* Figures that can regress are one family of tests, and those that only move another. */
	size_t family_sizes[2];
	size_t totals[CHANGE_VERDICTS];
	size_t compared; /* entries that were measured on both sides */
	size_t unverified; /* checks that passed, and have no verdict now */
	/* The document's lists. */
	json_t *statuses;
	json_t *metrics;
	json_t *history;
	json_t *trends;
};

/* Every entry of any set, each with the names of its figures as keys. */
static json_t *list_subjects(const struct comparison *comparison)
{
	json_t *subjects = json_object();

	for (size_t i = 0; i < comparison->count; i++) {
		for (size_t j = 0; j < comparison->sets[i]->entry_count; j++) {
			const struct entry *entry = &comparison->sets[i]->entries[j];

			json_object_update(table_find_or_add(subjects, entry->name, json_object()),
					   entry->figure_index);
		}
	}
	return subjects;
}

static bool is_constant(const struct runs *runs)
{
	for (size_t i = 1; i < runs->count; i++)
		if (runs->values[i] != runs->values[0])
			return false;
	return true;
}

/* How many tests each set's figure undergoes; none where chance plays no part. */
static size_t tests_of(const struct comparison *comparison, size_t set, const char *entry,
		       const struct figure *figure)
{
	const struct figure *base = figure_in(comparison->sets[0], entry, figure->name);

	if (comparison->mode == COMPARE_FLEET)
		return !is_constant(&figure->runs);
	if (!set || (is_constant(&figure->runs) && (!base || is_constant(&base->runs))))
		return 0;
	if (comparison->mode == COMPARE_TREND)
		return set + 1 == comparison->count ? 2 : 0;
	return base != NULL;
}

static void count_tests(struct report *report, size_t set)
{
	const struct result_set *results = report->comparison.sets[set];

	for (size_t i = 0; i < results->entry_count; i++) {
		const struct entry *entry = &results->entries[i];

		for (size_t j = 0; entry_is_measured(entry) && j < entry->figure_count; j++)
			report->family_sizes[entry->figures[j].direction == DIRECTION_NONE] +=
				tests_of(&report->comparison, set, entry->name, &entry->figures[j]);
	}
}

/* Whether the entry was measured in a set that is judged and in one that it is judged against. */
static bool is_compared(const struct comparison *comparison, const char *name)
{
	size_t needed = comparison->mode == COMPARE_TREND ? comparison->count - 1 : 0;
	size_t measured = 0;

	for (size_t i = 0; i < comparison->count; i++) {
		const struct entry *entry = result_set_find(comparison->sets[i], name);

		if (entry && entry_is_measured(entry))
			measured++;
		else if (i == needed && comparison->mode != COMPARE_FLEET)
			return false;
	}
	return measured >= 2;
}

/* NULL when either set lacks the figure. */
static json_t *answer(const struct report *report, const struct question *question,
		      enum change_verdict *verdict)
{
	const struct comparison *comparison = &report->comparison;
	const struct figure *figure;
	size_t family;

	if (!question->figure)
		return judge_status(comparison, question, verdict);
	figure = figure_in(comparison->sets[question->set], question->entry, question->figure);
	if (!figure ||
	    !figure_in(comparison->sets[question->base], question->entry, question->figure))
		return NULL;
	/* Bonferroni's correction, which unlike Holm's gives intervals that match the verdicts. */
	family = report->family_sizes[figure->direction == DIRECTION_NONE];
	return judge_figure(comparison, question, (1 - comparison->confidence) / MAX(family, 1),
			    verdict);
}

static void keep_row(struct report *report, json_t *row, enum change_verdict verdict)
{
	if (!row)
		return;
	report->totals[verdict]++;
	report->unverified += row_is_unverified(row);
	json_array_append_new(json_object_get(row, "metric") ? report->metrics : report->statuses,
			      row);
}

static void ask(struct report *report, const struct question *question)
{
	enum change_verdict verdict = CHANGE_NONE;
	json_t *row = answer(report, question, &verdict);

	keep_row(report, row, verdict);
}

/* The set before the last. One in which the entry was inconclusive says nothing of it. */
static size_t previous_set(const struct comparison *comparison, const char *entry)
{
	size_t set = comparison->count - 2;

	while (set && strcmp(status_in(comparison->sets[set], entry), "inconclusive") == 0)
		set--;
	return set;
}

/* How much a row weighs on the exit status. */
static int gravity(const json_t *row, enum change_verdict verdict)
{
	return verdict == CHANGE_REGRESSION ? 2 : row_is_unverified(row);
}

/* The first set shows a slow creep, and the one before the last a gain that was lost again. */
static void ask_of_trend(struct report *report, struct question question)
{
	enum change_verdict overall = CHANGE_NONE;
	enum change_verdict latest = CHANGE_NONE;
	json_auto_t *since_first = NULL;
	json_auto_t *since_previous = NULL;

	question.set = report->comparison.count - 1;
	since_first = answer(report, &question, &overall);
	question.base = previous_set(&report->comparison, question.entry);
	since_previous = answer(report, &question, &latest);
	if (!since_first || gravity(since_previous, latest) > gravity(since_first, overall))
		keep_row(report, TAKE(since_previous), latest);
	else
		keep_row(report, TAKE(since_first), overall);
}

static void ask_of_fleet(struct report *report, struct question question)
{
	const struct comparison *comparison = &report->comparison;
	AUTOFREE bool *odd = xcalloc(comparison->count, sizeof(*odd));
	bool uniform = true;

	if (question.figure)
		question.base = find_odd_figures(comparison, question.entry, question.figure, odd);
	else
		question.base = typical_status(comparison, question.entry);
	for (question.set = 0; question.set < comparison->count; question.set++) {
		const char *status = status_in(comparison->sets[question.set], question.entry);
		const char *typical = status_in(comparison->sets[question.base], question.entry);

		if (question.figure ? odd[question.set] : strcmp(status, typical) != 0) {
			ask(report, &question);
			uniform = false;
		}
	}
	question.set = question.base;
	if (uniform && question.figure)
		report->totals[CHANGE_NONE] += is_compared(comparison, question.entry);
	else if (uniform)
		ask(report, &question);
}

/* @figure is NULL for the entry's status. */
static void examine(struct report *report, const char *entry, const char *figure)
{
	const struct comparison *comparison = &report->comparison;
	struct question question = { .entry = entry, .figure = figure };

	if (comparison->mode == COMPARE_TREND) {
		ask_of_trend(report, question);
		if (figure)
			add_trend(report->trends, comparison, entry, figure);
		else
			add_history(report->history, comparison, entry);
	} else if (comparison->mode == COMPARE_FLEET) {
		ask_of_fleet(report, question);
	} else {
		for (question.set = 1; question.set < comparison->count; question.set++)
			ask(report, &question);
	}
}

static json_t *summarize(const struct report *report)
{
	json_int_t tests = report->family_sizes[0] + report->family_sizes[1];
	json_t *summary = json_pack("{sI sI sI}", "compared", (json_int_t)report->compared, "tests",
				    tests, "unverified", (json_int_t)report->unverified);

	for (enum change_verdict verdict = 0; verdict < CHANGE_VERDICTS; verdict++)
		json_object_set_new(summary, change_verdict_name(verdict),
				    json_integer(report->totals[verdict]));
	return summary;
}

static const char *overall_verdict(const struct report *report)
{
	if (report->totals[CHANGE_REGRESSION])
		return "regression";
	if (!report->compared && !report->totals[CHANGE_IMPROVEMENT])
		return "nothing-compared";
	return report->unverified ? "inconclusive" : "no-regression";
}

static json_t *assemble(const struct report *report)
{
	static const char *const modes[] = {
		[COMPARE_TREND] = "trend",
		[COMPARE_FLEET] = "fleet",
		[COMPARE_PAIR] = "pair",
		[COMPARE_BASELINE] = "baseline",
	};
	const struct comparison *comparison = &report->comparison;

	return json_pack("{ss si ss ss ss sf sf so so so so so so so}", "format",
			 "linesman-compare", "version", 1, "verdict", overall_verdict(report),
			 "kind", comparison->sets[0]->kind == RESULTS_OF_BENCH ? "bench" : "check",
			 "mode", modes[comparison->mode], "threshold", comparison->threshold,
			 "confidence", comparison->confidence, "summary", summarize(report),
			 "inputs", describe_inputs(comparison), "machine_differences",
			 machine_differences(comparison), "statuses", report->statuses, "metrics",
			 report->metrics, "history", report->history, "trends", report->trends);
}

static enum comparison_mode choose_mode(const struct comparison *comparison)
{
	if (comparison->mode == COMPARE_BASELINE)
		return COMPARE_BASELINE;
	if (comparison->count == 2)
		return COMPARE_PAIR;
	if (comparison->mode != COMPARE_AUTO)
		return comparison->mode;
	return looks_like_fleet(comparison) ? COMPARE_FLEET : COMPARE_TREND;
}

json_t *compare_sets(const struct comparison *comparison)
{
	json_auto_t *subjects = list_subjects(comparison);
	struct report report = {
		.comparison = *comparison,
		.statuses = json_array(),
		.metrics = json_array(),
		.history = json_array(),
		.trends = json_array(),
	};
	const char *entry;
	json_t *figures;

	report.comparison.mode = choose_mode(comparison);
	for (size_t i = 0; i < comparison->count; i++)
		count_tests(&report, i);
	json_object_foreach(subjects, entry, figures) {
		const char *figure;
		json_t *unused;

		report.compared += is_compared(&report.comparison, entry);
		examine(&report, entry, NULL);
		json_object_foreach(figures, figure, unused)
			examine(&report, entry, figure);
	}
	return assemble(&report);
}

int comparison_exit_status(const json_t *document)
{
	const char *verdict = string_at(document, "verdict");

	if (strcmp(verdict, "regression") == 0)
		return EXIT_FAILED;
	return strcmp(verdict, "no-regression") == 0 ? EXIT_FINE : EXIT_NOT_MEASURED;
}

void comparison_free_sets(struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->count; i++)
		result_set_free(comparison->sets[i]);
	free(comparison->sets);
}
