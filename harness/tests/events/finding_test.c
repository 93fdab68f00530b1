/* The sweep's reading of counts that hardware events would give. */
#include "commands/events/finding.h"

#include <criterion/criterion.h>
#include <stdio.h>

#define WAYS 7
#define POINTS ((size_t)WAYS * 4 * 2)

/* @slopes has one for each way. Every first try is disturbed, and @noise disturbs all. */
static void expect_finding(const double slopes[WAYS], double noise, enum sweep_verdict verdict,
			   const char *quantity)
{
	static const char *const ways[WAYS][2] = {
		{ "nanoseconds", "stalling" }, { "nanoseconds", "flowing" },
		{ "instructions", "adding" },  { "cycles", "waiting" },
		{ "branches", "taken" },       { "page-faults", "writes" },
		{ "page-faults", "reads" },
	};
	struct sweep_point points[POINTS];
	double counts[POINTS];
	struct finding finding;

	for (size_t i = 0; i < POINTS; i++) {
		points[i].level = i / 2 % 4 + 1;
		points[i].amount = 1000 * points[i].level;
		snprintf(points[i].quantity, sizeof(points[i].quantity), "%s", ways[i / 8][0]);
		snprintf(points[i].way, sizeof(points[i].way), "%s", ways[i / 8][1]);
		counts[i] = slopes[i / 8] * points[i].amount * (i % 2 ? 1 : 1 + i % 3) +
			    noise * (points[i].level % 2);
	}
	finding = judge_counts(points, counts, POINTS);
	cr_expect(finding.verdict == verdict && strcmp(finding.best.quantity ?: "", quantity) == 0,
		  "%d %s, not %d %s", finding.verdict, finding.best.quantity, verdict, quantity);
	free(finding.fits);
}

Test(sweep_finding, an_event_tracks_what_it_follows_one_for_one)
{
	expect_finding((double[]){ 2, 9, 1, 2.1, 2, 3000, 900 }, 0, SWEEP_TRACKS, "instructions");
	expect_finding((double[]){ 0.4, 0.9, 0.1, 0.06, 1, 500, 150 }, 0, SWEEP_TRACKS, "branches");
	expect_finding((double[]){ 3, 3, 0.4, 1, 1.02, 9000, 2000 }, 0, SWEEP_TRACKS, "cycles");
}

Test(sweep_finding, a_clock_is_not_taken_for_what_it_matches_by_chance)
{
	expect_finding((double[]){ 2, 2, 0.3, 0.7, 1, 6000, 1500 }, 0, SWEEP_TRACKS, "nanoseconds");
}

Test(sweep_finding, the_rest_are_partial_noisy_idle_or_dead)
{
	expect_finding((double[WAYS]){ [5] = 1 }, 0, SWEEP_PARTIAL, "page-faults");
	expect_finding((double[WAYS]){ 0 }, 500, SWEEP_NOISY, "");
	expect_finding((double[WAYS]){ 0 }, 2, SWEEP_IDLE, "");
	expect_finding((double[WAYS]){ 0 }, 0, SWEEP_DEAD, "");
}
