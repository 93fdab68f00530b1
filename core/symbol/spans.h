/* Arrays of things that take up addresses, which are sorted once and then searched. */
#ifndef LM_SYMBOL_SPANS_H
#define LM_SYMBOL_SPANS_H

#include <stddef.h>
#include <stdint.h>

/* Spans seldom nest, so a search looks past only this many that end too early. */
#define LM_SPANS_NESTING_LIMIT 16

/* The first member of each element. */
struct lm_span {
	uint64_t start;
	uint64_t end; /* exclusive */
};

struct lm_spans {
	char *elements;
	size_t element_size;
	size_t count;
	size_t capacity;
};

#define LM_SPANS(element_type) ((struct lm_spans){ .element_size = sizeof(element_type) })

void lm_spans_release(struct lm_spans *spans);

/* Adds an element that is otherwise cleared. NULL when out of memory. */
void *lm_spans_add(struct lm_spans *spans, uint64_t start, uint64_t end);

/* By start, and the longer first. */
void lm_spans_sort(struct lm_spans *spans);

/* How many start at or before @address. */
size_t lm_spans_count_up_to(const struct lm_spans *spans, uint64_t address);

/* The element around @address that starts last, or NULL. */
void *lm_spans_find(const struct lm_spans *spans, uint64_t address);

static inline void *lm_spans_at(const struct lm_spans *spans, size_t index)
{
	return spans->elements + index * spans->element_size;
}

#endif
