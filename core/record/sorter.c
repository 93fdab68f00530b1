#include "record/sorter.h"

#include "base/error.h"
#include "language.h"

#include <string.h>

#define LEAST_RUNS 4
#define CHUNK_SIZE (120 << 10) /* above the longest record, below malloc's use of mmap() */

struct lm_sorter_chunk {
	struct lm_sorter_chunk *next_spare;
	struct lm_sorter_run sequel; /* of its last run */
	uint32_t used;
	uint32_t runs;
	uint64_t words[CHUNK_SIZE / sizeof(uint64_t)];
};

static struct lm_held_record *held_at(struct lm_sorter_chunk *chunk, size_t offset)
{
	return (struct lm_held_record *)&chunk->words[offset / sizeof(uint64_t)];
}

static size_t footprint(size_t size)
{
	return sizeof(struct lm_held_record) + ((size + 7) & ~7ULL);
}

static uint64_t time_of(const struct lm_sorter_run *run)
{
	return run->chunk ? held_at(run->chunk, run->start)->time : UINT64_MAX;
}

/* Plays again the matches of a run that has changed. No branch: they would be coin tosses. */
static inline void replay(struct lm_sorter *sorter, uint32_t winner)
{
	uint64_t *times = sorter->times, time = time_of(&sorter->runs[winner]);
	size_t place = sorter->run_capacity + winner;
	uint32_t *winners = sorter->winners;

	for (times[place] = time; place > 1;) {
		uint64_t rival = times[place ^ 1];
		/* The left one wins a tie. No held record has the time 0, so this cannot wrap. */
		uint32_t loses = -(uint32_t)(rival - place % 2 < time);

		winner ^= (winner ^ winners[place ^ 1]) & loses;
		time = MIN(time, rival);
		place /= 2;
		times[place] = time;
		winners[place] = winner;
	}
}

static void play_all(struct lm_sorter *sorter)
{
	for (size_t i = 0; i < sorter->run_capacity; i++) {
		sorter->times[sorter->run_capacity + i] = time_of(&sorter->runs[i]);
		sorter->winners[sorter->run_capacity + i] = i;
	}
	for (size_t i = sorter->run_capacity - 1; i; i--) {
		size_t best = 2 * i + (sorter->times[2 * i + 1] < sorter->times[2 * i]);

		sorter->times[i] = sorter->times[best];
		sorter->winners[i] = sorter->winners[best];
	}
}

/* Drops the empty runs, and leaves room for half as many again as remain. Returns 0 or -ENOMEM. */
static int reseat(struct lm_sorter *sorter)
{
	size_t count = 0, capacity = LEAST_RUNS;
	struct lm_sorter_run *runs;

	for (size_t i = 0; i < sorter->run_count; i++)
		count += sorter->runs[i].chunk != NULL;
	while (capacity < count + count / 2 + 1)
		capacity *= 2;
	runs = calloc(capacity,
		      sizeof(*runs) + 2 * (sizeof(*sorter->times) + sizeof(*sorter->winners)));
	if (!runs)
		return -ENOMEM;
	count = 0;
	for (size_t i = 0; i < sorter->run_count; i++) {
		if (sorter->runs[i].chunk)
			runs[count++] = sorter->runs[i];
	}
	free(sorter->runs);
	sorter->runs = runs;
	sorter->times = (uint64_t *)&runs[capacity];
	sorter->winners = (uint32_t *)&sorter->times[2 * capacity];
	sorter->run_count = count;
	sorter->run_capacity = capacity;
	play_all(sorter);
	return 0;
}

/* Enters the open run in the tournament, where there is always room for it. */
static void close_run(struct lm_sorter *sorter)
{
	if (!sorter->growing)
		return;
	sorter->runs[sorter->run_count] = sorter->open;
	replay(sorter, sorter->run_count++);
	sorter->growing = NULL;
}

/* Goes on to the sequel of @run, if it has one. */
static void leave_chunk(struct lm_sorter *sorter, struct lm_sorter_run *run)
{
	struct lm_sorter_chunk *chunk = run->chunk;

	*run = run->end == chunk->used ? chunk->sequel : (struct lm_sorter_run){ 0 };
	if (--chunk->runs)
		return;
	if (chunk == sorter->current)
		sorter->current = NULL;
	chunk->next_spare = sorter->spares;
	sorter->spares = chunk;
	sorter->memory -= sizeof(*chunk);
}

static struct lm_sorter_chunk *take_chunk(struct lm_sorter *sorter)
{
	struct lm_sorter_chunk *chunk = sorter->spares ?: malloc(sizeof(*chunk));

