#include "rig/ring.h"

#include "rig/machine.h"

long try_mmap(int fd, size_t pages, int protection, int flags, size_t page_offset)
{
	void *address = mmap(NULL, pages * page_size, protection, flags, fd,
			     (off_t)(page_offset * page_size));

	return logged((long)address, "mmap(%zu pages, prot %#x, flags %#x, fd %d, page %zu)", pages,
		      protection, flags, fd, page_offset);
}

/* The kernel takes the faults for us, as it copies a byte of each page through a pipe. */
static void fault_in(const struct ring *ring)
{
	const char *start = (const char *)ring->page;
	int ends[2];
	char byte;

	expect(pipe(ends) == 0);
	for (size_t offset = 0; offset <= ring->size; offset += page_size) {
		if (write(ends[1], start + offset, 1) != 1 || read(ends[0], &byte, 1) != 1)
			fail("page %zu of the ring cannot be read", offset / page_size);
	}
	if (ring->writable && (write(ends[1], (const void *)&ring->page->data_tail, 8) != 8 ||
			       read(ends[0], (void *)&ring->page->data_tail, 8) != 8))
		fail("data_tail cannot be written");
	close(ends[0]);
	close(ends[1]);
}

/* The user's other programs may have used up the allowance of locked memory. */
static uint8_t *map_or_skip(int fd, size_t pages, int protection)
{
	long start = try_mmap(fd, pages, protection, MAP_SHARED, 0);
	struct rlimit limit;

	if (start == -EPERM && !is_disposable() && getrlimit(RLIMIT_MEMLOCK, &limit) == 0 &&
	    limit.rlim_cur < 2 << 20)
		skip("needs more locked memory; raise `ulimit -l` to 2048");
	return (uint8_t *)granted(start);
}

struct ring map_pages(int fd, size_t data_pages, int protection)
{
	uint8_t *start = map_or_skip(fd, data_pages + 1, protection);
	struct ring ring = { .fd = fd,
			     .page = (void *)start,
			     .data = start + page_size,
			     .size = data_pages * page_size,
			     .writable = protection & PROT_WRITE };

	fault_in(&ring);
	return ring;
}

struct ring map_ring(int fd)
{
	return map_pages(fd, (32768 + page_size - 1) / page_size, READ_WRITE);
}

void unmap_ring(struct ring *ring)
{
	granted(logged(munmap((void *)ring->page, page_size + ring->size), "munmap(ring of %d)",
		       ring->fd));
}

uint64_t head_of(const struct ring *ring)
{
	/* Orders the reading of records after that of the head. */
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

const struct record *record_at(const struct ring *ring, uint64_t position)
{
	static uint64_t words[65536 / 8];
	static struct record record;
	struct perf_event_header header;

	expect_eq(position % 8, 0);
	memcpy(&header, ring->data + position % ring->size, sizeof(header));
	if (header.size < sizeof(header) || header.size % 8 || header.size > ring->size)
		fail("the record at %" PRId64 " has the type %u and the impossible size %u",
		     position, header.type, header.size);
	for (size_t i = 1; i < header.size / 8; i++)
		memcpy(&words[i - 1], ring->data + (position + 8 * i) % ring->size, 8);
	record = (struct record){ .type = header.type, .misc = header.misc, .size = header.size };
	parse_record(&record, words, attr_of(ring->fd));
	return &record;
}

const struct record *next_record(struct ring *ring)
{
	uint64_t unread = head_of(ring) - ring->position;
	const struct record *record;

	if (!unread)
		return NULL;
	if (unread > ring->size)
		fail("data_head is %" PRId64 " bytes past the tail of a ring of %zu", unread,
		     ring->size);
	record = record_at(ring, ring->position);
	if (record->size > unread)
		fail("data_head is within a %s record", record_name(record->type));
	ring->position += record->size;
	/* Orders the reading of the record before the kernel's reuse of its room. */
	if (ring->writable)
		__atomic_store_n(&ring->page->data_tail, ring->position, __ATOMIC_RELEASE);
	return record;
}

static const struct record *next_logged(struct ring *ring, uint32_t wanted)
{
	const struct record *record = next_record(ring);
	char text[8 * 20] = "";
	size_t length = 0;

	if (!record)
		fail("the ring of event %d has no %s record left, expected one", ring->fd,
		     record_name(wanted));
	for (size_t i = 0; i < 8 && i + 1 < record->size / 8; i++)
		length += sprintf(text + length, " %#" PRIx64, ((const uint64_t *)record->body)[i]);
	note("ring of %d: %s, misc %#x, %u bytes:%s", ring->fd, record_name(record->type),
	     record->misc, record->size, text);
	return record;
}

const struct record *take(struct ring *ring, uint32_t type)
{
	const struct record *record = next_logged(ring, type);

	if (record->type != type)
		fail("the ring of event %d has a %s record, expected %s", ring->fd,
		     record_name(record->type), record_name(type));
	return record;
}

const struct record *take_sample(struct ring *ring)
{
	return take(ring, PERF_RECORD_SAMPLE);
}

const struct record *find(struct ring *ring, uint32_t type)
{
	const struct record *record;

	do
		record = next_logged(ring, type);
	while (record->type != type);
	return record;
}

long drain(struct ring *ring, uint32_t type)
{
	const struct record *record;
	long wanted = 0, all = 0;

	for (; (record = next_record(ring)); all++)
		wanted += record->type == type;
	note("ring of %d: %ld records, %ld of them %s", ring->fd, all, wanted, record_name(type));
	return wanted;
}
