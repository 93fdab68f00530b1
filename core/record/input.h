/*
 * A window that slides over a file or a pipe. Reading rather than mapping keeps memory flat, and a
 * file that shrinks meanwhile is cut short rather than a SIGBUS.
 */
#ifndef LM_RECORD_INPUT_H
#define LM_RECORD_INPUT_H

#include <linesman/record.h>

/* Two of the longest record, and well within a second-level cache. */
#define LM_WINDOW_SIZE (128 << 10)

struct lm_input {
	int fd; /* borrowed */
	bool seekable;
	bool keep; /* a pipe's bytes stay, so that lm_input_seek() can go back to them */
	uint64_t origin; /* where in a seekable @fd offset 0 is */
	uint64_t limit; /* nothing from this offset on is read */
	uint8_t *buffer;
	size_t capacity;
	size_t start, end; /* the bytes not yet consumed */
	uint64_t buffer_offset;
	struct lm_read_ahead *ahead; /* borrowed, or NULL */
};

void lm_input_release(struct lm_input *input);

static inline size_t lm_input_available(const struct lm_input *input)
{
	return input->end - input->start;
}

/* There is no buffer until the first fill, and C allows no sum with a null pointer. */
static inline const uint8_t *lm_input_bytes(const struct lm_input *input)
{
	return (const uint8_t *)((uintptr_t)input->buffer + input->start);
}

static inline uint64_t lm_input_offset(const struct lm_input *input)
{
	return input->buffer_offset + input->start;
}

/*
 * Reads until @size bytes are available or the input ends, which is no failure. The window grows
 * only as bytes arrive, whatever @size is. It may move.
 */
int lm_input_fill(struct lm_input *input, uint64_t size, struct lm_error *err);

/* Goes to @offset, and reads no further than @limit. In a pipe, the window must still hold it. */
void lm_input_seek(struct lm_input *input, uint64_t offset, uint64_t limit);

/* Copies a pipe, from its first byte, into an unnamed temporary file. Returns its descriptor. */
int lm_input_spool(struct lm_input *input, struct lm_error *err);

#endif
