#include "base/memory.h"

#include "base/diagnostics.h"

#include <limits.h>
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define HUGE_PAGE (2 << 20)
/* Only address space. Where pages are 64 KiB, a huge one is 512 MiB, and none must fit. */
#define HUGE_HEAP (256 << 20)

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

/* glibc has a switch for this, but reads it only from the environment. */
void use_huge_pages(void)
{
	static void *volatile up_to_huge_page;
	struct rlimit space;
	size_t gap;
	char *heap;

	/* Under `ulimit -v`, the space may be needed for mapping files. */
	if (getrlimit(RLIMIT_AS, &space) || space.rlim_cur != RLIM_INFINITY)
		return;
	/* One heap for all threads, which grows now and stays so. Another allocator refuses. */
	if (mallopt(M_ARENA_MAX, 1) != 1)
		return;
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP);
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE);
	mallopt(M_MMAP_MAX, 0);
	heap = malloc(HUGE_HEAP);
	mallopt(M_MMAP_MAX, INT_MAX);
	if (!heap)
		return;
	gap = -(uintptr_t)heap % HUGE_PAGE;
	madvise(heap + gap, HUGE_HEAP - HUGE_PAGE, MADV_HUGEPAGE);
	up_to_huge_page = realloc(heap, gap + 1);
	(void)up_to_huge_page;
}
