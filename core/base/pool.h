/* An arena that also keeps one copy of equal things. Each function returns NULL when out of memory.
 */
#ifndef LM_BASE_POOL_H
#define LM_BASE_POOL_H

#include "base/arena.h"
#include "base/table.h"

#include <linesman/base.h>

struct lm_pool {
	struct lm_arena arena;
	struct lm_table interned;
};

void lm_pool_init(struct lm_pool *pool);
void lm_pool_release(struct lm_pool *pool);

/* Cleared, and aligned to 8 bytes. */
static inline void *lm_pool_allocate(struct lm_pool *pool, size_t size)
{
	return lm_arena_allocate(&pool->arena, 1, size);
}

/* The pool's one copy of these bytes, followed by a zero. Clear a struct's padding first. */
const void *lm_pool_intern(struct lm_pool *pool, const void *bytes, size_t size);

/* The same for a string. NULL stays NULL. */
const char *lm_pool_string(struct lm_pool *pool, const char *text);
const char *lm_pool_format(struct lm_pool *pool, const char *format, ...) LM_PRINTF(2, 3);

#endif
