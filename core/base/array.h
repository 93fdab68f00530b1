/* Arrays that grow. The owner keeps the pointer, the count and the capacity. */
#ifndef LM_BASE_ARRAY_H
#define LM_BASE_ARRAY_H

#include <stddef.h>

/*
 * Makes room for @needed elements in the array that @array points at:
 * `lm_array_reserve(&maps, &capacity, count + 1, sizeof(*maps))`. New room is not cleared.
 * Returns 0, or -ENOMEM with the array as it was.
 */
int lm_array_reserve(void *array, size_t *capacity, size_t needed, size_t element_size);

/* Adds one cleared element and returns it, or NULL when out of memory. */
void *lm_array_append(void *array, size_t *count, size_t *capacity, size_t element_size);

#endif
