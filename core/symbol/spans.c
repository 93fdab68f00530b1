#include "symbol/spans.h"

#include "base/array.h"
#include "language.h"

void lm_spans_release(struct lm_spans *spans)
{
	free(spans->elements);
	*spans = (struct lm_spans){ .element_size = spans->element_size };
}

void *lm_spans_add(struct lm_spans *spans, uint64_t start, uint64_t end)
{
	struct lm_span *span = lm_array_append(&spans->elements, &spans->count, &spans->capacity,
					       spans->element_size);

	if (span)
		*span = (struct lm_span){ start, end };
	return span;
}

static int compare_spans(const void *left, const void *right)
{
	const struct lm_span *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(b->end, a->end);
}

void lm_spans_sort(struct lm_spans *spans)
{
	sort_array(spans->elements, spans->count, spans->element_size, compare_spans);
}

size_t lm_spans_count_up_to(const struct lm_spans *spans, uint64_t address)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct lm_span *span = lm_spans_at(spans, middle);

		if (span->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void *lm_spans_find(const struct lm_spans *spans, uint64_t address)
{
	size_t low = lm_spans_count_up_to(spans, address);

	for (size_t back = 1; back <= MIN(low, LM_SPANS_NESTING_LIMIT); back++) {
		struct lm_span *span = lm_spans_at(spans, low - back);

		if (address < span->end)
			return span;
	}
	return NULL;
}
