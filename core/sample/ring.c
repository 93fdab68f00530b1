#include "sample/ring.h"

#include "base/error.h"
#include "language.h"

#include <string.h>
#include <sys/mman.h>

#define RING_SIZE_LIMIT ((size_t)1 << 30)

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

size_t lm_ring_round_size(size_t wanted)
{
	size_t size = page_size();

	while (size < MIN(wanted, RING_SIZE_LIMIT))
		size *= 2;
	return size;
}

/* A writable mapping tells the kernel not to overwrite what has not been read. */
static void *map_writable(int fd, size_t size, size_t offset)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

	return start == MAP_FAILED ? NULL : start;
}

int lm_ring_map(struct lm_ring *ring, int fd, size_t size, size_t aux_size)
{
	size_t length = page_size() + size;
	uint8_t *start = map_writable(fd, length, 0);
	int code;

	if (!start)
		return -errno;
	*ring = (struct lm_ring){ .control = (void *)start,
				  .data = start + page_size(),
				  .size = size,
				  .aux_size = aux_size };
	if (!aux_size)
		return 0;
	ring->control->aux_offset = length;
	ring->control->aux_size = aux_size;
	ring->aux = map_writable(fd, aux_size, length);
	if (ring->aux)
		return 0;
	code = -errno;
	lm_ring_unmap(ring);
	return code;
}

void lm_ring_unmap(struct lm_ring *ring)
{
	if (ring->aux)
		munmap(ring->aux, ring->aux_size);
	if (ring->control)
		munmap(ring->control, page_size() + ring->size);
	free(ring->joined);
	*ring = (struct lm_ring){ 0 };
}

static void copy_wrapped(void *to, const uint8_t *area, size_t area_size, size_t start,
			 size_t length)
{
	size_t first = area_size - start;

	memcpy(to, area + start, first);
	memcpy((uint8_t *)to + first, area, length - first);
}

static int visit_record(struct lm_ring *ring, size_t start, lm_ring_visitor *visit, void *user,
			struct lm_error *err)
{
	const struct perf_event_header *header = (const void *)(ring->data + start);

	if (start + header->size <= ring->size)
		return visit(user, header, err);
	if (!ring->joined)
		ring->joined = malloc(MIN(ring->size, LM_RECORD_SIZE_LIMIT));
	if (!ring->joined)
		return LM_FAIL_MEMORY(err);
	copy_wrapped(ring->joined, ring->data, ring->size, start, header->size);
	return visit(user, ring->joined, err);
}

int lm_ring_read(struct lm_ring *ring, lm_ring_visitor *visit, void *user, struct lm_error *err)
{
	/* Acquire: the kernel wrote the records before it moved the head. */
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail;
	size_t room = ring->size - MIN(head - tail, ring->size);
	int result = 0;

	ring->filled &= tail == head;
	while (!result && tail != head) {
		size_t start = tail & (ring->size - 1);
		size_t size = ((const struct perf_event_header *)(ring->data + start))->size;

		if (!size || size % sizeof(uint64_t) || size > MIN(head - tail, ring->size))
			return LM_FAIL(err, -EPROTO,
				       "the kernel's ring buffer holds a record of %zu bytes",
				       size);
		ring->filled |= room <= size;
		result = visit_record(ring, start, visit, user, err);
		tail += size;
		/* Release: our reads of the record come before the kernel reuses its room. */
		__atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
	}
	return result;
}

int lm_ring_read_aux(struct lm_ring *ring, lm_aux_visitor *visit, void *user, struct lm_error *err)
{
	/* The same two orderings as for records. */
	uint64_t head = __atomic_load_n(&ring->control->aux_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->aux_tail;
	size_t start = tail & (ring->aux_size - 1);
	size_t length = MIN(head - tail, ring->aux_size);
	struct lm_bytes bytes = { .data = ring->aux + start, .size = length };
	AUTOFREE void *joined = NULL;
	int result;

	if (!length)
		return 0;
	if (start + length > ring->aux_size) {
		joined = malloc(length);
		if (!joined)
			return LM_FAIL_MEMORY(err);
		copy_wrapped(joined, ring->aux, ring->aux_size, start, length);
		bytes.data = joined;
	}
	result = visit(user, bytes, tail, err);
	__atomic_store_n(&ring->control->aux_tail, head, __ATOMIC_RELEASE);
	return result;
}
