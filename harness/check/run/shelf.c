#include "check/run/shelf.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <string.h>
#include <sys/mman.h>

#define LEAST_CAPACITY (1 << 20)

static void grow(struct shelf *shelf, size_t needed)
{
	size_t capacity = MAX(2 * needed, LEAST_CAPACITY);
	char *text =
		mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (text == MAP_FAILED)
		exit(FAIL(EXIT_NOT_MEASURED, "out of memory"));
	madvise(text, capacity, MADV_DONTFORK);
	if (shelf->text) {
		memcpy(text, shelf->text, shelf->length);
		munmap(shelf->text, shelf->capacity);
	}
	shelf->text = text;
	shelf->capacity = capacity;
}

void shelf_put(struct shelf *shelf, const json_t *entry)
{
	AUTOFREE char *text = json_dumps(entry, JSON_COMPACT);
	size_t size = strlen(text) + 1;

	if (shelf->length + size > shelf->capacity)
		grow(shelf, shelf->length + size);
	memcpy(shelf->text + shelf->length, text, size);
	shelf->length += size;
}

void shelf_empty(struct shelf *shelf, json_t *entries)
{
	for (size_t at = 0; at < shelf->length; at += strlen(shelf->text + at) + 1)
		json_array_append_new(entries, json_loads(shelf->text + at, JSON_ALLOW_NUL, NULL));
	if (shelf->text)
		munmap(shelf->text, shelf->capacity);
	*shelf = (struct shelf){ 0 };
}
