#include "comparison/verdicts.h"

#include "base/escape.h"

#include <string.h>

#define KNOWN_FAILURE "a known failure"

const char *change_verdict_name(enum change_verdict verdict)
{
	static const char *const names[CHANGE_VERDICTS] = {
		"unchanged", "changed", "improvement", "inconclusive", "regression",
	};

	return names[verdict];
}

const char *status_in(const struct result_set *set, const char *entry)
{
	const struct entry *found = result_set_find(set, entry);

	return found ? found->status : "absent";
}

const struct figure *figure_in(const struct result_set *set, const char *entry, const char *figure)
{
	return entry_find(result_set_find(set, entry), figure);
}

static bool has_status(const struct entry *entry, const char *status)
{
	return entry && strcmp(entry->status, status) == 0;
}

static bool is_broken(const struct entry *entry)
{
	return has_status(entry, "fail") || has_status(entry, "error");
}

struct judgement {
	enum change_verdict verdict;
	const char *note; /* may be NULL */
	bool unverified; /* it passed, and now nobody knows */
};

static struct judgement judged(enum change_verdict verdict, const char *note)
{
	return (struct judgement){ verdict, note, false };
}

static struct judgement unverified(const char *note)
{
	return (struct judgement){ CHANGE_INCONCLUSIVE, note, true };
}

static struct judgement judge_absence(const struct comparison *comparison,
				      const struct entry *before, const struct result_set *set)
{
	/* Bench cases are chosen freely; a check that is gone leaves something unverified. */
	if (!has_status(before, "pass"))
		return judged(before ? CHANGE_NEUTRAL : CHANGE_NONE, NULL);
	if (!set->complete)
		return unverified("the run ended before it");
	if (comparison->allow_missing)
		return judged(CHANGE_NEUTRAL, NULL);
	return judged(CHANGE_REGRESSION, "it no longer runs; --allow-missing accepts that");
}

static struct judgement judge_transition(const struct comparison *comparison,
					 const struct entry *before, const struct entry *after)
{
	bool was_good = before && entry_is_good(before);

	if (has_status(before, after->status))
		return judged(CHANGE_NONE, NULL);
	if (entry_is_good(after))
		return judged(before ? CHANGE_IMPROVEMENT : CHANGE_NEUTRAL, NULL);
	if (after->known)
		return judged(CHANGE_NEUTRAL, KNOWN_FAILURE);
	/* Releases side by side may lack a mode, and bench reports errors itself. */
	if (comparison->mode == COMPARE_BASELINE)
		return judged(was_good ? CHANGE_INCONCLUSIVE : CHANGE_NEUTRAL, NULL);
	if (is_broken(after) && !is_broken(before))
		return judged(CHANGE_REGRESSION, NULL);
	if (!was_good)
		return judged(CHANGE_NEUTRAL, NULL);
	if (has_status(after, "skip"))
		return judged(CHANGE_REGRESSION, "a capability was lost");
	if (comparison->allow_inconclusive)
		return judged(CHANGE_INCONCLUSIVE, NULL);
	return unverified("it reached no verdict (--allow-inconclusive accepts that)");
}

static json_t *start_row(const struct question *question, enum change_verdict verdict,
			 const char *note)
{
	return json_pack("{ss ss* sI sI ss ss?}", "name", question->entry, "metric",
			 question->figure, "base_input", (json_int_t)question->base, "input",
			 (json_int_t)question->set, "verdict", change_verdict_name(verdict), "note",
			 note);
}

json_t *judge_status(const struct comparison *comparison, const struct question *question,
		     enum change_verdict *verdict)
{
	const struct result_set *base = comparison->sets[question->base];
	const struct result_set *set = comparison->sets[question->set];
	const struct entry *before = result_set_find(base, question->entry);
	const struct entry *after = result_set_find(set, question->entry);
	struct judgement judgement = after ? judge_transition(comparison, before, after)
					   : judge_absence(comparison, before, set);
	json_t *row = start_row(question, judgement.verdict, judgement.note);

	*verdict = judgement.verdict;
	json_object_update_new(row,
			       json_pack("{ss ss ss? sb}", "from", status_in(base, question->entry),
					 "to", status_in(set, question->entry), "reason",
					 after && *after->reason ? after->reason : NULL,
					 "unverified", judgement.unverified));
	return row;
}

bool row_is_unverified(const json_t *row)
{
	return json_is_true(json_object_get(row, "unverified"));
}

/* Whether the time moved against its control as well, so that the machine is not the cause. */
static bool control_agrees(const struct figure *before, const struct figure *after,
			   struct change_rule rule, enum movement movement)
{
	if (!before->against_control.count || !after->against_control.count)
		return true;
	rule.floor = 0;
	return measure_change(&before->against_control, &after->against_control, &rule).movement ==
	       movement;
}

static enum change_verdict judge_movement(enum movement movement, enum direction direction,
					  const char **note)
{
	switch (movement) {
	case MOVEMENT_NONE:
		return CHANGE_NONE;
	case MOVEMENT_TOO_WIDE:
		*note = "the interval is too wide to tell";
		return CHANGE_INCONCLUSIVE;
	case MOVEMENT_NO_SPREAD:
		*note = "too few runs to tell";
		return CHANGE_INCONCLUSIVE;
	case MOVEMENT_UP:
	case MOVEMENT_DOWN:
		break;
	}
	if (direction == DIRECTION_NONE)
		return CHANGE_NEUTRAL;
	return (movement == MOVEMENT_UP) == (direction == HIGHER_IS_BETTER) ? CHANGE_IMPROVEMENT
									    : CHANGE_REGRESSION;
}

json_t *judge_figure(const struct comparison *comparison, const struct question *question,
		     double alpha, enum change_verdict *verdict)
{
	const struct figure *before =
		figure_in(comparison->sets[question->base], question->entry, question->figure);
	const struct figure *after =
		figure_in(comparison->sets[question->set], question->entry, question->figure);
	struct change_rule rule = {
		.alpha = alpha,
		.threshold = comparison->threshold,
		.floor = after->floor,
		.paired = comparison->mode == COMPARE_BASELINE,
	};
	struct change change = measure_change(&before->runs, &after->runs, &rule);
	const char *note = NULL;
	json_t *row;

	*verdict = judge_movement(change.movement, after->direction, &note);
	if ((change.movement == MOVEMENT_UP || change.movement == MOVEMENT_DOWN) &&
	    !control_agrees(before, after, rule, change.movement)) {
		*verdict = CHANGE_INCONCLUSIVE;
		note = "it did not clearly move against its control, so the machine may be the "
		       "cause";
	}
	if (*verdict == CHANGE_REGRESSION &&
	    result_set_find(comparison->sets[question->set], question->entry)->known) {
		*verdict = CHANGE_NEUTRAL;
		note = KNOWN_FAILURE;
	}
	row = start_row(question, *verdict, note);
	json_object_update_new(row, json_pack("{ss ss? so so so}", "unit", after->unit, "better",
					      direction_name(after->direction), "from",
					      json_measure(change.base), "to",
					      json_measure(change.value), "change",
					      estimate_to_json(change.relative)));
	return row;
}
