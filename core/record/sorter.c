#include "record/sorter.h"

#include "base/array.h"
#include "base/error.h"
#include "language.h"

#include <string.h>

#define CACHE_LINE 64
#define CHUNK_SIZE (120 << 10) /* above the longest record, below malloc's use of mmap() */

struct lm_sorter_chunk {
	struct lm_sorter_chunk *next_spare;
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

/* Without branches: which of two runs is older cannot be predicted. */
static bool precedes(const struct lm_sorter_run *a, const struct lm_sorter_run *b)
{
	/* No held record has the time UINT64_MAX, so the sum cannot wrap. */
	return a->time < b->time + (a->sequence < b->sequence);
}

/* Moves the open run into the heap, where there is always room for it. */
static void close_run(struct lm_sorter *sorter)
{
	size_t place = sorter->run_count;

	if (!sorter->open.chunk)
		return;
	for (; place && precedes(&sorter->open, &sorter->heap[(place - 1) / 2]);
	     place = (place - 1) / 2)
		sorter->heap[place] = sorter->heap[(place - 1) / 2];
	sorter->heap[place] = sorter->open;
	sorter->run_count++;
	sorter->open.chunk = NULL;
}

/* Puts @run in the place of the top of the heap. */
static inline void sift_down(struct lm_sorter *sorter, struct lm_sorter_run run)
{
	struct lm_sorter_run *heap = sorter->heap;
	size_t place = 0;

	for (size_t child = 1; child < sorter->run_count; child = 2 * place + 1) {
		if (child + 1 < sorter->run_count)
			child += precedes(&heap[child + 1], &heap[child]);
		if (!precedes(&heap[child], &run))
			break;
		heap[place] = heap[child];
		place = child;
	}
	heap[place] = run;
}

static void drop_run(struct lm_sorter *sorter, struct lm_sorter_run *run)
{
	struct lm_sorter_chunk *chunk = run->chunk;

	*run = sorter->heap[--sorter->run_count];
	if (--chunk->runs)
		return;
	if (chunk == sorter->current)
		sorter->current = NULL;
	chunk->next_spare = sorter->spares;
	sorter->spares = chunk;
	sorter->memory -= sizeof(*chunk);
}

static int start_run(struct lm_sorter *sorter, uint64_t time, size_t size)
{
	struct lm_sorter_chunk *chunk = sorter->current;

	close_run(sorter);
	if (lm_array_reserve(&sorter->heap, &sorter->run_capacity, sorter->run_count + 1,
			     sizeof(*sorter->heap)))
		return -ENOMEM;
	if (!chunk || chunk->used + footprint(size) > CHUNK_SIZE) {
		chunk = sorter->spares ?: malloc(sizeof(*chunk));
		if (!chunk)
			return -ENOMEM;
		if (chunk == sorter->spares)
			sorter->spares = chunk->next_spare;
		chunk->used = chunk->runs = 0;
		sorter->current = chunk;
		sorter->memory += sizeof(*chunk);
	}
	chunk->runs++;
	sorter->open = (struct lm_sorter_run){ .time = time,
					       .sequence = sorter->open.sequence + 1,
					       .chunk = chunk,
					       .start = chunk->used };
	return 0;
}

struct lm_held_record *lm_sorter_place(struct lm_sorter *sorter, uint64_t time, size_t size)
{
	struct lm_sorter_chunk *chunk = sorter->open.chunk;
	struct lm_held_record *held;

	if (!chunk || time < sorter->last_time || chunk->used + footprint(size) > CHUNK_SIZE) {
		if (start_run(sorter, time, size))
			return NULL;
		chunk = sorter->current;
	}
	held = held_at(chunk, chunk->used);
	__builtin_prefetch((char *)held + 8 * CACHE_LINE, 1);
	__builtin_prefetch((char *)held + 9 * CACHE_LINE, 1);
	held->time = time;
	held->size = size;
	sorter->open.end = chunk->used += footprint(size);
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

static int release_oldest(struct lm_sorter *sorter, struct lm_error *err)
{
	struct lm_sorter_run run = sorter->heap[0];
	const struct lm_held_record *held = held_at(run.chunk, run.start);
	int ret = sorter->release(sorter->user, held, err);

	/* Too many runs are read side by side for the processor to see that each is sequential. */
	__builtin_prefetch((const char *)held + 4 * CACHE_LINE);
	__builtin_prefetch((const char *)held + 5 * CACHE_LINE);
	run.start += footprint(held->size);
	if (run.start == run.end) {
		drop_run(sorter, &sorter->heap[0]);
		run = sorter->heap[0];
	} else {
		run.time = held_at(run.chunk, run.start)->time;
	}
	sift_down(sorter, run);
	return ret;
}

int lm_sorter_flush(struct lm_sorter *sorter, uint64_t time, struct lm_error *err)
{
	int ret = 0;

	close_run(sorter);
	while (!ret && sorter->run_count && sorter->heap[0].time <= time)
		ret = release_oldest(sorter, err);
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
	while (!ret && sorter->run_count && sorter->memory > memory)
		ret = release_oldest(sorter, err);
	return ret;
}

void lm_sorter_clear(struct lm_sorter *sorter)
{
	close_run(sorter);
	while (sorter->run_count)
		drop_run(sorter, &sorter->heap[sorter->run_count - 1]);
	while (sorter->spares) {
		struct lm_sorter_chunk *chunk = sorter->spares;

		sorter->spares = chunk->next_spare;
		free(chunk);
	}
	free(sorter->heap);
	*sorter = (struct lm_sorter){ .release = sorter->release, .user = sorter->user };
}
