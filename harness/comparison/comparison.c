#include "comparison/comparison.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "comparison/fleet.h"
#include "comparison/inputs.h"
#include "comparison/machines.h"
#include "comparison/trend.h"
#include "input/json_fields.h"

struct report {
	struct comparison comparison;
	const struct result_table *table;
	/* Figures that can regress are one family of tests, and those that only move another. */
	size_t family_sizes[2];
	size_t totals[CHANGE_VERDICTS];
	size_t compared; /* entries that were measured on both sides */
	size_t unverified;
	/* The document's lists. */
	json_t *statuses;
	json_t *metrics;
	json_t *history;
	json_t *trends;
	json_t *doubts;
	json_t *warnings;
};

static bool is_constant(struct runs runs)
{
	for (size_t i = 1; i < runs.count; i++)
		if (runs.values[i] != runs.values[0])
			return false;
	return true;
}

/* How many tests the figure undergoes in a set; none where chance plays no part. */
static size_t tests_of(const struct report *report, const struct figure *figure, size_t set)
{
	struct runs base = runs_in(report->table, figure->slices, 0);
	struct runs runs = runs_in(report->table, figure->slices, set);

	if (!runs.count)
		return 0;
	if (report->comparison.mode == COMPARE_FLEET)
		return !is_constant(runs) || !base.count || runs.values[0] != base.values[0];
	if (!set || (is_constant(runs) && is_constant(base)))
		return 0;
	if (report->comparison.mode == COMPARE_TREND)
		return set + 1 == report->table->set_count ? 2 : 0;
	return base.count > 0;
}

static void count_tests(struct report *report, const struct entry *entry)
{
	for (size_t i = 0; i < entry->figure_count; i++)
		for (size_t set = 0; set < report->table->set_count; set++)
			report->family_sizes[entry->figures[i].direction == DIRECTION_NONE] +=
				tests_of(report, &entry->figures[i], set);
}

/* Whether the entry was measured in a set that is judged and in one that it is judged against. */
static bool is_compared(const struct report *report, const struct entry *entry)
{
	enum comparison_mode mode = report->comparison.mode;
	size_t needed = mode == COMPARE_TREND ? report->table->set_count - 1 : 0;
	size_t measured = 0;

	for (size_t i = 0; i < report->table->set_count; i++)
		measured += outcome_is_measured(&entry->outcomes[i]);
	return measured >= 2 &&
	       (mode == COMPARE_FLEET || outcome_is_measured(&entry->outcomes[needed]));
}

/* Whether the set says anything of what is asked. */
static bool speaks(const struct report *report, const struct question *question, size_t set)
{
	enum outcome_status status = question->entry->outcomes[set].status;

	if (question->figure)
		return runs_in(report->table, question->figure->slices, set).count;
	return status != OUTCOME_INCONCLUSIVE && (status || report->table->sets[set].complete);
}

static struct judgement answer(const struct report *report, const struct question *question)
{
	return (question->figure ? judge_figure : judge_status)(&report->comparison, question);
}

static void keep_row(struct report *report, const struct question *question,
		     struct judgement judgement)
{
	report->totals[judgement.verdict]++;
	report->unverified += judgement.unverified;
	json_array_append_new(question->figure ? report->metrics : report->statuses,
			      judgement_row(question, &judgement));
}

/* How much a judgement weighs on the exit status. */
static int gravity(struct judgement judgement)
{
	return judgement.verdict == CHANGE_REGRESSION ? 2 : judgement.unverified;
}

