#include "check/run/verdict.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/run/needs.h"
#include "check/run/series.h"
#include "check/suite/metric_names.h"
#include "input/json_fields.h"
#include "output/json_tables.h"

#include <string.h>

#define IN_CONTROL "in the control run: "

bool findings_are_usable(const json_t *findings)
{
	static const enum status troubles[] = { STATUS_FAIL, STATUS_ERROR, STATUS_SKIP,
						STATUS_INCONCLUSIVE };

	for (size_t i = 0; i < ARRAY_SIZE(troubles); i++) {
		if (json_object_get(findings, status_name(troubles[i])))
			return false;
	}
	return true;
}

void outcome_skip(json_t *outcome, json_t *missing)
{
	AUTOFREE char *reason = missing_need_reason(missing);

	entry_set_status(outcome, STATUS_SKIP, "%s", reason);
	json_object_set(outcome, "missing", missing);
}

static json_t *gather_metrics(const struct check *check, struct lm_capabilities *capabilities,
			      const json_t *findings, const json_t *control)
{
	json_t *metrics = json_copy(json_object_get(findings, "metrics")) ?: json_object();
	const char *name;
	json_t *value;

	json_object_foreach(json_object_get(control, "metrics"), name, value) {
		AUTOFREE char *prefixed = xasprintf(CONTROL_PREFIX "%s", name);

		json_object_set(metrics, prefixed, value);
	}
	check_add_machine_values(capabilities, check, metrics);
	return metrics;
}

/* Returns whether @findings state @status, which @outcome then has. */
static bool take_trouble(json_t *outcome, enum status status, const json_t *findings,
			 const char *prefix)
{
	if (!json_object_get(findings, status_name(status)))
		return false;
	entry_set_status(outcome, status, "%s%s", prefix, string_at(findings, status_name(status)));
	copy_member(outcome, findings, "output");
	copy_member(outcome, findings, "timed_out");
	return true;
}

struct judgement {
	json_t *judged; /* those of a list that apply */
	const json_t *broken; /* the first that does not hold */
	json_t *missing; /* the first need for want of which one does not apply */
	const char *unrecorded; /* a need that decides a failure, and of which nothing is known */
};

static void judgement_release(struct judgement *judgement)
{
	json_decref(judgement->judged);
	json_decref(judgement->missing);
}

static struct judgement judge_all(const struct claim_list *list, const json_t *metrics,
				  struct lm_capabilities *capabilities)
{
	struct judgement result = { .judged = json_array() };

	for (const struct claim *claim = list->items; claim < list->items + list->count; claim++) {
		json_auto_t *missing = first_missing_need(capabilities, claim->needs);
		const char *unrecorded = first_unrecorded_need(capabilities, claim->needs);
		json_t *one;

		if (missing) {
			result.missing = result.missing ?: TAKE(missing);
			continue;
		}
		one = expectation_judge(claim->expectation, metrics);
		json_array_append_new(result.judged, one);
		if (json_is_true(json_object_get(one, "ok")))
			continue;
		if (unrecorded)
			result.unrecorded = unrecorded;
		else
			result.broken = result.broken ?: one;
	}
	return result;
}

static void judge(json_t *outcome, const struct check *check, struct lm_capabilities *capabilities)
{
	const json_t *metrics = json_object_get(outcome, "metrics");
	__attribute__((cleanup(judgement_release))) struct judgement given =
		judge_all(&check->given, metrics, capabilities);
	__attribute__((cleanup(judgement_release))) struct judgement expected =
		judge_all(&check->expect, metrics, capabilities);
	const json_t *broken = given.broken ?: expected.broken;
	AUTOFREE char *reason = broken ? expectation_describe(broken) : NULL;

	if (given.broken) {
		entry_set_status(outcome, STATUS_INCONCLUSIVE, "a precondition did not hold: %s",
				 reason);
		return;
	}
	json_object_set(outcome, "expectations", expected.judged);
	if (given.unrecorded || (expected.unrecorded && !broken))
		entry_set_status(outcome, STATUS_INCONCLUSIVE,
				 "the run did not record whether its machine met '%s'",
				 given.unrecorded ?: expected.unrecorded);
	else if (broken)
		entry_set_status(outcome, STATUS_FAIL, "%s", reason);
	else if (!json_array_size(expected.judged))
		outcome_skip(outcome, expected.missing);
	else
		entry_pass(outcome);
}

/* Gives @outcome @status if the run or else its control states that. */
static bool take_either(json_t *outcome, enum status status, const json_t *findings,
			const json_t *control)
{
	return take_trouble(outcome, status, findings, "") ||
	       take_trouble(outcome, status, control, IN_CONTROL);
}

/* Makes @outcome an error if a run of a hardware check has other evidence. */
static bool lacks_hardware(json_t *outcome, const struct check *check, const json_t *findings)
{
	if (!findings || check->evidence != EVIDENCE_HARDWARE ||
	    string_is(findings, "evidence", evidence_name(EVIDENCE_HARDWARE)))
		return false;
	entry_set_status(
		outcome, STATUS_ERROR,
		"the check declares hardware evidence and got %s evidence; give it a probe "
		"that uses the PMU, and the need for that, such as pmu or hitm",
		string_at(findings, "evidence"));
	return true;
}

