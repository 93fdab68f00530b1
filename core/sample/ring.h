/* The reading side of one event's ring buffer, and of its AUX area. */
#ifndef LM_SAMPLE_RING_H
#define LM_SAMPLE_RING_H

#include <linesman/record.h>

/* All zero is a ring that is not mapped. */
struct lm_ring {
	struct perf_event_mmap_page *control;
	uint8_t *data;
	size_t size; /* of @data; a power of two */
	uint8_t *aux;
	size_t aux_size;
	void *joined; /* room for a record that wraps around the end */
	bool filled; /* when it last held records, there was no room for another */
};

/* The smallest size that the kernel accepts for @wanted bytes: a power of two of pages. */
size_t lm_ring_round_size(size_t wanted);

/*
 * Maps @size bytes of ring and @aux_size of AUX area, which may be 0, for event @fd. Both are
 * rounded sizes. Returns 0 or a negative errno: -EPERM is the locked-memory limit.
 */
int lm_ring_map(struct lm_ring *ring, int fd, size_t size, size_t aux_size);
void lm_ring_unmap(struct lm_ring *ring);

/* Takes one record: 8-byte aligned and in one piece. */
typedef int lm_ring_visitor(void *user, const struct perf_event_header *record,
			    struct lm_error *err);

/* Visits the records that are there now, and gives their room back. Stops at a failure. */
int lm_ring_read(struct lm_ring *ring, lm_ring_visitor *visit, void *user, struct lm_error *err);

/* Visits the unread part of the AUX area, in one piece, unless there is none. */
typedef int lm_aux_visitor(void *user, struct lm_bytes bytes, uint64_t offset,
			   struct lm_error *err);
int lm_ring_read_aux(struct lm_ring *ring, lm_aux_visitor *visit, void *user, struct lm_error *err);

#endif