	if (!chunk)
		return NULL;
	if (chunk == sorter->spares)
		sorter->spares = chunk->next_spare;
	chunk->sequel.chunk = NULL;
	chunk->used = chunk->runs = 0;
	sorter->memory += sizeof(*chunk);
	return sorter->current = chunk;
}

/* Begins a run, or the sequel of the open one. Returns 0 or -ENOMEM. */
__attribute__((noinline)) static int make_room(struct lm_sorter *sorter, uint64_t time, size_t size)
{
	struct lm_sorter_chunk *last = sorter->current, *chunk = last;

	if (time < sorter->last_time)
		close_run(sorter);
	if (sorter->run_count == sorter->run_capacity && reseat(sorter))
		return -ENOMEM;
	if (!chunk || chunk->used + footprint(size) > CHUNK_SIZE)
		chunk = take_chunk(sorter);
	if (!chunk)
		return -ENOMEM;
	chunk->runs++;
	sorter->growing = last && sorter->growing ? &last->sequel : &sorter->open;
	*sorter->growing = (struct lm_sorter_run){ .chunk = chunk, .start = chunk->used };
	return 0;
}

struct lm_held_record *lm_sorter_place(struct lm_sorter *sorter, uint64_t time, size_t size)
{
	struct lm_sorter_chunk *chunk;
	struct lm_held_record *held;

	if ((!sorter->growing || time < sorter->last_time ||
	     sorter->current->used + footprint(size) > CHUNK_SIZE) &&
	    make_room(sorter, time, size))
		return NULL;
	chunk = sorter->current;
	held = held_at(chunk, chunk->used);
	__builtin_prefetch((char *)held + 8 * CACHE_LINE, 1);
	__builtin_prefetch((char *)held + 9 * CACHE_LINE, 1);
	held->time = time;
	held->size = size;
	sorter->growing->end = chunk->used += footprint(size);
	sorter->last_time = time;
	sorter->newest = MAX(sorter->newest, time);
	return held;
}

int lm_sorter_add(struct lm_sorter *sorter, const struct lm_held_record *held, const void *bytes,
		  struct lm_error *err)
{
	struct lm_held_record *copy = lm_sorter_place(sorter, held->time, held->size);

	if (!copy)
		return LM_FAIL_MEMORY(err);
	copy->event = held->event;
	copy->file_offset = held->file_offset;
	memcpy(copy->bytes, bytes, held->size);
	return 0;
}

/* The run keeps its lead, deserved or not, while its records are older than @until. */
static inline int release_next(struct lm_sorter *sorter, uint64_t until, struct lm_error *err)
{
	uint32_t index = sorter->winners[1];
	struct lm_sorter_run *run = &sorter->runs[index];
	const struct lm_held_record *held = held_at(run->chunk, run->start);

	/* Too many runs are read side by side for the processor to see that each is sequential. */
	__builtin_prefetch((const char *)held + 4 * CACHE_LINE);
	__builtin_prefetch((const char *)held + 5 * CACHE_LINE);
	run->start += footprint(held->size);
	/* A spare chunk keeps its bytes. */
	if (run->start == run->end)
		leave_chunk(sorter, run);
	if (time_of(run) >= until)
		replay(sorter, index);
	return sorter->release(sorter->user, held, err);
}

int lm_sorter_flush(struct lm_sorter *sorter, uint64_t time, struct lm_error *err)
{
	int ret = 0;

	close_run(sorter);
	if (lm_time_is_known(time))
		sorter->settled = time;
	while (!ret && sorter->memory && sorter->times[1] <= time)
		ret = release_next(sorter, sorter->any_order ? time : 0, err);
	return ret;
}

int lm_sorter_finish_round(struct lm_sorter *sorter, struct lm_error *err)
{
	uint64_t safe = sorter->newest_of_last_round;

	sorter->newest_of_last_round = sorter->newest;
	return lm_sorter_flush(sorter, safe, err);
}

int lm_sorter_shrink(struct lm_sorter *sorter, size_t memory, struct lm_error *err)
{
	int ret = 0;

	close_run(sorter);
	while (!ret && sorter->memory > memory)
		ret = release_next(sorter, 0, err);
	return ret;
}

void lm_sorter_clear(struct lm_sorter *sorter)
{
	close_run(sorter);
	for (size_t i = 0; i < sorter->run_count; i++) {
		while (sorter->runs[i].chunk)
			leave_chunk(sorter, &sorter->runs[i]);
	}
	while (sorter->spares) {
		struct lm_sorter_chunk *chunk = sorter->spares;

		sorter->spares = chunk->next_spare;
		free(chunk);
	}
	free(sorter->runs);
	*sorter = (struct lm_sorter){ .release = sorter->release, .user = sorter->user };
}
