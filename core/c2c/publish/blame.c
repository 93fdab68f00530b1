#include "c2c/publish/blame.h"

#include "base/array.h"

/* How far in the code a store's stall can land, in bytes; on either side, since loops go round. */
static const uint64_t reaches[] = {
	[LM_WAIT_LOCK] = UINT64_MAX, /* it empties the buffer, wherever it is */
	[LM_WAIT_STORE] = 1024, /* a buffer holds about a hundred stores */
	[LM_WAIT_UNPLACED] = 32,
};

/* Without watchpoints to time it, a store that ticks came upon so often is taken to be frequent. */
#define LEAST_SIGHTINGS 4

/* Few brief threads are ever watched, so those that were stand for all, under this id. */
#define CROWD (-1)

/* One thread's plain stores, by one instruction, to a contended line. */
struct suspect {
	int32_t tid;
	struct lm_row *row;
	struct lm_judgement *judgement;
	double pressure;
};

struct suspects {
	struct suspect *all; /* by tid */
	size_t count;
	size_t capacity;
};

static uint64_t count_sightings(const struct lm_c2c *c2c, const struct lm_row *row, int32_t tid,
				const struct lm_line_detail *line)
{
	const struct lm_wait_key key = { .ip = row->site->code.address,
					 .line = line,
					 .tid = tid,
					 .kind = line ? LM_STORE_SEEN_ON_LINE : LM_STORE_SEEN };
	const struct lm_wait *entry = lm_table_find(&c2c->waits, &key);

	return entry ? entry->cost : 0;
}

/* An instruction that stores to many lines holds its thread up for this one only now and then. */
static double pressure_of(const struct lm_c2c *c2c, const struct lm_line_detail *line,
			  const struct lm_row *row, int32_t tid)
{
	uint64_t here = count_sightings(c2c, row, tid, line);
	uint64_t anywhere = count_sightings(c2c, row, tid, NULL);
	double focus = anywhere ? (double)here / (double)anywhere : 1;

	for (size_t i = 0; i < line->judgement.party_count; i++) {
		const struct lm_judge_party *party = &line->judgement.parties[i];

		if ((int32_t)party->tid != tid || !party->written)
			continue;
		if (!party->bursts)
			return focus * (here >= LEAST_SIGHTINGS);
		return focus * party->store_pressure / party->bursts;
	}
	return 0;
}

static int add_suspect(struct suspects *suspects, struct suspect suspect)
{
	struct suspect *added;

	if (!suspect.pressure)
		return 0;
	added = lm_array_append(&suspects->all, &suspects->count, &suspects->capacity,
				sizeof(*added));
	if (!added)
		return -ENOMEM;
	*added = suspect;
	return 0;
}

static int add_suspects(const struct lm_c2c *c2c, struct suspects *suspects,
			struct lm_line_detail *line, struct lm_row *row)
{
	struct suspect crowd = { CROWD, row, &line->judgement, 0 };
	size_t members = 0;

	if (!lm_c2c_count(&row->stats, LM_C2C_STORE) || lm_c2c_count(&row->stats, LM_C2C_LOCKS))
		return 0;
	LM_FOREACH_COUNT(thread, &row->threads) {
		double pressure =
			thread.count.second ? pressure_of(c2c, line, row, thread.count.id) : 0;

		if (lm_coverage_is_in_crowd(&c2c->coverage, thread.count.id)) {
			crowd.pressure += pressure;
			members += pressure > 0;
		} else if (add_suspect(suspects, (struct suspect){ thread.count.id, row,
								   &line->judgement, pressure })) {
			return -ENOMEM;
		}
	}
	crowd.pressure /= (double)MAX(members, 1);
	return add_suspect(suspects, crowd);
}

