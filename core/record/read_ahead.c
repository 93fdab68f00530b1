#include "record/read_ahead.h"

#include "helper_thread.h"
#include "language.h"

#include <string.h>

/* Before a block's bytes, for the start of a record that ends in it. */
#define HEAD_ROOM 4096
#define BLOCK_SIZE (LM_WINDOW_SIZE - HEAD_ROOM)
#define SLOTS 10
/* A wake-up is dear, so the thread sleeps until so many are free. */
#define FREE_FOR_WAKING 4
/* A smaller file is read before the thread has earned its start. */
#define LEAST_BLOCKS 64

struct slot {
	uint8_t *buffer;
	uint64_t block; /* that it holds whole; 0, which the caller always reads, for none */
};

struct lm_read_ahead {
	int fd;
	uint64_t start; /* of block 0, as the input counts */
	uint64_t origin;
	uint64_t block_count;
	pthread_t thread;

	pthread_mutex_t lock;
	pthread_cond_t moved;
	uint64_t current; /* the caller's block */
	uint64_t next; /* the thread's */
	struct slot slots[SLOTS]; /* block i has slot i % SLOTS */
};

static void *read_blocks(void *argument)
{
	struct lm_read_ahead *ahead = argument;

	pthread_mutex_lock(&ahead->lock);
	/* The block after the caller's would not be ready in time. So the two share the work. */
	while ((ahead->next = MAX(ahead->next, ahead->current + 2)) < ahead->block_count) {
		const uint64_t block = ahead->next;
		struct slot *slot = &ahead->slots[block % SLOTS];
		ssize_t length;

		if (block > ahead->current + SLOTS) {
			pthread_cond_wait(&ahead->moved, &ahead->lock);
			continue;
		}
		slot->block = 0;
		pthread_mutex_unlock(&ahead->lock);
		length = pread(ahead->fd, slot->buffer + HEAD_ROOM, BLOCK_SIZE,
			       (off_t)(ahead->origin + ahead->start + block * BLOCK_SIZE));
		pthread_mutex_lock(&ahead->lock);
		/* The caller meets a failure or an early end for itself. */
		slot->block = length == BLOCK_SIZE ? block : 0;
		ahead->next++;
	}
	pthread_mutex_unlock(&ahead->lock);
	return NULL;
}

static void release(struct lm_read_ahead *ahead)
{
	for (size_t i = 0; i < SLOTS; i++)
		free(ahead->slots[i].buffer);
	free(ahead);
}

struct lm_read_ahead *lm_read_ahead_new(const struct lm_input *input)
{
	const uint64_t start = lm_input_offset(input);
	const uint64_t blocks = (input->limit - MIN(start, input->limit)) / BLOCK_SIZE;
	bool pays = input->seekable && input->limit != UINT64_MAX && blocks >= LEAST_BLOCKS;
	struct lm_read_ahead *ahead = pays ? malloc(sizeof(*ahead)) : NULL;

	if (!ahead)
		return NULL;
	*ahead = (struct lm_read_ahead){ .fd = input->fd,
					 .start = start,
					 .origin = input->origin,
					 .block_count = blocks,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .moved = PTHREAD_COND_INITIALIZER };
	for (size_t i = 0; pays && i < SLOTS; i++)
		pays = (ahead->slots[i].buffer = malloc(LM_WINDOW_SIZE));
	if (pays && start_helper_thread(&ahead->thread, read_blocks, ahead))
		return ahead;
	release(ahead);
	return NULL;
}

void lm_read_ahead_free(struct lm_read_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->current = ahead->block_count;
	pthread_mutex_unlock(&ahead->lock);
	pthread_cond_signal(&ahead->moved);
	pthread_join(ahead->thread, NULL);
	release(ahead);
}

/* The input has read block 0 itself, so its buffer is at least a window. */
static void swap_buffers(struct slot *slot, struct lm_input *input)
{
	const size_t left = lm_input_available(input);
	uint8_t *spent = input->buffer;

	memcpy(slot->buffer + HEAD_ROOM - left, lm_input_bytes(input), left);
	input->buffer_offset += input->end - HEAD_ROOM;
	input->buffer = slot->buffer;
	input->start = HEAD_ROOM - left;
	input->capacity = input->end = LM_WINDOW_SIZE;
	*slot = (struct slot){ .buffer = spent };
}

size_t lm_read_ahead_take(struct lm_read_ahead *ahead, struct lm_input *input)
{
	const uint64_t passed = input->buffer_offset + input->end - ahead->start;
	const uint64_t block = passed / BLOCK_SIZE;
	struct slot *slot = &ahead->slots[block % SLOTS];
	bool takes, wakes;

	if (passed % BLOCK_SIZE)
		return BLOCK_SIZE - passed % BLOCK_SIZE;
	takes = block && lm_input_available(input) <= HEAD_ROOM;
	pthread_mutex_lock(&ahead->lock);
	takes &= slot->block == block;
	if (takes)
		swap_buffers(slot, input);
	ahead->current = block;
	wakes = ahead->next <= block + SLOTS - FREE_FOR_WAKING;
	pthread_mutex_unlock(&ahead->lock);
	if (wakes)
		pthread_cond_signal(&ahead->moved);
	return takes ? 0 : BLOCK_SIZE;
}
