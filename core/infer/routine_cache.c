#include "infer/routine_cache.h"

#include "base/error.h"
#include "infer/registers.h"
#include "language.h"

#include <elf.h>

/* A decoded function takes about 30 times the room of its code. */
#define CODE_SIZE_LIMIT (2 << 20)

struct entry {
	const uint8_t *bytes;
	struct lm_routine *routine;
};

void lm_routine_cache_init(struct lm_routine_cache *cache)
{
	*cache = (struct lm_routine_cache){ .routines = LM_TABLE(const uint8_t *, struct entry) };
	lm_code_sources_init(&cache->sources);
}

void lm_routine_cache_release(struct lm_routine_cache *cache)
{
	for (size_t i = 0; i < cache->routines.count; i++)
		lm_routine_free(((struct entry *)lm_table_at(&cache->routines, i))->routine);
	lm_table_release(&cache->routines);
	lm_code_sources_release(&cache->sources);
}

static int decode(struct lm_routine_cache *cache, const struct lm_code *code, struct entry **entry,
		  struct lm_error *err)
{
	const struct lm_machine_code machine_code = {
		.instruction_set =
			code->machine == EM_X86_64 ? LM_INSTRUCTIONS_X86_64 : LM_INSTRUCTIONS_ARM64,
		.bytes = code->bytes,
		.size = code->size,
	};

	*entry = lm_table_add(&cache->routines, &code->bytes);
	if (!*entry)
		return LM_FAIL_MEMORY(err);
	cache->code_size += code->size;
	return lm_routine_new(&machine_code, &(*entry)->routine, err);
}

int lm_routine_cache_find(struct lm_routine_cache *cache, struct lm_resolver *resolver, pid_t pid,
			  uint64_t ip, struct lm_located_routine *located, struct lm_error *err)
{
	struct lm_code code;
	struct entry *entry;

	if (cache->code_size + cache->sources.copied_size > CODE_SIZE_LIMIT) {
		lm_routine_cache_release(cache);
		lm_routine_cache_init(cache);
	}
	*located = (struct lm_located_routine){
		.absence = lm_code_sources_find(&cache->sources, resolver, pid, ip, &code),
	};
	if (located->absence)
		return 0;
	located->absence = LM_TICK_NO_CODE;
	entry = lm_table_find(&cache->routines, &code.bytes);
	if (!entry) {
		int result = decode(cache, &code, &entry, err);

		if (result)
			return result;
	}
	located->routine = entry->routine;
	located->start = code.start;
	return 0;
}

static size_t unwind_by_instructions(struct lm_routine_cache *cache, struct lm_resolver *resolver,
				     pid_t pid, struct lm_thread_state *state, uint64_t *callers,
				     size_t limit)
{
	struct lm_located_routine located;
	size_t count = 0;

	for (bool first = true; count < limit; first = false) {
		if (lm_routine_cache_find(cache, resolver, pid, state->ip, &located, NULL) ||
		    !located.routine)
			break;
		if (!first) {
			if (!lm_routine_follows_call(located.routine, located.start, state->ip))
				break;
			callers[count++] = state->ip;
		}
		if (!lm_routine_unwind(located.routine, located.start, state))
			break;
	}
	return count;
}

size_t lm_find_callers(struct lm_routine_cache *cache, struct lm_resolver *resolver,
		       const struct lm_sample *tick, uint64_t *callers, size_t limit)
{
	uint64_t chain[1 + LM_CALLER_LIMIT];
	size_t depth = lm_resolver_unwind(resolver, tick, chain, 1 + MIN(limit, LM_CALLER_LIMIT));
	struct lm_thread_state state;

	if (depth > 1) {
		memcpy(callers, chain + 1, (depth - 1) * sizeof(*chain));
		return depth - 1;
	}
	return lm_state_from_tick(tick, &state)
		       ? unwind_by_instructions(cache, resolver, tick->pid, &state, callers, limit)
		       : 0;
}
