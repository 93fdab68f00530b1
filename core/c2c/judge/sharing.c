/* Gathers a line's accesses into visits and windows, and adds up the rulings on them. */
#include "c2c/judge/sharing_ledger.h"

#include "base/array.h"
#include "language.h"

#include <string.h>

#define MILLISECOND 1000000ULL

#define LEAST_WINDOW 128 /* visits */
#define VISITS_FOR_EACH_PARTY 24
/* Watchpoint hits further apart than this are not one burst. */
#define BURST_GAP (3 * MILLISECOND / 2)
/* How far back a hit looks for its burst, in visits. */
#define BURST_SEARCH 48
/* Watchpoints return to a hot line within this time, and what lies between is taken as alike. */
#define WATCH_RETURN (1000 * MILLISECOND)
/* Windows with one verdict that are this close are reported as one. */
#define MERGED_GAP (20 * MILLISECOND)
/* The most that a watchpoint hit and a line's transfer take, in nanoseconds. */
#define HIT_TIME 12000
#define TRANSFER_TIME 300.0
#define LEAST_TIMED_STORES 6
/* Stores further apart cost too little to tell from the rest of a stall. */
#define SLOWEST_STORES 10000.0

struct lm_judge *lm_judge_new(unsigned int line_size)
{
	struct lm_judge *judge = calloc(1, sizeof(*judge));

	if (judge)
		judge->line_size = MIN(line_size, LM_JUDGE_LINE_LIMIT);
	return judge;
}

void lm_judge_free(struct lm_judge *judge)
{
	if (!judge)
		return;
	free(judge->window.visits);
	free(judge->window.tids);
	free(judge->sightings.all);
	free(judge->moments);
	free(judge->parties);
	free(judge->windows);
	free(judge);
}

/* What the hits themselves did not take of a burst's time lay between its stores. */
static double store_pressure(const struct lm_visit *burst)
{
	double between = (double)(burst->last - burst->first) - (double)HIT_TIME * burst->hits;

	if (burst->stores < LEAST_TIMED_STORES || 2 * burst->repeats < burst->hits ||
	    between > SLOWEST_STORES * burst->stores)
		return 0;
	return TRANSFER_TIME / MAX(between / burst->stores, TRANSFER_TIME);
}

/* The ledger's party for each of the window's, plus one; 0 until it is needed. Starts cleared. */
struct credits {
	uint8_t links[LM_JUDGE_PARTY_LIMIT];
};

static int credit_party(struct lm_judge *judge, struct credits *credits,
			const struct lm_visit *visit)
{
	uint32_t tid = judge->window.tids[visit->party];
	uint8_t *link = &credits->links[visit->party];
	struct lm_judge_party *party;

	for (size_t i = 0; !*link && i < judge->party_count; i++)
		if (judge->parties[i].tid == tid)
			*link = i + 1;
	if (!*link && judge->party_count == LM_JUDGE_PARTY_LIMIT)
		return 0;
	if (!*link && !lm_array_append(&judge->parties, &judge->party_count, &judge->party_capacity,
				       sizeof(*party)))
		return -ENOMEM;
	*link = *link ?: judge->party_count;
	party = &judge->parties[*link - 1];
	party->tid = tid;
	party->read |= visit->touched & ~visit->written;
	party->written |= visit->written;
	party->cost += visit->cost;
	party->bursts += visit->hits > 0;
	party->store_pressure += store_pressure(visit);
	return 0;
}

static void merge_windows(struct lm_judge_window *into, const struct lm_judge_window *next)
{
	if (into->verdict == LM_VERDICT_UNKNOWN)
		into->verdict = next->verdict;
	else if (into->verdict != next->verdict && next->verdict != LM_VERDICT_UNKNOWN)
		into->verdict = LM_VERDICT_MIXED;
	into->end = next->end;
	into->cost += next->cost;
}

static int note_window(struct lm_judge *judge, const struct lm_judge_window *window)
{
	struct lm_judge_window *last =
		judge->window_count ? &judge->windows[judge->window_count - 1] : NULL;

	if (last &&
	    (judge->window_count == LM_JUDGE_WINDOW_LIMIT ||
	     (last->verdict == window->verdict && window->start <= last->end + MERGED_GAP))) {
		merge_windows(last, window);
		return 0;
	}
	last = lm_array_append(&judge->windows, &judge->window_count, &judge->window_capacity,
			       sizeof(*last));
	if (!last)
		return -ENOMEM;
	*last = *window;
	return 0;
}

