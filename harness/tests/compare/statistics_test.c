#include "comparison/statistics.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

#define RUNS(...)                                   \
	(&(struct runs){ (double[]){ __VA_ARGS__ }, \
			 sizeof((double[]){ __VA_ARGS__ }) / sizeof(double) })
#define TRIES 1000
#define MOST_ROUNDS 20

static unsigned short seed[3] = { 1, 2, 3 };

static void assert_near(double value, double expected, double tolerance)
{
	cr_assert(fabs(value - expected) <= tolerance, "%g is not %g", value, expected);
}

static double normal(void)
{
	return sqrt(-2 * log(1 - erand48(seed))) * cos(2 * M_PI * erand48(seed));
}

struct machine {
	double noise; /* of each run */
	double drift; /* from round to round, which both sides share */
	double spikes; /* the share of runs that something else holds up by half */
};

static double timed(const struct machine *machine, double seconds)
{
	return seconds * exp(machine->noise * normal()) *
	       (erand48(seed) < machine->spikes ? 1.5 : 1);
}

/* The share of simulated comparisons that end in @wanted. */
static double share_of(enum movement wanted, struct machine machine, double ratio, size_t rounds,
		       struct change_rule rule)
{
	double base[MOST_ROUNDS];
	double other[MOST_ROUNDS];
	int found = 0;

	for (int try = 0; try < TRIES; try++) {
		for (size_t i = 0; i < rounds; i++) {
			double seconds = 0.1 * exp(machine.drift * normal());

			base[i] = timed(&machine, seconds);
			other[i] = timed(&machine, seconds * ratio);
		}
		found += measure_change(&(struct runs){ base, rounds },
					&(struct runs){ other, rounds }, &rule)
				 .movement == wanted;
	}
	return (double)found / TRIES;
}

/* What `bench --baseline` asks of each of one case's three figures. */
static const struct change_rule side_by_side = { 0.01 / 3, 0.05, .paired = true };

Test(statistics, critical_values_match_the_tables)
{
	assert_near(student_critical(0.05, 1), 12.706, 0.001);
	assert_near(student_critical(0.05, 10), 2.228, 0.001);
	assert_near(student_critical(0.01, 4), 4.604, 0.001);
	assert_near(student_critical(0.001, 30), 3.646, 0.001);
	assert_near(student_critical(0.5, 5), 0.727, 0.001);
	assert_near(student_critical(0.05, 10000), 1.960, 0.001);
}

Test(statistics, few_runs_give_the_textbook_intervals)
{
	struct estimate centre = estimate_centre(RUNS(1, 2, 3), 0.05);
	struct estimate difference = estimate_difference(RUNS(1, 2, 3), RUNS(5, 6, 7), false, 0.05);

	assert_near(centre.high, 2 + 4.303 / sqrt(3), 0.001);
	assert_near(difference.low, 4 - 2.776 * sqrt(2.0 / 3), 0.001);
}

/*
 * By Yuen (1974): trimmed means 17.333 and 28.2; squared errors 2.7467 and 2.0429, from 6 and 5
 * kept values; so 8.988 degrees of freedom, and t = 2.2626.
 */
Test(statistics, more_runs_give_yuens_interval)
{
	struct estimate difference =
		estimate_difference(RUNS(12, 14, 15, 17, 18, 19, 21, 40, 55, 9),
				    RUNS(22, 25, 27, 28, 30, 31, 90), false, 0.05);

	assert_near(difference.value, 10.8667, 0.0001);
	assert_near(difference.low, 5.915, 0.001);
}

Test(statistics, one_wild_run_does_not_move_the_centre)
{
	struct estimate centre = estimate_centre(RUNS(10, 11, 9, 10, 10, 900), 0.05);

	assert_near(centre.value, 10.25, 1e-9);
	cr_assert_lt(centre.high, 12);
}

Test(statistics, a_profiler_against_itself_raises_nothing)
{
	struct machine shared = { .noise = 0.015, .drift = 0.1, .spikes = 0.05 };

	cr_assert_eq(share_of(MOVEMENT_UP, shared, 1, 10, side_by_side), 0);
}

Test(statistics, ten_percent_slower_is_caught_through_drift_and_spikes)
{
	struct machine shared = { .noise = 0.015, .drift = 0.1, .spikes = 0.05 };

	cr_assert_geq(share_of(MOVEMENT_UP, shared, 1.1, 20, side_by_side), 0.98);
	cr_assert_geq(share_of(MOVEMENT_DOWN, shared, 0.9, 20, side_by_side), 0.98);
}

Test(statistics, false_alarms_come_at_the_stated_rate)
{
	struct machine noisy = { .noise = 0.2 };

	for (size_t rounds = 3; rounds <= 12; rounds *= 2) {
		assert_near(share_of(MOVEMENT_UP, noisy, 1, rounds,
				     (struct change_rule){ .alpha = 0.1 }),
			    0.05, 0.025);
		assert_near(share_of(MOVEMENT_UP, noisy, 1, rounds,
				     (struct change_rule){ .alpha = 0.1, .paired = true }),
			    0.05, 0.025);
	}
}

Test(statistics, a_certain_but_small_change_does_not_count)
{
	cr_assert_eq(
		share_of(MOVEMENT_NONE, (struct machine){ .noise = 0.002 }, 1.03, 10, side_by_side),
		1);
}

Test(statistics, a_wide_interval_is_not_called_unchanged)
{
	cr_assert_geq(
		share_of(MOVEMENT_TOO_WIDE, (struct machine){ .noise = 0.3 }, 1.1, 6, side_by_side),
		0.98);
}

Test(statistics, exact_counts_zeros_and_single_runs)
{
	struct change_rule rule = { .alpha = 0.001, .threshold = 0.05 };

	cr_assert_eq(measure_change(RUNS(0, 0, 0), RUNS(3, 3, 3), &rule).movement, MOVEMENT_UP);
	cr_assert_eq(measure_change(RUNS(0, 0, 0), RUNS(0, 0, 0), &rule).movement, MOVEMENT_NONE);
	cr_assert_eq(measure_change(RUNS(100, 100, 100), RUNS(105, 105, 105), &rule).movement,
		     MOVEMENT_NONE);
	cr_assert_eq(measure_change(RUNS(-4, -4, -4), RUNS(-8, -8, -8), &rule).relative.value, -1);
	cr_assert_eq(measure_change(RUNS(1, 1), RUNS(2, 2), &rule).movement, MOVEMENT_NO_SPREAD);
	cr_assert_eq(measure_change(RUNS(1), RUNS(9), &rule).movement, MOVEMENT_NO_SPREAD);
	rule.floor = 2;
	cr_assert_eq(measure_change(RUNS(1, 1, 1), RUNS(2, 2, 2), &rule).movement, MOVEMENT_NONE);
}

Test(statistics, a_count_that_flickers_by_one_needs_more_than_three_runs)
{
	struct change_rule rule = { .alpha = 0.01, .threshold = 0.05 };

	cr_assert_eq(measure_change(RUNS(0, 0, 0), RUNS(1, 1, 1), &rule).movement,
		     MOVEMENT_NO_SPREAD);
	cr_assert_eq(measure_change(RUNS(0, 0, 0, 0, 0), RUNS(1, 1, 1, 1, 1), &rule).movement,
		     MOVEMENT_UP);
}

Test(statistics, a_count_cannot_fall_by_more_than_all_of_it)
{
	struct change_rule rule = { .alpha = 0.01 };

	cr_assert_eq(measure_change(RUNS(0, 1, 0), RUNS(0, 0, 240), &rule).relative.low, -1);
}