/* The first set shows a slow creep, and the one before the last a gain that was lost again. */
static void ask_of_trend(struct report *report, struct question overall)
{
	struct judgement since_first, since_previous;
	struct question latest;

	overall.set = report->table->set_count - 1;
	while (overall.base + 1 < overall.set && !speaks(report, &overall, overall.base))
		overall.base++;
	if (overall.figure) {
		if (!speaks(report, &overall, overall.base) ||
		    !speaks(report, &overall, overall.set))
			return;
		overall.scatter = scatter_over_time(report->table, &overall);
	}
	latest = overall;
	latest.base = overall.set - 1;
	while (latest.base > overall.base && !speaks(report, &latest, latest.base))
		latest.base--;
	since_first = answer(report, &overall);
	since_previous = answer(report, &latest);
	if (gravity(since_previous) > gravity(since_first))
		keep_row(report, &latest, since_previous);
	else
		keep_row(report, &overall, since_first);
}

static void ask_of_fleet(struct report *report, struct question question)
{
	const struct result_table *table = report->table;
	AUTOFREE bool *odd = xcalloc(table->set_count, sizeof(*odd));
	bool uniform = true;

	if (question.figure)
		find_odd_figures(&report->comparison, &question, odd);
	else
		question.base = standard_status(table, question.entry);
	for (question.set = 0; question.set < table->set_count; question.set++) {
		struct judgement judgement;

		if (question.figure && !odd[question.set])
			continue;
		judgement = answer(report, &question);
		if (judgement.verdict != CHANGE_NONE) {
			keep_row(report, &question, judgement);
			uniform = false;
		}
	}
	question.set = question.base;
	if (uniform && question.figure)
		report->totals[CHANGE_NONE] += is_compared(report, question.entry);
	else if (uniform)
		keep_row(report, &question, answer(report, &question));
}

/* @figure is NULL for the entry's status. */
static void examine(struct report *report, const struct entry *entry, const struct figure *figure)
{
	const struct comparison *comparison = &report->comparison;
	size_t family = figure ? report->family_sizes[figure->direction == DIRECTION_NONE] : 0;
	/* Bonferroni's correction, which unlike Holm's gives intervals that match the verdicts. */
	struct question question = { .entry = entry,
				     .figure = figure,
				     .alpha = (1 - comparison->confidence) / MAX(family, 1) };

	if (comparison->mode == COMPARE_TREND) {
		ask_of_trend(report, question);
		if (figure)
			add_trend(report->trends, comparison, entry, figure);
		else
			add_history(report->history, report->table, entry);
	} else if (comparison->mode == COMPARE_FLEET) {
		ask_of_fleet(report, question);
	} else {
		for (question.set = 1; question.set < report->table->set_count; question.set++)
			if (!figure || (speaks(report, &question, 0) &&
					speaks(report, &question, question.set)))
				keep_row(report, &question, answer(report, &question));
	}
}

static bool shares_a_measurement(const struct result_table *table, size_t set)
{
	for (size_t i = 0; i < table->entry_count; i++)
		if (outcome_is_measured(&table->entries[i].outcomes[0]) &&
		    outcome_is_measured(&table->entries[i].outcomes[set]))
			return true;
	return false;
}

/* A history needs its last run, and any one before that. Other comparisons need every set. */
static void doubt_sets(struct report *report)
{
	const struct result_table *table = report->table;
	enum comparison_mode mode = report->comparison.mode;
	bool has_past = false;

	for (size_t set = 0; set < table->set_count; set++) {
		json_t *doubt = doubt_about(table, set);
		json_auto_t *label = json_text(table->sets[set].label);
		bool spared = mode == COMPARE_TREND && set + (has_past ? 1 : 2) < table->set_count;

		has_past |= !doubt;
		if (!doubt && mode == COMPARE_BASELINE && report->compared &&
		    !shares_a_measurement(table, set))
			doubt = json_sprintf("%s has no case in common with the baseline",
					     json_string_value(label));
		if (doubt)
			json_array_append_new(spared ? report->warnings : report->doubts, doubt);
	}
}