/* Only false sharing is worth a warning before it has cost anything. */
static int account_turns(struct lm_judge *judge, const struct lm_ruling *ruling)
{
	struct credits credits = { 0 };

	judge->crossings += ruling->crossings;
	if (!ruling->latent || ruling->verdict != LM_VERDICT_FALSE_SHARING)
		return 0;
	judge->turns += ruling->turns;
	for (size_t i = 0; i < judge->window.visit_count; i++) {
		const struct lm_visit *visit = &judge->window.visits[i];

		judge->latent_cost += visit->contended * visit->cost;
		if (visit->contended && credit_party(judge, &credits, visit))
			return -ENOMEM;
	}
	return 0;
}

static int account(struct lm_judge *judge, const struct lm_ruling *ruling)
{
	struct lm_judge_window span = { .start = UINT64_MAX, .verdict = ruling->verdict };
	bool contended = ruling->verdict != LM_VERDICT_UNCONTENDED && !ruling->latent;
	struct credits credits = { 0 };

	for (size_t i = 0; i < judge->window.visit_count; i++) {
		const struct lm_visit *visit = &judge->window.visits[i];

		if (!contended || !visit->contended) {
			judge->cost[LM_VERDICT_UNCONTENDED] += visit->cost;
			judge->unwatched_cost += visit->cost;
			continue;
		}
		span.start = MIN(span.start, visit->first);
		span.end = MAX(span.end, visit->last);
		span.cost += visit->cost;
		if (credit_party(judge, &credits, visit))
			return -ENOMEM;
	}
	judge->watched.trials += ruling->trials;
	judge->watched.interleavings += ruling->interleavings;
	if (!contended)
		return account_turns(judge, ruling);
	if (ruling->by_watchpoints && judge->watched_until &&
	    span.start <= judge->watched_until + WATCH_RETURN) {
		span.start = MIN(span.start, judge->watched_until);
		span.cost += judge->unwatched_cost;
		judge->cost[LM_VERDICT_UNCONTENDED] -= judge->unwatched_cost;
	}
	judge->unwatched_cost = 0;
	judge->watched_until = ruling->by_watchpoints ? span.end : 0;
	judge->cost[ruling->verdict] += span.cost;
	judge->tick_conflicts += ruling->tick_conflicts;
	judge->overlapping += ruling->overlapping;
	judge->conflicts[ruling->verdict] += ruling->conflicts;
	return note_window(judge, &span);
}

int lm_judge_close_window(struct lm_judge *judge)
{
	struct lm_ruling ruling;
	int result = lm_sightings_enter(&judge->sightings, judge->line_size, &judge->window)
			     ?: lm_window_rule(&judge->window, &ruling);

	if (!result)
		result = account(judge, &ruling);
	judge->window.visit_count = 0;
	judge->window.party_count = 0;
	if (judge->hardware) {
		free(TAKE(judge->window.visits));
		judge->window.visit_capacity = 0;
	}
	return result;
}

static size_t party_of(const struct lm_window *window, uint32_t tid)
{
	size_t party = window->guesses[tid % sizeof(window->guesses)];

	if (party < window->party_count && window->tids[party] == tid)
		return party;
	party = 0;
	while (party < window->party_count && window->tids[party] != tid)
		party++;
	return party;
}

/* The party of a visit that @tid is about to begin, in a new window if need be; or -ENOMEM. */
static int admit(struct lm_judge *judge, uint32_t tid)
{
	struct lm_window *window = &judge->window;
	size_t wanted = MAX(LEAST_WINDOW, VISITS_FOR_EACH_PARTY * window->party_count);
	size_t party = party_of(window, tid);

	if (window->visit_count + judge->sightings.count >= MIN(wanted, LM_WINDOW_LIMIT) ||
	    party == LM_JUDGE_PARTY_LIMIT) {
		if (lm_judge_close_window(judge))
			return -ENOMEM;
		party = 0;
	}
	if (party < window->party_count)
		return (int)party;
	if (lm_array_reserve(&window->tids, &window->party_capacity, party + 1, sizeof(uint32_t)))
		return -ENOMEM;
	window->tids[party] = tid;
	window->guesses[tid % sizeof(window->guesses)] = party;
	window->party_count++;
	return (int)party;
}

static struct lm_visit *begin_visit(struct lm_judge *judge, const struct lm_judge_access *access,
				    enum lm_visit_kind kind)
{
	struct lm_window *window = &judge->window;
	int party = admit(judge, access->tid);
	uint64_t time = lm_window_next_time(window, access->time);
	struct lm_visit *visit = party < 0
					 ? NULL
					 : lm_array_append(&window->visits, &window->visit_count,
							   &window->visit_capacity, sizeof(*visit));

	if (visit)
		*visit = (struct lm_visit){ .first = time,
					    .last = time,
					    .cpu = access->cpu,
					    .party = party,
					    .kind = kind };
	return visit;
}

