#include "base/pool.h"

#include "language.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct interned {
	const struct interned *next; /* with the same hash */
	size_t size;
	uint64_t bytes[];
};

struct bucket {
	uint64_t hash;
	const struct interned *first;
};

void lm_pool_init(struct lm_pool *pool)
{
	*pool = (struct lm_pool){ .interned = LM_TABLE(uint64_t, struct bucket) };
}

void lm_pool_release(struct lm_pool *pool)
{
	lm_arena_release(&pool->arena);
	lm_table_release(&pool->interned);
}

const void *lm_pool_intern(struct lm_pool *pool, const void *bytes, size_t size)
{
	uint64_t hash = lm_hash_bytes(bytes, size);
	struct bucket *bucket = lm_table_add(&pool->interned, &hash);
	struct interned *copy;

	if (!bucket)
		return NULL;
	for (const struct interned *known = bucket->first; known; known = known->next) {
		if (known->size == size && memcmp(known->bytes, bytes, size) == 0)
			return known->bytes;
	}
	copy = lm_pool_allocate(pool, sizeof(*copy) + size + 1);
	if (!copy)
		return NULL;
	copy->next = bucket->first;
	copy->size = size;
	bucket->first = copy;
	return memcpy(copy->bytes, bytes, size);
}

const char *lm_pool_string(struct lm_pool *pool, const char *text)
{
	return text ? lm_pool_intern(pool, text, strlen(text)) : NULL;
}

const char *lm_pool_format(struct lm_pool *pool, const char *format, ...)
{
	const char *interned;
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return NULL;
	interned = lm_pool_intern(pool, text, length);
	free(text);
	return interned;
}
