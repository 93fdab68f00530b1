#include "cost/events.h"

#include "language.h"
#include "old_headers.h"
#include "support/arguments.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/truth.h"

#include <fcntl.h>
#include <math.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define OTHER_FILES 64

struct perf_event_attr fault_counter(void)
{
	return (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					 .size = PERF_ATTR_SIZE_VER5,
					 .config = PERF_COUNT_SW_PAGE_FAULTS,
					 .exclude_kernel = 1,
					 .exclude_hv = 1 };
}

int open_event(struct perf_event_attr attr, pid_t tid, int leader)
{
	long fd = syscall(SYS_perf_event_open, &attr, tid, -1, leader, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		die("cannot open an event of type %u: %m", attr.type);
	return (int)fd;
}

void control_event(int fd, unsigned long request, unsigned long argument)
{
	if (ioctl(fd, request, argument))
		die("the kernel refuses ioctl %#lx on an event: %m", request);
}

uint64_t count_of(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		die("cannot read an event: %m");
	return count;
}

static size_t mapped_bytes(size_t bytes)
{
	return page_bytes() + roundup(bytes, page_bytes());
}

struct perf_event_mmap_page *map_ring(int fd, size_t bytes, int protection)
{
	void *ring = mmap(NULL, mapped_bytes(bytes), protection, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED && errno == EPERM)
		truth_skip("needs %zu KiB of locked memory; raise `ulimit -l`",
			   mapped_bytes(bytes) / 1024);
	if (ring == MAP_FAILED)
		die("cannot map a ring: %m");
	return ring;
}

void unmap_ring(struct perf_event_mmap_page *ring, size_t bytes)
{
	munmap(ring, mapped_bytes(bytes));
}

void allow_events(size_t count)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = count + OTHER_FILES;
	if (setrlimit(RLIMIT_NOFILE, &limit))
		truth_skip("needs %zu open files; raise `ulimit -Hn`", count + OTHER_FILES);
}

uint32_t pmu_type(const char *name)
{
	double type =
		number_after("", open_kernel_file("/sys/bus/event_source/devices/%s/type", name));

	if (isnan(type))
		truth_skip("needs a kernel with the %s PMU", name);
	return (uint32_t)type;
}

/* Where tracefs is not mounted, root may have a mount that is attached nowhere. */
static FILE *open_in_own_tracefs(const char *path)
{
	AUTOCLOSE int setup = fsopen("tracefs", FSOPEN_CLOEXEC), root = -1;

	if (fsconfig(setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
		root = fsmount(setup, FSMOUNT_CLOEXEC, 0);
	return root < 0 ? NULL : fdopen(openat(root, path, O_RDONLY | O_CLOEXEC), "r");
}

uint64_t tracepoint_id(const char *name)
{
	char path[128];
	double id;

	snprintf(path, sizeof(path), "events/%s/id", name);
	id = number_after("", open_kernel_file("/sys/kernel/tracing/%s", path)
				      ?: open_kernel_file("/sys/kernel/debug/tracing/%s", path)
				      ?: open_in_own_tracefs(path));
	if (isnan(id))
		truth_skip("needs the tracepoint %s in /sys/kernel/tracing", name);
	return (uint64_t)id;
}