/* The burst that a hit continues, or NULL. Notes whether another CPU cut in since its last hit. */
static struct lm_visit *continue_burst(struct lm_window *window,
				       const struct lm_judge_access *access)
{
	size_t party = party_of(window, access->tid);
	size_t oldest = window->visit_count - MIN(window->visit_count, BURST_SEARCH);
	struct lm_visit *burst = NULL;
	uint64_t latest_rival = 0, gap;

	for (size_t i = oldest; i < window->visit_count; i++) {
		struct lm_visit *visit = &window->visits[i];

		if (visit->kind != LM_VISIT_BURST)
			continue;
		if (visit->party == party)
			burst = visit;
		else if (lm_cpus_differ(visit->cpu, access->cpu))
			latest_rival = MAX(latest_rival, visit->last);
	}
	if (!burst || burst->cpu != access->cpu || access->time > burst->last + BURST_GAP)
		return NULL;
	gap = access->time - MIN(burst->last, access->time);
	/* After a pause that is long for this thread, the rival may just have had its turn. */
	if (latest_rival > burst->last && gap <= 3ULL * burst->last_gap)
		burst->interleaved = true;
	burst->last_gap = gap;
	burst->last += gap;
	return burst;
}

static struct lm_visit *visit_for(struct lm_judge *judge, const struct lm_judge_access *access)
{
	struct lm_window *window = &judge->window;
	struct lm_visit *visit;

	if (access->role == LM_ACCESS_WATCHED)
		return continue_burst(window, access) ?: begin_visit(judge, access, LM_VISIT_BURST);
	visit = window->visit_count ? &window->visits[window->visit_count - 1] : NULL;
	if (visit && visit->kind == LM_VISIT_TICK && visit->first >= access->time &&
	    window->tids[visit->party] == access->tid)
		return visit;
	return begin_visit(judge, access, LM_VISIT_TICK);
}

/* One visit may be several instructions on the same bytes, as memset()'s is. A loop comes back. */
static bool enter_instruction(struct lm_visit *burst, uint64_t ip)
{
	const uint64_t bits[] = { 1ULL << ip % 64, 1ULL << ip % 61 };
	bool known = burst->instructions[0] & bits[0] && burst->instructions[1] & bits[1];

	burst->instructions[0] |= bits[0];
	burst->instructions[1] |= bits[1];
	return known;
}

/*
 * A vector access hits once for each watched word under it, and the recording holds all of those
 * hits. Until a burst has shown a loop, such a run of them is taken for one access.
 */
static bool is_echo(struct lm_visit *burst, const struct lm_judge_access *access)
{
	const unsigned int word = sizeof(uint64_t);

	if (!burst->repeats && burst->echoes && burst->last_ip == access->ip) {
		burst->echoes--;
		return true;
	}
	burst->last_ip = access->ip;
	burst->echoes = access->width ? (access->offset % word + access->width - 1) / word : 0;
	return false;
}

static int count_hit(struct lm_judge *judge, struct lm_visit *burst,
		     const struct lm_judge_access *access)
{
	uint64_t bytes = lm_line_mask(judge->line_size, access->offset, access->width ?: 1);
	bool writes = access->flags & LM_ACCESS_WRITE;

	if (!is_echo(burst, access) && burst->hits < UINT16_MAX) {
		burst->hits++;
		burst->stores += writes;
		/* A loop that clears a word byte by byte does not come back to it. */
		burst->repeats += enter_instruction(burst, access->ip) && bytes & burst->starts;
		burst->starts |= bytes & -bytes;
	}
	if (!(access->flags & LM_ACCESS_COMPLETE) || access->flags & LM_ACCESS_NIL_CHECK)
		return 0;
	judge->moments = judge->moments ?: calloc(1, sizeof(*judge->moments));
	if (!judge->moments)
		return -ENOMEM;
	lm_moments_add(judge->moments, &(struct lm_moment_hit){ access->time, bytes, access->tid,
								access->cpu, writes });
	return 0;
}

int lm_judge_add(struct lm_judge *judge, const struct lm_judge_access *access)
{
	struct lm_visit *visit;

	if (access->offset >= judge->line_size)
		return 0;
	judge->hardware = !access->role;
	if (judge->hardware) {
		int party = admit(judge, access->tid);

		return party < 0 ? party : lm_sightings_add(&judge->sightings, access, party);
	}
	if (lm_sightings_enter(&judge->sightings, judge->line_size, &judge->window) ||
	    !(visit = visit_for(judge, access)))
		return -ENOMEM;
	lm_visit_mark(visit, judge->line_size, access);
	return visit->kind == LM_VISIT_BURST && !(access->flags & LM_ACCESS_RECALLED)
		       ? count_hit(judge, visit, access)
		       : 0;
}
