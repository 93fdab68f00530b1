#include "base/memory.h"

#include "base/diagnostics.h"

#include <string.h>

static void *or_exit(void *allocated)
{
	if (!allocated) {
		fputs("linesman: out of memory\n", stderr);
		exit(EXIT_NOT_MEASURED);
	}
	return allocated;
}

void *xmalloc(size_t size)
{
	return or_exit(malloc(size ?: 1));
}

void *xcalloc(size_t count, size_t size)
{
	return or_exit(calloc(count ?: 1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return or_exit(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return or_exit(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return or_exit(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

FILE *xmemstream(char **text, size_t *length)
{
	return or_exit(open_memstream(text, length));
}

/* The capacity is the count rounded up to a power of two, so nobody has to store it. */
void *array_append(void *array, size_t *count, size_t size)
{
	char *elements;

	memcpy(&elements, array, sizeof(elements));
	if ((*count & (*count - 1)) == 0) {
		elements = or_exit(reallocarray(elements, *count ? *count * 2 : 1, size));
		memcpy(array, &elements, sizeof(elements));
	}
	return memset(elements + (*count)++ * size, 0, size);
}
