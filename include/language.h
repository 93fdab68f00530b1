/* What C lacks: scope-bound cleanup, and a few expressions. */
#ifndef LINESMAN_LANGUAGE_H
#define LINESMAN_LANGUAGE_H

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h> /* MIN, MAX, roundup */
#include <unistd.h>

/* For prefetching and for alignment, where a wrong guess costs only time. */
#define CACHE_LINE 64

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* -1, 0 or 1, for qsort() and bsearch(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* qsort(), but an empty array may be NULL. */
static inline void sort_array(void *elements, size_t count, size_t size,
			      int (*compare)(const void *, const void *))
{
	if (count)
		qsort(elements, count, size, compare);
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Moves a pointer out of a variable that has a cleanup attribute. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

/*
 * DEFINE_AUTO(lm_cpu_map) lets a file write `AUTO(lm_cpu_map) *cpus = NULL;`, which calls
 * lm_cpu_map_free() when the variable goes out of scope.
 */
#define DEFINE_AUTO(type)                                                               \
	__attribute__((unused)) static inline void type##_cleanup(struct type **object) \
	{                                                                               \
		type##_free(*object);                                                   \
	}                                                                               \
	struct type
#define AUTO(type) __attribute__((cleanup(type##_cleanup))) struct type

static inline void free_cleanup(void *pointer)
{
	free(*(void **)pointer);
}
#define AUTOFREE __attribute__((cleanup(free_cleanup)))

static inline void close_cleanup(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
#define AUTOCLOSE __attribute__((cleanup(close_cleanup)))

#endif