static void heed_doubt(json_t *outcome, const json_t *findings, const char *prefix)
{
	if (entry_status(outcome) == STATUS_PASS && json_object_get(findings, "doubt"))
		entry_set_status(outcome, STATUS_INCONCLUSIVE, "%s%s", prefix,
				 string_at(findings, "doubt"));
}

json_t *outcome_of_findings(const struct check *check, struct lm_capabilities *capabilities,
			    const json_t *findings, const json_t *control)
{
	static const char *const details[] = { "notes",	 "distributions", "matrices",
					       "series", "generated",	  "known" };
	const char *found = string_at(findings, "evidence");
	json_t *outcome =
		json_pack("{s:o, s:[]}", "metrics",
			  gather_metrics(check, capabilities, findings, control), "expectations");
	json_auto_t *missing = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(details); i++)
		copy_member(outcome, findings, details[i]);
	copy_member(outcome, control, "generated");
	if (take_either(outcome, STATUS_FAIL, findings, control) ||
	    take_either(outcome, STATUS_ERROR, findings, control) ||
	    take_either(outcome, STATUS_SKIP, findings, control))
		return outcome;
	/*
	 * Timing is the workload's own, whatever probe looks on. And in a run that was disturbed, a
	 * probe may have given up before it found the hardware's readings.
	 */
	if (found[0] && check->evidence != EVIDENCE_TIMING &&
	    (check->evidence != EVIDENCE_HARDWARE || findings_are_usable(findings)))
		json_object_set_new(outcome, "evidence", json_text(found));
	missing = evidence_missing_need(capabilities, check, string_at(outcome, "evidence"));
	if (missing)
		outcome_skip(outcome, missing);
	else if (!take_either(outcome, STATUS_INCONCLUSIVE, findings, control) &&
		 !lacks_hardware(outcome, check, findings) &&
		 !lacks_hardware(outcome, check, control))
		judge(outcome, check, capabilities);
	heed_doubt(outcome, findings, "");
	heed_doubt(outcome, control, IN_CONTROL);
	return outcome;
}

void outcome_add_kernel_warnings(json_t *outcome, json_t *warnings)
{
	const char *first = json_string_value(json_array_get(warnings, 0));
	const char *before = string_at(outcome, "reason");

	if (!first)
		return;
	json_object_set(outcome, "kernel_warnings", warnings);
	json_object_del(outcome, "missing");
	json_object_del(outcome, "known");
	entry_set_status(outcome, STATUS_FAIL, "the kernel warned: %s%s%s", first,
			 before[0] ? "; also, " : "", before);
}

/* A repeat that was disturbed takes nothing away from those that were not. */
static int weight_of(const json_t *outcome)
{
	static const int weights[STATUS_COUNT] = { [STATUS_INCONCLUSIVE] = 0,
						   [STATUS_SKIP] = 1,
						   [STATUS_PASS] = 2,
						   [STATUS_ERROR] = 3,
						   [STATUS_FAIL] = 4 };

	/* Only the worst repeat is kept whole, and a plain failure must not displace a warning. */
	return weights[entry_status(outcome)] + !!json_object_get(outcome, "kernel_warnings");
}

static json_t *worst_of(const json_t *outcomes)
{
	json_t *worst = NULL, *outcome;
	size_t index;

	json_array_foreach(outcomes, index, outcome) {
		if (!worst || weight_of(outcome) > weight_of(worst))
			worst = outcome;
	}
	return worst;
}

static void add_samples(json_t *samples, const json_t *outcome)
{
	const char *name;
	json_t *value;

	json_object_foreach(json_object_get(outcome, "metrics"), name, value) {
		json_t *values = table_find_or_add(samples, name, json_array());

		if (json_is_number(value))
			json_array_append(values, value);
	}
}

static void summarize_samples(json_t *entry, const struct check *check)
{
	json_t *metrics = json_object(), *values;
	const char *name;

	json_object_foreach(json_object_get(entry, "samples"), name, values) {
		json_auto_t *information = metric_information(check, name);

		json_object_set_new(metrics, name, json_measure(median_of_numbers(values)));
		if (json_object_size(information))
			json_object_set(json_object_get(entry, "metric_info"), name, information);
	}
	json_object_set_new(entry, "metrics", metrics);
}

void entry_add_outcomes(json_t *entry, const struct check *check, const json_t *outcomes)
{
	json_t *worst = worst_of(outcomes), *statuses = json_array(), *outcome;
	size_t index;

	json_array_foreach(outcomes, index, outcome) {
		json_array_append(statuses, json_object_get(outcome, "status"));
		if (entry_has_verdict(outcome) || outcome == worst)
			add_samples(json_object_get(entry, "samples"), outcome);
	}
	json_object_update(entry, worst);
	json_object_set_new(entry, "repeats", statuses);
	summarize_samples(entry, check);
	entry_pool_series(entry, check, outcomes);
}
