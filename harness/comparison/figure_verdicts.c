/* Judges a figure: by its interval where that decides, and else by how bad it looks. */
#include "comparison/verdicts.h"

#include <math.h>

/* Factors. docs/comparing.md says how they were chosen. */
#define MUCH 1.5
#define BARE_METAL_DRIFT 1.2
#define NEIGHBOURS 1.9

/* Fewer rounds have no spread to speak of. */
#define FEWEST_ROUNDS 3
/* Chance moves a count by about its square root. */
#define COUNT_DEVIATIONS 3

/* A figure in two sets, and how it is tested. */
struct trial {
	const struct comparison *comparison;
	const struct question *question;
	const struct figure *figure;
	struct runs before;
	struct runs after;
	struct change_rule rule;
};

/* The larger over the smaller. */
static double factor_of(const struct change *change)
{
	double least = fmin(change->base, change->value);

	return least > 0 ? fmax(change->base, change->value) / least : INFINITY;
}

static bool is_worse(const struct change *change, enum direction direction)
{
	return direction == HIGHER_IS_BETTER ? change->value < change->base
					     : direction && change->value > change->base;
}

/* Every value is many times zero, so a step from there must be a millisecond, or else 0.1. */
static double least_step_from_zero(const char *unit)
{
	if (strcmp(unit, "ns") == 0)
		return 1e6;
	return strcmp(unit, "s") == 0 || strcmp(unit, "seconds") == 0 ? 1e-3 : 0.1;
}

static bool is_much(const struct trial *trial, const struct change *change)
{
	const struct figure *figure = trial->figure;
	double step = fabs(change->value - change->base);

	if (factor_of(change) < fmax(MUCH, 1 + trial->rule.threshold) || step <= figure->floor)
		return false;
	if (!*figure->unit && runs_are_whole(&trial->before) && runs_are_whole(&trial->after))
		return step > COUNT_DEVIATIONS * sqrt(fabs(change->base) + fabs(change->value));
	return change->base > 0 || step >= least_step_from_zero(figure->unit);
}

static bool is_bare_metal(const struct result_set *set)
{
	return json_is_false(
		json_object_get(json_object_get(set->header, "machine"), "virtualized"));
}

static bool on_bare_metal(const struct trial *trial)
{
	const struct result_set *sets = trial->comparison->table->sets;

	return is_bare_metal(&sets[trial->question->base]) &&
	       is_bare_metal(&sets[trial->question->set]);
}

static bool is_of_a_check(const struct trial *trial)
{
	return trial->comparison->table->kind == RESULTS_OF_CHECK;
}

/* The factor by which the control moved. */
static double pace_of(const struct change *own, const struct change *controlled)
{
	return factor_of(&(struct change){ .base = own->base / controlled->base,
					   .value = own->value / controlled->value });
}

/* How the time changed against its control, which shares the machine; @own where it has none. */
static struct change against_control(const struct trial *trial, struct change own)
{
	const struct result_table *table = trial->comparison->table;
	struct runs before = runs_in(table, trial->figure->against_control, trial->question->base);
	struct runs after = runs_in(table, trial->figure->against_control, trial->question->set);
	struct change_rule rule = trial->rule;
	struct change controlled;

	if (!before.count || !after.count)
		return own;
	rule.floor = 0;
	controlled = measure_change(&before, &after, &rule);
	/* A check's yardstick excuses only what a guest's neighbours can do. */
	if (is_of_a_check(trial) &&
	    (on_bare_metal(trial) || pace_of(&own, &controlled) >= NEIGHBOURS))
		return own;
	return controlled;
}

/* The factor by which the figure may differ between runs though each is steady in itself. */
static double drift_of(const struct trial *trial)
{
	const struct question *question = trial->question;
	const struct slice *slices = trial->figure->slices;
	double drift = fmin(question->scatter, MUCH);

	/* A fleet's scatter has picked out this machine already. */
	if (trial->comparison->steady ||
	    (trial->comparison->mode == COMPARE_FLEET && question->scatter))
		return 1;
	if (!slices[question->base].one_sitting && !slices[question->set].one_sitting)
		return drift;
	if (on_bare_metal(trial))
		return fmax(drift, BARE_METAL_DRIFT);
	return MUCH;
}

