#include "base/array.h"

#include "language.h"

#include <string.h>

int lm_array_reserve(void *array, size_t *capacity, size_t needed, size_t element_size)
{
	size_t grown = MAX(needed, MAX(*capacity * 2, 4));
	void *elements;

	if (needed <= *capacity)
		return 0;
	memcpy(&elements, array, sizeof(elements));
	elements = reallocarray(elements, grown, element_size);
	if (!elements)
		return -ENOMEM;
	memcpy(array, &elements, sizeof(elements));
	*capacity = grown;
	return 0;
}

void *lm_array_append(void *array, size_t *count, size_t *capacity, size_t element_size)
{
	char *elements;

	if (lm_array_reserve(array, capacity, *count + 1, element_size))
		return NULL;
	memcpy(&elements, array, sizeof(elements));
	return memset(elements + (*count)++ * element_size, 0, element_size);
}