static int find_suspects(struct lm_c2c *c2c, struct suspects *suspects)
{
	for (size_t i = 0; i < c2c->lines.count; i++) {
		struct lm_line_detail *detail =
			((struct lm_line *)lm_table_at(&c2c->lines, i))->detail;

		if (!detail || detail->spread ||
		    (!detail->judgement.window_count && !detail->judgement.latent))
			continue;
		LM_FOREACH_ROW(row, detail)
			if (add_suspects(c2c, suspects, detail, row))
				return -ENOMEM;
	}
	return 0;
}

/* The part of the time over which @wait arose in which the line was contended, from 0 to 1. */
static double contended_part(const struct lm_judgement *judgement, const struct lm_wait *wait)
{
	uint64_t contended = 0, from = wait->first_time;

	if (judgement->latent)
		return 1;
	for (size_t i = 0; i < judgement->window_count; i++) {
		uint64_t start = MAX(judgement->windows[i].start, from);
		uint64_t end = MIN(judgement->windows[i].end, wait->last_time);

		if (start > end)
			continue;
		contended += end - start + 1;
		from = end + 1;
	}
	return (double)contended / ((double)(wait->last_time - wait->first_time) + 1);
}

static uint64_t distance(uint64_t one, uint64_t other)
{
	return MAX(one, other) - MIN(one, other);
}

/* How much of @wait the suspect can have caused, from 0 to 1. */
static double guilt_of(const struct suspect *suspect, const struct lm_wait *wait)
{
	uint64_t ip = suspect->row->site->code.address;

	/* A call to memset() is as near as the stores that it stands for. */
	if (MIN(distance(ip, wait->key.ip), distance(ip, wait->key.caller)) >
		    reaches[wait->key.kind] ||
	    (wait->key.kind == LM_WAIT_UNPLACED && wait->key.ip < ip))
		return 0;
	/* Its own stalls on other lines are those lines'. */
	if (wait->key.ip == ip)
		return 0;
	return suspect->pressure * contended_part(suspect->judgement, wait);
}

static void charge(const struct suspect *suspects, size_t count, const struct lm_wait *wait)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += guilt_of(&suspects[i], wait);
	for (size_t i = 0; sum && i < count; i++) {
		uint64_t cost = (uint64_t)((double)MIN(wait->cost, INT64_MAX) *
					   guilt_of(&suspects[i], wait) / MAX(sum, 1));

		suspects[i].row->metric += cost;
		suspects[i].judgement->contended_cost += cost;
	}
}

static int by_thread(const void *a, const void *b)
{
	const struct suspect *left = a, *right = b;

	return COMPARE(left->tid, right->tid);
}

static void blame_wait(const struct lm_c2c *c2c, const struct suspects *suspects,
		       const struct lm_wait *wait)
{
	int32_t tid =
		lm_coverage_is_in_crowd(&c2c->coverage, wait->key.tid) ? CROWD : wait->key.tid;
	const struct lm_line_detail *own = wait->key.line;
	const struct suspect *end = suspects->all + suspects->count, *last;
	const struct suspect *first = bsearch(&(struct suspect){ .tid = tid }, suspects->all,
					      suspects->count, sizeof(*first), by_thread);

	if (!first || wait->key.kind >= ARRAY_SIZE(reaches) ||
	    (own && own->judgement.verdict != LM_VERDICT_UNCONTENDED))
		return;
	for (last = first; last < end && last->tid == tid;)
		last++;
	while (first > suspects->all && first[-1].tid == tid)
		first--;
	charge(first, last - first, wait);
}

int lm_c2c_blame_stores(struct lm_c2c *c2c)
{
	struct suspects suspects = { 0 };
	int result = c2c->waits.count ? find_suspects(c2c, &suspects) : 0;

	sort_array(suspects.all, suspects.count, sizeof(*suspects.all), by_thread);
	for (size_t i = 0; !result && suspects.count && i < c2c->waits.count; i++)
		blame_wait(c2c, &suspects, lm_table_at(&c2c->waits, i));
	free(suspects.all);
	return result;
}
