/*
 * Memory that is handed out in pieces and freed all at once. A large arena asks for huge pages:
 * samples reach its pieces in no order, and in a guest a TLB miss costs more than a cache miss.
 */
#ifndef LM_BASE_ARENA_H
#define LM_BASE_ARENA_H

#include <stddef.h>

/* Starts cleared. */
struct lm_arena {
	struct lm_arena_block *newest;
	char *free_space;
	size_t free_size;
	size_t total_size;
};

void lm_arena_release(struct lm_arena *arena);

/* Cleared, and aligned for 64-bit numbers. NULL when out of memory. */
void *lm_arena_allocate(struct lm_arena *arena, size_t count, size_t size);

#endif
