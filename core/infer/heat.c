#include "infer/heat.h"

#include "language.h"

#include <string.h>

#define LINE_LIMIT 8192
/* One stall may be a stream passing by. */
#define LEAST_HEAT 2
/* A line is forgotten after this long without a stall, in nanoseconds. */
#define LIFETIME 200000000
/* So many turns show every word twice. */
#define SEARCHING_TURNS 4

void lm_heat_init(struct lm_heat *heat)
{
	heat->lines = LM_TABLE(struct lm_line_identity, struct lm_hot_line);
}

void lm_heat_release(struct lm_heat *heat)
{
	lm_table_release(&heat->lines);
}

struct lm_line_identity lm_line_identify(struct lm_resolver *resolver, pid_t pid, uint64_t address)
{
	const struct lm_mapping *mapping =
		lm_resolver_find(resolver, PERF_RECORD_MISC_USER, pid, address);

	address -= address % LM_LINE_SIZE;
	if (mapping && mapping->shared && mapping->backing)
		return (struct lm_line_identity){ 1ULL << 63 | mapping->backing,
						  address - mapping->start + mapping->offset };
	return (struct lm_line_identity){ lm_resolver_space(resolver, pid), address };
}

static void note_user(struct lm_hot_line *line, int32_t tid, const struct lm_access *access)
{
	unsigned int offset = access->address % LM_LINE_SIZE;
	struct lm_line_user user = { .tid = tid, .address = access->address - offset };
	size_t place = 0;

	while (place < line->user_count && line->users[place].tid != tid)
		place++;
	if (place < line->user_count)
		user.words = line->users[place].words;
	else if (line->user_count < LM_LINE_USER_LIMIT)
		line->user_count++;
	else
		place--;
	user.words |= 1 << offset / LM_WORD_SIZE;
	memmove(line->users + 1, line->users, place * sizeof(user));
	line->users[0] = user;
}

const struct lm_hot_line *lm_heat_add(struct lm_heat *heat, struct lm_line_identity key,
				      int32_t tid, uint64_t time, const struct lm_access *access)
{
	bool stalling = access->role == LM_ACCESS_STALLING;
	struct lm_hot_line *line = stalling && heat->lines.count < LINE_LIMIT
					   ? lm_table_add(&heat->lines, &key)
					   : lm_table_find(&heat->lines, &key);

	if (!line)
		return NULL;
	if (stalling) {
		line->heat++;
		line->last_stall = time;
	}
	line->written |= access->flags & LM_ACCESS_WRITE;
	line->beyond_frame |= !(access->flags & LM_ACCESS_FRAME);
	note_user(line, tid, access);
	return line;
}

/*
 * Heat builds up until a line is watched, so each gets a turn in proportion to its cost. One that
 * two threads use, one writing, is the likeliest to matter; one that has had a few turns without
 * showing that, or that holds only a thread's locals, is the least likely.
 */
static uint64_t priority(const struct lm_hot_line *line)
{
	if (line->heat < LEAST_HEAT)
		return 0;
	if (lm_line_looks_contended(line))
		return line->heat * 32ULL;
	return (uint64_t)line->heat * (line->watch_count < SEARCHING_TURNS ? 4 : 1) *
	       (line->beyond_frame ? 4 : 1);
}

void lm_heat_forget(struct lm_heat *heat, uint64_t time)
{
	for (size_t i = heat->lines.count; i--;) {
		const struct lm_hot_line *line = lm_table_at(&heat->lines, i);
		struct lm_line_identity key = line->key;

		if (line->last_stall + LIFETIME < time)
			lm_table_remove(&heat->lines, &key);
	}
}

const struct lm_hot_line *lm_heat_choose(struct lm_heat *heat)
{
	struct lm_hot_line *best = NULL;

	for (size_t i = 0; i < heat->lines.count; i++) {
		struct lm_hot_line *line = lm_table_at(&heat->lines, i);

		if (priority(line) > (best ? priority(best) : 0))
			best = line;
	}
	if (best) {
		best->heat = 0;
		best->watch_count++;
	}
	return best;
}
