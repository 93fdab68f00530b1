/* A memory file stands in for the event, so that the test decides where the ring wraps. */
#include "sample/ring.h"

#include "support/scratch.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

static struct lm_error err;
static char seen[64];
static uint64_t seen_offset;

static struct lm_ring fake_ring(void)
{
	size_t page = lm_ring_round_size(1);
	int fd = memfd_create("ring", MFD_CLOEXEC);
	struct lm_ring ring;

	cr_assert(ftruncate(fd, (off_t)(3 * page)) == 0 && lm_ring_map(&ring, fd, page, page) == 0);
	return ring;
}

static int see_record(void *user, const struct perf_event_header *record, struct lm_error *error)
{
	(void)user, (void)error;
	memcpy(seen, record + 1, record->size - sizeof(*record));
	return 0;
}

static int see_aux(void *user, struct lm_bytes bytes, uint64_t offset, struct lm_error *error)
{
	(void)user, (void)error;
	memcpy(seen, bytes.data, bytes.size);
	seen_offset = offset;
	return 0;
}

Test(ring, a_record_that_wraps_comes_in_one_piece)
{
	struct lm_ring ring = fake_ring();
	struct perf_event_header header = { .size = 24 };

	memcpy(mempcpy(ring.data + ring.size - 16, &header, 8), "the end,", 8);
	memcpy(ring.data, " start.", 8);
	ring.control->data_tail = 3 * ring.size - 16;
	ring.control->data_head = 3 * ring.size + 8;
	assert_ok(lm_ring_read(&ring, see_record, NULL, &err));
	cr_assert_str_eq(seen, "the end, start.");
	cr_assert(ring.control->data_tail == ring.control->data_head);

	ring.control->data_head += 8; /* a header of zeros, which would never advance */
	cr_assert(lm_ring_read(&ring, see_record, NULL, &err) == -EPROTO);
	lm_ring_unmap(&ring);
}

Test(ring, aux_data_that_wraps_comes_in_one_piece)
{
	struct lm_ring ring = fake_ring();

	memset(ring.aux + ring.aux_size - 3, 'a', 3);
	memset(ring.aux, 'b', 2);
	ring.control->aux_tail = ring.aux_size - 3;
	ring.control->aux_head = ring.aux_size + 2;
	assert_ok(lm_ring_read_aux(&ring, see_aux, NULL, &err));
	cr_assert_str_eq(seen, "aaabb");
	cr_assert(seen_offset == ring.aux_size - 3 && ring.control->aux_tail == ring.aux_size + 2);
	lm_ring_unmap(&ring);
}