/* With a pair the wrong way round, what looks like an improvement is a regression. */
static void doubt_order(struct report *report, bool order_is_meant)
{
	const struct result_table *table = report->table;
	size_t later = first_out_of_order(table);
	json_auto_t *label = NULL;

	if (later == table->set_count || report->comparison.mode == COMPARE_FLEET)
		return;
	label = json_text(table->sets[later].label);
	if (report->comparison.mode == COMPARE_TREND)
		json_array_append_new(report->warnings,
				      json_sprintf("%s is later than the file that follows it",
						   json_string_value(label)));
	else
		json_array_append_new(
			!order_is_meant && report->totals[CHANGE_IMPROVEMENT] ? report->doubts
									      : report->warnings,
			json_sprintf("The first file, %s, is the later one: give the older first, "
				     "or --as trend if this order is meant",
				     json_string_value(label)));
}

static json_t *judge_facts(struct report *report, const json_t *differences)
{
	json_t *facts =
		report->comparison.mode == COMPARE_FLEET ? odd_facts(differences) : json_array();
	const json_t *row;
	size_t i;

	json_array_foreach(facts, i, row)
		report->totals[string_is(row, "verdict", "regression") ? CHANGE_REGRESSION
								       : CHANGE_NEUTRAL]++;
	return facts;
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
	if (!report->compared)
		return "nothing-compared";
	return report->unverified || json_array_size(report->doubts) ? "inconclusive"
								     : "no-regression";
}

static json_t *assemble(struct report *report, const char *why)
{
	static const char *const modes[] = {
		[COMPARE_TREND] = "trend",
		[COMPARE_FLEET] = "fleet",
		[COMPARE_PAIR] = "pair",
		[COMPARE_BASELINE] = "baseline",
	};
	const struct comparison *comparison = &report->comparison;
	const struct result_table *table = report->table;
	json_t *differences = machine_differences(table);
	json_t *facts = judge_facts(report, differences);

	return json_pack("{ss si ss ss ss ss? sf sf so so so so so so so so sI so so}", "format",
			 "linesman-compare", "version", 1, "verdict", overall_verdict(report),
			 "kind", table->kind == RESULTS_OF_BENCH ? "bench" : "check", "mode",
			 modes[comparison->mode], "mode_reason", why, "threshold",
			 comparison->threshold, "confidence", comparison->confidence, "summary",
			 summarize(report), "doubts", report->doubts, "warnings", report->warnings,
			 "inputs", describe_inputs(table, comparison->mode), "machine_differences",
			 differences, "facts", facts, "statuses", report->statuses, "metrics",
			 report->metrics, "first_shown", (json_int_t)first_set_shown(table),
			 "history", report->history, "trends", report->trends);
}

json_t *compare_sets(const struct comparison *comparison)
{
	const struct result_table *table = comparison->table;
	struct reading reading = choose_reading(comparison);
	struct report report = {
		.comparison = *comparison,
		.table = table,
		.statuses = json_array(),
		.metrics = json_array(),
		.history = json_array(),
		.trends = json_array(),
		.doubts = json_array(),
		.warnings = json_array(),
	};

	report.comparison.mode = reading.mode;
	for (size_t i = 0; i < table->entry_count; i++)
		count_tests(&report, &table->entries[i]);
	for (size_t i = 0; i < table->entry_count; i++) {
		const struct entry *entry = &table->entries[i];

		report.compared += is_compared(&report, entry);
		examine(&report, entry, NULL);
		for (size_t j = 0; j < entry->figure_count; j++)
			if (entry->figures[j].slices)
				examine(&report, entry, &entry->figures[j]);
	}
	doubt_sets(&report);
	doubt_order(&report, comparison->mode == COMPARE_TREND);
	return assemble(&report, reading.why);
}

int comparison_exit_status(const json_t *document)
{
	const char *verdict = string_at(document, "verdict");

	if (strcmp(verdict, "regression") == 0)
		return EXIT_FAILED;
	return strcmp(verdict, "no-regression") == 0 ? EXIT_FINE : EXIT_NOT_MEASURED;
}
