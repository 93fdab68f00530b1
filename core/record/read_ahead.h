/*
 * A thread that reads the coming blocks of a large file, since copying them from the page cache is
 * half the work of a quick pass. Nobody waits for it: a block that is not ready is read as usual.
 */
#ifndef LM_RECORD_READ_AHEAD_H
#define LM_RECORD_READ_AHEAD_H

#include "record/input.h"

/* For @input from the seek just made to its limit, with no other. NULL where it would not pay. */
struct lm_read_ahead *lm_read_ahead_new(const struct lm_input *input);
void lm_read_ahead_free(struct lm_read_ahead *ahead);

/*
 * If the bytes after @input's are ready, makes their block its buffer, and returns 0. Else returns
 * how many the caller is to read itself, at most.
 */
size_t lm_read_ahead_take(struct lm_read_ahead *ahead, struct lm_input *input);

#endif
