/* The verdict on a line's whole history, in which watchpoints may overrule its windows. */
#include "c2c/judge/sharing_ledger.h"

#include "language.h"

/* On inferred evidence: four conflicts between ticks, or two that watchpoints saw. */
#define LEAST_CONFLICTS 4
/* Where threads do contend, about half of the trials or more show it. */
#define LEAST_TRIALS 3
#define TRIALS_FOR_EACH_INTERLEAVING 12
/* Work moves between threads when they met on other bytes so often, and seldom on the same. */
#define LEAST_APART 12
#define APART_FOR_EACH_TOGETHER 8
#define ROAMING_ONE_IN 3 /* their ticks are on the same bytes less often than that */
#define ENOUGH_MOMENTS 48 /* for a line to answer without its kin */
/* Threads on the same bytes meet in a third of such hits or more. These are three rounds' worth. */
#define LEAST_LONELY_HITS 90
#define HITS_FOR_EACH_MEETING 30
/* Turns on one CPU are the scheduler's, unless the threads take them on two CPUs as well. */
#define LEAST_LATENT_TURNS 8
#define TURNS_FOR_EACH_CROSSING 4
/* Latent sharing is the news when it took so many times as long as any that was real. */
#define LATENT_FOR_EACH_REAL 20

static int compare_parties(const void *left, const void *right)
{
	const struct lm_judge_party *a = left, *b = right;

	return COMPARE(b->cost, a->cost) ?: COMPARE(a->tid, b->tid);
}

static uint64_t bytes_with_several_writers(const struct lm_judge *judge)
{
	uint64_t any = 0, several = 0;

	for (size_t i = 0; i < judge->party_count; i++) {
		several |= any & judge->parties[i].written;
		any |= judge->parties[i].written;
	}
	return several;
}

static bool shows_turns(const struct lm_watched *seen)
{
	return seen->trials >= LEAST_TRIALS &&
	       seen->interleavings * TRIALS_FOR_EACH_INTERLEAVING < seen->trials;
}

/*
 * Turns that are shorter than a tick look like contention to everything but watchpoints. Those slow
 * a thread down, so once in a while another catches up with it.
 */
static bool is_refuted(const struct lm_watched *own, const struct lm_watched *kin)
{
	return shows_turns(own) || (kin && own->interleavings < 2 && shows_turns(kin));
}

/*
 * Tasks that keep a line each hand it from thread to thread, too seldom for two bursts in one round
 * of watching. But a thread that is watched on bytes that are really shared soon meets another.
 */
static bool is_only_handed_on(const struct lm_judge *judge, const struct lm_watched *kin)
{
	const struct lm_watched *own = &judge->watched;
	const struct lm_watched *seen = own->hits < LEAST_LONELY_HITS && kin ? kin : own;

	return lm_verdict_by_weight(judge->conflicts) == LM_VERDICT_TRUE_SHARING &&
	       own->interleavings < 2 && seen->hits >= LEAST_LONELY_HITS &&
	       (seen->together + seen->apart) * HITS_FOR_EACH_MEETING <= seen->hits;
}

/*
 * Bytes that change owners faster than ticks come look shared to every window. So where threads
 * roam over the line, only watchpoints can tell whether they use the same bytes at once.
 */
static enum lm_verdict verdict_by_moments(const struct lm_judge *judge,
					  const struct lm_watched *kin, enum lm_verdict by_windows)
{
	const struct lm_watched *own = &judge->watched;
	const struct lm_watched *seen =
		own->apart + own->together < ENOUGH_MOMENTS && kin ? kin : own;

	if (seen->apart >= MAX(LEAST_APART, APART_FOR_EACH_TOGETHER * seen->together))
		return LM_VERDICT_FALSE_SHARING;
	/* Too few trials to refute the windows, but not one bore them out. */
	if (by_windows != LM_VERDICT_TRUE_SHARING && own->trials && !(kin ?: own)->interleavings)
		return LM_VERDICT_UNKNOWN;
	if (by_windows == LM_VERDICT_TRUE_SHARING && !seen->together &&
	    judge->overlapping * ROAMING_ONE_IN < judge->tick_conflicts)
		return LM_VERDICT_UNKNOWN;
	return by_windows;
}

static uint64_t sum_of_contended(const uint64_t *by_verdict)
{
	uint64_t sum = 0;

	for (int verdict = 0; verdict < LM_VERDICT_COUNT; verdict++)
		sum += verdict == LM_VERDICT_UNCONTENDED ? 0 : by_verdict[verdict];
	return sum;
}

static void rule_contended(struct lm_judge *judge, const struct lm_watched *kin,
			   struct lm_judgement *judgement)
{
	uint64_t cost = sum_of_contended(judge->cost);
	enum lm_verdict by_windows = lm_verdict_by_weight(cost ? judge->cost : judge->conflicts);

	memcpy(judgement->cost, judge->cost, sizeof(judge->cost));
	judgement->contended_cost = cost;
	judgement->verdict = verdict_by_moments(judge, kin, by_windows);
	judgement->overruled = judgement->verdict != by_windows;
	judgement->windows = judge->windows;
	judgement->window_count = judge->window_count;
}

static bool is_latent(const struct lm_judge *judge, bool proven, uint64_t cost)
{
	return judge->turns >=
		       MAX(LEAST_LATENT_TURNS, TURNS_FOR_EACH_CROSSING * judge->crossings) &&
	       (!proven || judge->latent_cost > LATENT_FOR_EACH_REAL * cost);
}

int lm_judge_finish(struct lm_judge *judge, const struct lm_watched *kin,
		    struct lm_judgement *judgement)
{
	uint64_t cost;
	bool proven;

	if (lm_judge_close_window(judge))
		return -ENOMEM;
	free(judge->sightings.all);
	judge->sightings = (struct lm_sightings){ 0 };
	if (judge->moments) {
		judge->watched.apart =
			lm_moments_apart(judge->moments, bytes_with_several_writers(judge));
		judge->watched.together = judge->moments->together;
		judge->watched.hits = judge->moments->count;
	}
	cost = sum_of_contended(judge->cost);
	proven = sum_of_contended(judge->conflicts) >= (judge->hardware ? 1 : LEAST_CONFLICTS);
	*judgement = (struct lm_judgement){ .watched = judge->watched };
	judgement->cost[LM_VERDICT_UNCONTENDED] = judge->cost[LM_VERDICT_UNCONTENDED] + cost;
	if (is_refuted(&judge->watched, kin) || is_only_handed_on(judge, kin))
		return 0;
	if (is_latent(judge, proven, cost)) {
		judgement->verdict = LM_VERDICT_FALSE_SHARING;
		judgement->latent = true;
		judgement->contended_cost = judge->latent_cost;
	} else if (proven) {
		rule_contended(judge, kin, judgement);
	} else {
		return 0;
	}
	sort_array(judge->parties, judge->party_count, sizeof(*judge->parties), compare_parties);
	judgement->parties = judge->parties;
	judgement->party_count = judge->party_count;
	return 0;
}
