/* Memory in the program: running out ends it. */
#ifndef LINESMAN_BASE_MEMORY_H
#define LINESMAN_BASE_MEMORY_H

#include "language.h"

#include <linesman/base.h>

#include <jansson.h>
#include <stdarg.h>

/* These never return NULL. jansson allocates through them too. */
__attribute__((returns_nonnull)) void *xmalloc(size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull)) char *xasprintf(const char *format, ...) LM_PRINTF(1, 2);
__attribute__((returns_nonnull)) char *xvasprintf(const char *format, va_list arguments)
	LM_PRINTF(1, 0);

/* A stream into a string, which is complete once the stream is closed. */
__attribute__((returns_nonnull)) FILE *xmemstream(char **text, size_t *length);

/* Adds a cleared element to an array that starts as NULL and only grows through here. */
__attribute__((returns_nonnull)) void *array_append(void *array, size_t *count, size_t size);
#define APPEND(array, count) ((__typeof__(array))array_append(&(array), &(count), sizeof(*(array))))

/*
 * Has what is allocated next come in huge pages, where the kernel gives them on request. Call
 * it once. In a guest, the faults of small pages take a tenth of a large report's time.
 */
void use_huge_pages(void);

#endif
