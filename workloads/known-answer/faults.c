/* Minor, copy-on-write and major faults on known pages. */
#include "known-answer/scenarios.h"
#include "known_loops.h"
#include "support/memory.h"
#include "support/truth.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

static void write_fresh_pages(uint64_t pages)
{
	write_pages(map_pages(pages * page_bytes()), pages);
}

void page_faults(void)
{
	run_region("pages", write_fresh_pages, count_or(2000, 1));
}

/* The read maps the shared zero page, and the write then faults again for a copy. */
static void read_then_write_pages(uint64_t pages)
{
	char *memory = map_pages(pages * page_bytes());

	read_pages(memory, pages);
	write_pages(memory, pages);
}

void copy_on_write(void)
{
	run_region("pages", read_then_write_pages, count_or(2000, 1));
}

/* Maps a file whose pages are on disk and not in memory, or returns NULL. */
static char *map_evicted_file(const char *folder, size_t pages)
{
	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	size_t size = pages * page_bytes();
	char *file = MAP_FAILED, *contents = map_pages(pages * page_bytes());
	unsigned char resident = 0;

	if (fd < 0)
		return NULL;
	memset(contents, 1, size);
	if (write(fd, contents, size) == (ssize_t)size && !fdatasync(fd) &&
	    !posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED))
		file = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (file == MAP_FAILED || madvise(file, size, MADV_RANDOM))
		return NULL;
	for (size_t page = 0; page < pages && !(resident & 1); page++)
		if (mincore(file + page * page_bytes(), 1, &resident))
			return NULL;
	return resident & 1 ? NULL : file;
}

void major_faults(void)
{
	long pages = count_or(64, 1);
	char *file = map_evicted_file("/var/tmp", pages) ?: map_evicted_file("/tmp", pages);
	struct rusage before, after;

	if (!file) {
		truth_line("skip neither /var/tmp nor /tmp is a writable folder on a disk");
		return;
	}
	read_pages(&(char){ 0 }, 1);
	getrusage(RUSAGE_SELF, &before);
	truth_begin();
	read_pages(file, pages);
	truth_end();
	getrusage(RUSAGE_SELF, &after);
	truth_value("pages", pages);
	/* A file system may read more than it was asked for, which spares later faults. */
	truth_value("pages_read", (after.ru_inblock - before.ru_inblock) * 512.0 / page_bytes());
}
