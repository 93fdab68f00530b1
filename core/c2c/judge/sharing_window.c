/*
 * Finds the conflicts in a window. Being close in time is not enough, since the end of one phase is
 * close to the start of the next: a visit must fall between two of another thread's that follow
 * each other at that thread's usual pace, on another CPU.
 */
#include "c2c/judge/sharing_window.h"

#include "language.h"

#define MILLISECOND 1000000ULL

/* Ticks further apart than this do not show that a thread stayed on the line in between. */
#define LONGEST_PACE (20 * MILLISECOND)
/* Arming watchpoints can take a thread's CPU for this long, which stretches its pace. */
#define ARMING_TIME MILLISECOND
/* A HITM proves the transfer, so its partner need only be from the same phase of the program. */
#define HARDWARE_REACH (100 * MILLISECOND)
/* A conflict speaks for the ticks within so many paces of it. */
#define REACH_IN_PACES 8
/* A burst without repeats is from a thread that comes too seldom to cost anything. */
#define LEAST_REPEATS 2
#define DENSE_REPEATS 8
/* Fewer conflicts between ticks than this in a window can be chance. */
#define LEAST_TICK_CONFLICTS 3
/* A scheduler's turns are a few milliseconds long, so a window has dozens. */
#define LEAST_TURNS 4

struct search {
	struct lm_window *window;
	struct lm_pair *pairs;
	struct lm_ruling *ruling;
	unsigned int other_conflicts;
};

static struct lm_pair *pair_of(const struct search *search, const struct lm_visit *first,
			       const struct lm_visit *second)
{
	return &search->pairs[MIN(first->party, second->party) * search->window->party_count +
			      MAX(first->party, second->party)];
}

static bool is_tick_of(const struct lm_visit *visit, size_t party)
{
	return visit->party == party && visit->kind == LM_VISIT_TICK && lm_visit_is_placed(visit);
}

/* One and a half times the median gap between a thread's ticks on the line; 0 for too few. */
static uint64_t pace_of(const struct lm_window *window, size_t party, double *gaps)
{
	const struct lm_visit *previous = NULL;
	size_t count = 0;

	for (size_t i = 0; i < window->visit_count; i++) {
		const struct lm_visit *visit = &window->visits[i];

		if (!is_tick_of(visit, party))
			continue;
		if (previous)
			gaps[count++] = visit->first - previous->first;
		previous = visit;
	}
	return count < 2 ? 0 : (uint64_t)MIN(1.5 * lm_quantile(gaps, count, 0.5), LONGEST_PACE);
}

static void mark_contended(struct lm_window *window, size_t index, uint64_t reach)
{
	struct lm_visit *visits = window->visits;

	for (size_t i = index; i-- && visits[index].first - visits[i].first <= reach;)
		visits[i].contended = true;
	for (size_t i = index;
	     i < window->visit_count && visits[i].first - visits[index].first <= reach; i++)
		visits[i].contended = true;
}

static void search_between(struct search *search, size_t from, size_t to, uint64_t pace)
{
	const struct lm_visit *visits = search->window->visits;
	const struct lm_visit *before = &visits[from], *after = &visits[to];
	uint64_t gap = after->first - before->first;

	if (gap > pace + ARMING_TIME)
		return;
	for (size_t i = from + 1; i < to; i++) {
		const struct lm_visit *visit = &visits[i];
		struct lm_pair *pair = pair_of(search, before, visit);

		if (!lm_cpus_differ(before->cpu, visit->cpu) ||
		    !lm_cpus_differ(after->cpu, visit->cpu) ||
		    (!lm_visits_may_conflict(before, visit) &&
		     !lm_visits_may_conflict(after, visit)))
			continue;
		if (visit->kind == LM_VISIT_BURST && visit->repeats >= LEAST_REPEATS) {
			pair->conflicts++;
			search->other_conflicts++;
		} else if (is_tick_of(visit, visit->party) && gap <= pace) {
			bool overlap =
				lm_visits_overlap(before, visit) || lm_visits_overlap(after, visit);

			pair->conflicts++;
			pair->overlapping += overlap;
			pair->steady += !overlap && before->touched == after->touched;
			search->ruling->tick_conflicts++;
			search->ruling->overlapping += overlap;
			mark_contended(search->window, i, REACH_IN_PACES * pace);
		}
	}
}

