/* A process's mappings, by PROCMAP_QUERY or from its maps file, named as the kernel names them. */
#include "synth/snapshot.h"

#include "base/array.h"
#include "clock.h"
#include "language.h"
#include "synth/proc_text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* struct procmap_query of Linux 6.11, which older headers lack. */
struct mapping_query {
	uint64_t size;
	uint64_t query_flags;
	uint64_t query_address;
	uint64_t start;
	uint64_t end;
	uint64_t flags;
	uint64_t page_size;
	uint64_t file_offset;
	uint64_t inode;
	uint32_t major;
	uint32_t minor;
	uint32_t name_size;
	uint32_t build_id_size;
	uint64_t name_address;
	uint64_t build_id_address;
};

#define QUERY_MAPPING _IOWR('f', 17, struct mapping_query)

enum {
	QUERY_READABLE = 0x01,
	QUERY_WRITABLE = 0x02,
	QUERY_EXECUTABLE = 0x04,
	QUERY_SHARED = 0x08,
	QUERY_COVERING_OR_NEXT = 0x10,
};

/* Stops a walk without failing it. */
#define TIME_IS_UP 1

struct walk {
	struct lm_snapshot *snapshot;
	const struct lm_synth_options *options;
	int task_fd;
	uint64_t started_ns;
};

/* The flag needs a record to carry it, so the first mapping is never too late. */
static bool time_is_up(const struct walk *walk)
{
	walk->snapshot->cut_short =
		walk->options->time_limit_ns && walk->snapshot->mapping_count &&
		monotonic_nanoseconds() - walk->started_ns > walk->options->time_limit_ns;
	return walk->snapshot->cut_short;
}

/* The kernel's own records do not know the names that prctl() gives to anonymous memory. */
static const char *recorded_path(const char *path)
{
	if (!*path || starts_with(path, "[anon:"))
		return "//anon";
	if (starts_with(path, "[anon_shmem:"))
		return "/dev/zero (deleted)";
	return strlen(path) < PATH_MAX - sizeof(uint64_t) ? path : "//toolong";
}

static int add_mapping(struct lm_snapshot *snapshot, const struct lm_mmap_record *mapping)
{
	const char *path = recorded_path(mapping->path);
	size_t size = strlen(path) + 1;
	struct lm_mmap_record *added;

	if (lm_array_reserve(&snapshot->paths, &snapshot->paths_capacity,
			     snapshot->paths_size + size, 1) ||
	    lm_array_reserve(&snapshot->mappings, &snapshot->mapping_capacity,
			     snapshot->mapping_count + 1, sizeof(*added)))
		return -ENOMEM;
	memcpy(snapshot->paths + snapshot->paths_size, path, size);
	snapshot->paths_size += size;
	added = &snapshot->mappings[snapshot->mapping_count++];
	*added = *mapping;
	added->pid = added->tid = snapshot->pid;
	added->path = NULL;
	if (starts_with(path, "/anon_hugepage"))
		added->flags |= MAP_HUGETLB;
	return 0;
}

static int add_queried(struct lm_snapshot *snapshot, const struct mapping_query *query,
		       const char *path)
{
	struct lm_mmap_record mapping = {
		.start = query->start,
		.length = query->end - query->start,
		.file_offset = query->file_offset,
		.major = query->major,
		.minor = query->minor,
		.inode = query->inode,
		.protection = (query->flags & QUERY_READABLE ? PROT_READ : 0) |
			      (query->flags & QUERY_WRITABLE ? PROT_WRITE : 0) |
			      (query->flags & QUERY_EXECUTABLE ? PROT_EXEC : 0),
		.flags = query->flags & QUERY_SHARED ? MAP_SHARED : MAP_PRIVATE,
		.path = path,
	};

	if (query->page_size > (uint64_t)getpagesize())
		mapping.flags |= MAP_HUGETLB;
	return add_mapping(snapshot, &mapping);
}

/* The kernel steps over the mappings that are not asked for without formatting them. */
static int query_mappings(const struct walk *walk, int fd)
{
	char path[PATH_MAX];
	int ret = 0;

	for (uint64_t address = 0; !ret;) {
		struct mapping_query query = {
			.size = sizeof(query),
			.query_flags = QUERY_COVERING_OR_NEXT |
				       (walk->options->data ? 0 : QUERY_EXECUTABLE),
			.query_address = address,
			.name_size = sizeof(path),
			.name_address = (uintptr_t)path,
		};

		path[0] = '\0';
		ret = TEMP_FAILURE_RETRY(ioctl(fd, QUERY_MAPPING, &query));
		if (ret && errno == ENAMETOOLONG) {
			strcpy(path, "//toolong");
			query.name_size = query.name_address = 0;
			ret = TEMP_FAILURE_RETRY(ioctl(fd, QUERY_MAPPING, &query));
		}
		if (ret)
			return errno == ENOENT ? 0 : -errno;
		ret = time_is_up(walk) ? TIME_IS_UP : add_queried(walk->snapshot, &query, path);
		address = query.end;
	}
	return ret;
}

/*
 * The maps file prints a newline as \012 and a backslash as itself, so only the link in map_files
 * can tell which was meant. Where that cannot be read, a newline is the likelier.
 */
static void restore_newlines(const struct walk *walk, struct lm_mmap_record *mapping,
			     char path[static PATH_MAX])
{
	char link[64];
	ssize_t length;

	snprintf(link, sizeof(link), "map_files/%" PRIx64 "-%" PRIx64, mapping->start,
		 mapping->start + mapping->length);
	length = readlinkat(walk->task_fd, link, path, PATH_MAX - 1);
	if (length <= 0) {
		length = 0;
		for (const char *from = mapping->path; *from && length < PATH_MAX - 1;) {
			bool newline = starts_with(from, "\\012");

			path[length++] = newline ? '\n' : *from;
			from += newline ? strlen("\\012") : 1;
		}
	}
	path[length] = '\0';
	mapping->path = path;
}

static int add_line(void *user, char *line)
{
	const struct walk *walk = user;
	struct lm_mmap_record mapping;
	char path[PATH_MAX];

	/* [vsyscall] is listed, but it is no mapping: the kernel neither reports nor runs it. */
	if (!lm_parse_maps_line(line, &mapping) || strcmp(mapping.path, "[vsyscall]") == 0)
		return 0;
	if (time_is_up(walk))
		return TIME_IS_UP;
	if (!walk->options->data && !(mapping.protection & PROT_EXEC))
		return 0;
	if (strstr(mapping.path, "\\012"))
		restore_newlines(walk, &mapping, path);
	return add_mapping(walk->snapshot, &mapping);
}

int lm_snapshot_read_mappings(struct lm_snapshot *snapshot, int task_fd,
			      const struct lm_synth_options *options)
{
	struct walk walk = { snapshot, options, task_fd,
			     options->time_limit_ns ? monotonic_nanoseconds() : 0 };
	int fd = openat(task_fd, "maps", O_RDONLY | O_CLOEXEC);
	int ret;

	if (fd < 0)
		return -errno;
	ret = options->no_query ? -ENOTTY : query_mappings(&walk, fd);
	/* Sandboxes refuse an ioctl that they do not know with any errno. */
	if (ret < 0 && !snapshot->mapping_count)
		ret = lm_each_line_of(fd, add_line, &walk);
	else
		close(fd);
	return MIN(ret, 0);
}
