/*
 * A window of threads that each live for a tick or two, and so show no pace and no habits. A tick
 * comes after a period of running, so another CPU's tick within that period was at the same time.
 * Such pairs are pooled, and their overlaps held against what chance would give.
 */
#include "c2c/judge/sharing_window.h"

#include "language.h"

#define LEAST_CROWD 8 /* threads */
#define VISITS_FOR_EACH 5 /* at most, on average */
#define VISITS_FOR_EACH_PAIR 6
/* For ticks that carry no cost: the timer's shortest for brief threads, in nanoseconds. */
#define SHORTEST_PERIOD 100000
/* So many overlaps fail to come by chance once in 400 times. */
#define TELLING_OVERLAPS 6

static bool is_placed_tick(const struct lm_visit *visit)
{
	return visit->kind == LM_VISIT_TICK && visit->touched;
}

static const struct lm_visit *find_partner(const struct lm_window *window, size_t index)
{
	const struct lm_visit *visit = &window->visits[index];

	while (index--) {
		const struct lm_visit *other = &window->visits[index];

		if (visit->first - other->first >= (visit->cost ?: SHORTEST_PERIOD))
			break;
		if (is_placed_tick(other) && lm_visits_may_conflict(other, visit))
			return other;
	}
	return NULL;
}

static enum lm_verdict kind_by_overlaps(unsigned int overlaps, double by_chance)
{
	if (by_chance >= TELLING_OVERLAPS && 8 * overlaps <= by_chance)
		return LM_VERDICT_FALSE_SHARING;
	return overlaps >= 3 && 2 * overlaps >= by_chance ? LM_VERDICT_TRUE_SHARING
							  : LM_VERDICT_UNKNOWN;
}

bool lm_window_rule_on_crowd(struct lm_window *window, struct lm_ruling *ruling)
{
	unsigned int ticks = 0, pairs = 0, overlaps = 0, widths = 0;
	uint64_t used = 0;

	for (size_t i = 0; i < window->visit_count; i++)
		ticks += is_placed_tick(&window->visits[i]);
	if (window->party_count < LEAST_CROWD || ticks > VISITS_FOR_EACH * window->party_count)
		return false;
	for (size_t i = 0; i < window->visit_count; i++) {
		const struct lm_visit *visit = &window->visits[i];
		const struct lm_visit *partner =
			is_placed_tick(visit) ? find_partner(window, i) : NULL;

		if (!partner)
			continue;
		pairs++;
		overlaps += lm_visits_overlap(visit, partner);
		widths += __builtin_popcountll(visit->touched);
		used |= visit->touched | partner->touched;
	}
	if (pairs < TELLING_OVERLAPS || pairs * VISITS_FOR_EACH_PAIR < ticks)
		return false;
	for (size_t i = 0; i < window->visit_count; i++)
		window->visits[i].contended = true;
	ruling->conflicts = pairs;
	ruling->verdict = kind_by_overlaps(overlaps, (double)widths / __builtin_popcountll(used));
	return true;
}