static void search_ticks(struct search *search, size_t party, double *scratch)
{
	const struct lm_window *window = search->window;
	uint64_t pace = pace_of(window, party, scratch);
	size_t previous = SIZE_MAX;

	for (size_t i = 0; pace && i < window->visit_count; i++) {
		if (!is_tick_of(&window->visits[i], party))
			continue;
		if (previous != SIZE_MAX)
			search_between(search, previous, i, pace);
		previous = i;
	}
}

/*
 * Bursts that interleave are a conflict by themselves, however few the ticks. Two dense ones that
 * were armed together and do not interleave speak for threads that take turns.
 */
static void search_bursts(struct search *search, size_t index)
{
	const struct lm_window *window = search->window;
	const struct lm_visit *burst = &window->visits[index];
	bool tried = false, interleaved = false;

	for (size_t i = index + 1; i < window->visit_count; i++) {
		const struct lm_visit *other = &window->visits[i];

		if (other->first > burst->last + 2 * ARMING_TIME)
			break;
		if (other->repeats < LEAST_REPEATS || !lm_visits_may_conflict(burst, other))
			continue;
		tried |= burst->repeats >= DENSE_REPEATS && other->repeats >= DENSE_REPEATS;
		if (other->first <= burst->last && (burst->interleaved || other->interleaved)) {
			pair_of(search, burst, other)->conflicts++;
			search->other_conflicts++;
			interleaved = true;
		}
	}
	search->ruling->trials += tried || interleaved;
	search->ruling->interleavings += interleaved;
}

/* A thread's latest sample of some kind. */
struct trace {
	uint64_t reach; /* the time before which another sample may conflict with it; 0 for none */
	int64_t cpu; /* unlike any other when it is unknown */
};

/*
 * Pairs each hardware sample with the latest of each other thread that it could conflict with.
 * Whether it can is a coin toss, so the inner loop has no branch.
 */
static void search_hardware(struct search *search, bool has_writes)
{
	struct trace latest[LM_JUDGE_PARTY_LIMIT] = { 0 }, causes[LM_JUDGE_PARTY_LIMIT] = { 0 };
	const struct lm_window *window = search->window;
	const size_t parties = window->party_count;

	for (size_t i = 0; i < window->visit_count; i++) {
		const struct lm_visit *visit = &window->visits[i];
		/* Some hardware samples no stores, but a transfer shows that there was one. */
		bool is_cause = has_writes ? visit->writes : visit->cost;
		const struct trace *others = is_cause ? latest : causes;
		struct lm_pair *row = &search->pairs[visit->party * parties];
		const uint64_t time = visit->first;
		const int64_t cpu = visit->cpu;

		for (size_t party = 0; party < parties; party++)
			row[party].conflicts +=
				(time < others[party].reach) & (cpu != others[party].cpu);
		latest[visit->party] =
			(struct trace){ time + HARDWARE_REACH + 1, cpu < 0 ? INT64_MIN : cpu };
		(is_cause ? causes : latest)[visit->party] = latest[visit->party];
	}
	for (size_t first = 0; first < parties; first++) {
		for (size_t second = first + 1; second < parties; second++) {
			struct lm_pair *pair = &search->pairs[first * parties + second];

			pair->conflicts += search->pairs[second * parties + first].conflicts;
			search->other_conflicts += pair->conflicts;
		}
	}
}

