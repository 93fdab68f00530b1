#include "comparison/verdicts.h"

#include "base/escape.h"

const char *change_verdict_name(enum change_verdict verdict)
{
	static const char *const names[CHANGE_VERDICTS] = {
		"unchanged", "changed", "improvement", "inconclusive", "regression",
	};

	return names[verdict];
}

struct judgement judged_unverified(const struct comparison *comparison, const char *note)
{
	return (struct judgement){ .verdict = CHANGE_INCONCLUSIVE,
				   .note = note,
				   .unverified = !comparison->allow_inconclusive };
}

static struct judgement judge_absence(const struct comparison *comparison,
				      const struct outcome *before, const struct result_set *set)
{
	/* Bench cases are chosen freely; a check that is gone leaves something unverified. */
	if (before->status != OUTCOME_PASS)
		return judged(before->status ? CHANGE_NEUTRAL : CHANGE_NONE, NULL);
	if (!set->complete)
		return (struct judgement){ .verdict = CHANGE_INCONCLUSIVE,
					   .note = "the run ended before it",
					   .unverified = true };
	if (comparison->allow_missing)
		return judged(CHANGE_NEUTRAL, NULL);
	return judged(CHANGE_REGRESSION, "it no longer runs; --allow-missing accepts that");
}

struct judgement judge_status(const struct comparison *comparison, const struct question *question)
{
	const struct outcome *before = &question->entry->outcomes[question->base];
	const struct outcome *after = &question->entry->outcomes[question->set];

	if (after->status == OUTCOME_ABSENT)
		return judge_absence(comparison, before, &comparison->table->sets[question->set]);
	/* One machine is not excused by another that fails too. */
	if (outcome_is_broken(after) && !after->known &&
	    (comparison->mode == COMPARE_FLEET || !outcome_is_broken(before)))
		return judged(CHANGE_REGRESSION, NULL);
	if (before->status == after->status)
		return judged(CHANGE_NONE, NULL);
	if (outcome_is_good(after))
		return judged(before->status ? CHANGE_IMPROVEMENT : CHANGE_NEUTRAL, NULL);
	if (after->known)
		return judged(CHANGE_NEUTRAL, "a known failure");
	if (!outcome_is_good(before))
		return judged(CHANGE_NEUTRAL, NULL);
	if (after->status == OUTCOME_SKIP)
		return judged(CHANGE_REGRESSION, "a capability was lost");
	return judged_unverified(comparison,
				 "it reached no verdict (--allow-inconclusive accepts that)");
}

json_t *judgement_row(const struct question *question, const struct judgement *judgement)
{
	const struct outcome *before = &question->entry->outcomes[question->base];
	const struct outcome *after = &question->entry->outcomes[question->set];
	const struct figure *figure = question->figure;
	json_t *row = json_pack("{ss ss* sI sI ss ss? sb}", "name", question->entry->name, "metric",
				figure ? figure->name : NULL, "base_input",
				(json_int_t)question->base, "input", (json_int_t)question->set,
				"verdict", change_verdict_name(judgement->verdict), "note",
				judgement->note, "unverified", judgement->unverified);

	if (figure)
		json_object_update_new(row,
				       json_pack("{ss ss? so so so}", "unit", figure->unit,
						 "better", direction_name(figure->direction),
						 "from", json_measure(judgement->change.base), "to",
						 json_measure(judgement->change.value), "change",
						 estimate_to_json(judgement->change.relative)));
	else
		json_object_update_new(
			row, json_pack("{ss ss sO?}", "from", outcome_name(before->status), "to",
				       outcome_name(after->status), "reason", after->reason));
	return row;
}

bool row_is_unverified(const json_t *row)
{
	return json_is_true(json_object_get(row, "unverified"));
}