static struct judgement judge_undecided(const struct trial *trial, const struct change *change)
{
	const struct comparison *comparison = trial->comparison;
	enum direction direction = trial->figure->direction;
	struct change controlled = against_control(trial, *change);
	bool few = change->movement == MOVEMENT_NO_SPREAD;

	if (!is_worse(change, direction) || !is_much(trial, change) ||
	    !is_worse(&controlled, direction) || factor_of(&controlled) < MUCH)
		return judged(CHANGE_INCONCLUSIVE,
			      few ? "too few runs to tell" : "the interval is too wide to tell");
	if (comparison->mode == COMPARE_FLEET && trial->question->scatter)
		return judged(CHANGE_REGRESSION, "far outside the spread between the machines");
	return judged_unverified(comparison, few ? "much worse, in too few runs to tell"
						 : "much worse, with an interval too wide to tell");
}

static struct judgement judge_moved(const struct trial *trial, const struct change *change)
{
	struct change controlled = against_control(trial, *change);
	enum direction direction = trial->figure->direction;

	if (controlled.movement != change->movement) {
		if (is_worse(change, direction) && is_much(trial, change) &&
		    is_worse(&controlled, direction) && factor_of(&controlled) >= MUCH)
			return judged_unverified(trial->comparison,
						 "much worse, but its control is too unsteady");
		return judged(CHANGE_INCONCLUSIVE, "it did not clearly move against its control, "
						   "so the machine may be the cause");
	}
	if (factor_of(change) < drift_of(trial))
		return judged(CHANGE_INCONCLUSIVE, "one run may differ from the next by as much");
	/* Neighbours slow some code by as much as the square of what they do to the yardstick. */
	if (is_of_a_check(trial) && trial->figure->against_control &&
	    factor_of(&controlled) < drift_of(trial) * pace_of(change, &controlled))
		return judged(CHANGE_INCONCLUSIVE,
			      "its yardstick moved too, so the machine may be the cause");
	if (direction == DIRECTION_NONE)
		return judged(CHANGE_NEUTRAL, NULL);
	if (is_worse(change, direction))
		return judged(CHANGE_REGRESSION, NULL);
	return judged(CHANGE_IMPROVEMENT, NULL);
}

static struct judgement judge_change(const struct trial *trial, const struct change *change)
{
	const struct comparison *comparison = trial->comparison;
	const struct figure *figure = trial->figure;
	struct judgement judgement;

	if (figure->direction && figure->slices[trial->question->base].other_unit !=
					 figure->slices[trial->question->set].other_unit)
		return judged_unverified(comparison, "the files have it in different units");
	if (figure->direction && trial->rule.paired && trial->after.count < FEWEST_ROUNDS)
		return judged_unverified(comparison, "a judgement takes 3 rounds or more");
	if (change->movement == MOVEMENT_NONE)
		return judged(CHANGE_NONE, NULL);
	if (change->movement == MOVEMENT_UP || change->movement == MOVEMENT_DOWN)
		judgement = judge_moved(trial, change);
	else
		judgement = judge_undecided(trial, change);
	if (comparison->mode == COMPARE_FLEET && judgement.verdict == CHANGE_IMPROVEMENT &&
	    is_much(trial, change))
		return judged_unverified(comparison,
					 "so much better that the rest may be at fault");
	return judgement;
}

struct judgement judge_figure(const struct comparison *comparison, const struct question *question)
{
	const struct figure *figure = question->figure;
	struct trial trial = {
		.comparison = comparison,
		.question = question,
		.figure = figure,
		.before = runs_in(comparison->table, figure->slices, question->base),
		.after = runs_in(comparison->table, figure->slices, question->set),
		.rule = { .alpha = question->alpha,
			  .threshold = comparison->threshold,
			  .floor = figure->floor,
			  .paired = comparison->mode == COMPARE_BASELINE },
	};
	struct change change = measure_change(&trial.before, &trial.after, &trial.rule);
	struct judgement judgement = judge_change(&trial, &change);

	if (question->entry->outcomes[question->set].known &&
	    (judgement.verdict == CHANGE_REGRESSION || judgement.unverified))
		judgement = judged(CHANGE_NEUTRAL, "a known failure");
	judgement.change = change;
	return judgement;
}