static void search_window(struct search *search, double *scratch)
{
	const struct lm_window *window = search->window;
	bool has_writes = false;

	for (size_t i = 0; i < window->visit_count; i++)
		has_writes |= window->visits[i].writes;
	if (window->visits[0].kind == LM_VISIT_HARDWARE) {
		search_hardware(search, has_writes);
	} else if (has_writes) {
		for (size_t party = 0; party < window->party_count; party++)
			search_ticks(search, party, scratch);
		for (size_t i = 0; i < window->visit_count; i++)
			if (window->visits[i].repeats >= LEAST_REPEATS)
				search_bursts(search, i);
	}
}

/* A thread that left for good before any other came only set the line up, however near that was. */
static void unmark_set_up(struct lm_window *window)
{
	struct lm_visit *visits = window->visits;
	size_t alone = 1;

	while (visits[alone].party == visits[0].party)
		alone++;
	for (size_t i = 0; i < window->visit_count; i++)
		if (visits[i].party == visits[0].party && visits[i].last >= visits[alone].first)
			return;
	while (alone--)
		visits[alone].contended = false;
}

/* Threads that come back to the line turn after turn on one CPU would contend on two. */
static int rule_on_turns(struct search *search)
{
	struct lm_window *window = search->window;
	struct lm_ruling *ruling = search->ruling;
	const struct lm_visit *previous = NULL;
	uint64_t seen = 0, writers = 0;

	memset(search->pairs, 0,
	       window->party_count * window->party_count * sizeof(*search->pairs));
	for (size_t i = 0; i < window->visit_count; i++) {
		const struct lm_visit *visit = &window->visits[i];
		uint64_t own = 1ULL << visit->party;

		if (!is_tick_of(visit, visit->party) && visit->repeats < LEAST_REPEATS)
			continue;
		writers |= visit->writes ? own : 0;
		if (seen & own && previous->party != visit->party &&
		    writers & (own | 1ULL << previous->party)) {
			bool crosses = lm_cpus_differ(previous->cpu, visit->cpu);

			ruling->crossings += crosses;
			ruling->turns += !crosses;
			pair_of(search, previous, visit)->conflicts += !crosses;
		}
		seen |= own;
		previous = visit;
	}
	if (ruling->turns < LEAST_TURNS)
		return 0;
	ruling->latent = true;
	mark_contended(window, 0, UINT64_MAX);
	unmark_set_up(window);
	return lm_window_classify(window, search->pairs, &ruling->verdict);
}

int lm_window_rule(struct lm_window *window, struct lm_ruling *ruling)
{
	AUTOFREE struct lm_pair *pairs = NULL;
	AUTOFREE double *scratch = NULL;
	struct search search = { .window = window, .ruling = ruling };

	*ruling = (struct lm_ruling){ .verdict = LM_VERDICT_UNCONTENDED };
	if (window->party_count < 2 || lm_window_rule_on_crowd(window, ruling))
		return 0;
	search.pairs = pairs = calloc(window->party_count * window->party_count, sizeof(*pairs));
	scratch = calloc(window->visit_count, sizeof(*scratch));
	if (!pairs || !scratch)
		return -ENOMEM;
	search_window(&search, scratch);
	if (ruling->tick_conflicts < LEAST_TICK_CONFLICTS && !search.other_conflicts)
		return rule_on_turns(&search);
	ruling->conflicts = ruling->tick_conflicts + 2 * search.other_conflicts;
	/* Watchpoints look only now and then, so what they find speaks for the whole window. */
	ruling->by_watchpoints = ruling->tick_conflicts < window->visit_count / 4;
	if (search.other_conflicts && ruling->by_watchpoints)
		mark_contended(window, 0, UINT64_MAX);
	if (window->visits[0].kind == LM_VISIT_HARDWARE)
		ruling->by_watchpoints = false;
	else
		unmark_set_up(window);
	return lm_window_classify(window, pairs, &ruling->verdict);
}
