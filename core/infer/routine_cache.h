/* Decoded functions, kept for every process that maps their file. */
#ifndef LM_INFER_ROUTINE_CACHE_H
#define LM_INFER_ROUTINE_CACHE_H

#include "infer/code_source.h"

struct lm_routine_cache {
	struct lm_code_sources sources;
	struct lm_table routines;
	size_t code_size; /* bytes of machine code that they stand for */
};

struct lm_located_routine {
	const struct lm_routine *routine; /* valid until the next search; NULL when there is none */
	uint64_t start;
	enum lm_tick_outcome absence; /* why there is none */
};

void lm_routine_cache_init(struct lm_routine_cache *cache);
void lm_routine_cache_release(struct lm_routine_cache *cache);

/* The function around @ip in process @pid. Fails only for want of memory. */
int lm_routine_cache_find(struct lm_routine_cache *cache, struct lm_resolver *resolver, pid_t pid,
			  uint64_t ip, struct lm_located_routine *located, struct lm_error *err);

#define LM_CALLER_LIMIT 126

/*
 * Finds up to @limit return addresses, the nearest first, and returns how many. It goes by the
 * unwinding tables or, in code that has none, by what the instructions do to the stack.
 */
size_t lm_find_callers(struct lm_routine_cache *cache, struct lm_resolver *resolver,
		       const struct lm_sample *tick, uint64_t *callers, size_t limit);

#endif
