#include "synth/namespaces.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char link_names[NR_NAMESPACES][sizeof("cgroup")] = {
	[NET_NS_INDEX] = "net",	      [UTS_NS_INDEX] = "uts",	[IPC_NS_INDEX] = "ipc",
	[PID_NS_INDEX] = "pid",	      [USER_NS_INDEX] = "user", [MNT_NS_INDEX] = "mnt",
	[CGROUP_NS_INDEX] = "cgroup",
};

/* Walking "TID/ns/" for each link costs less than opening and closing that folder. */
struct links {
	struct lm_snapshot_reader *reader;
	int fd;
	char path[32];
	size_t folder_length;
};

/* All namespaces are on one device. Workers that race to learn it learn the same. */
static uint64_t device_of(const struct links *links)
{
	_Atomic uint64_t *device = &links->reader->namespace_device;
	struct stat status;

	if (!atomic_load(device) && fstatat(links->fd, links->path, &status, 0) == 0)
		atomic_store(device, status.st_dev);
	return atomic_load(device);
}

/* A link reads "net:[4026531840]". That costs less than stat(), for which an inode is made. */
static bool read_link(struct links *links, int index, struct perf_ns_link_info *info)
{
	char target[64];
	const char *bracket;
	ssize_t length;

	memcpy(links->path + links->folder_length, link_names[index], sizeof(link_names[index]));
	length = readlinkat(links->fd, links->path, target, sizeof(target) - 1);
	bracket = length > 0 ? memchr(target, '[', length) : NULL;
	if (!bracket)
		return false;
	target[length] = '\0';
	*info = (struct perf_ns_link_info){ .dev = device_of(links),
					    .ino = strtoull(bracket + 1, NULL, 10) };
	return true;
}

void lm_snapshot_read_namespaces(struct lm_snapshot_reader *reader, int fd, const char *prefix,
				 struct lm_snapshot_thread *thread,
				 const struct lm_snapshot_thread *leader)
{
	bool inherits = thread != leader && leader->has_namespaces;
	struct links links = { .reader = reader, .fd = fd };

	links.folder_length = stpcpy(stpcpy(links.path, prefix), "ns/") - links.path;
	/* Every kernel has mount namespaces: without that link the task is hidden or has exited. */
	if (!read_link(&links, MNT_NS_INDEX, &thread->namespaces[MNT_NS_INDEX]))
		return;
	thread->has_namespaces = true;
	for (int i = 0; i < NR_NAMESPACES; i++) {
		/* The kernel does not let the threads of a process differ in these two. */
		if (inherits && (i == PID_NS_INDEX || i == USER_NS_INDEX))
			thread->namespaces[i] = leader->namespaces[i];
		else if (i != MNT_NS_INDEX)
			read_link(&links, i, &thread->namespaces[i]);
	}
}

bool lm_snapshot_read_pid_namespace(struct lm_snapshot_reader *reader, int fd,
				    struct perf_ns_link_info *info)
{
	struct links links = { reader, fd, "ns/", strlen("ns/") };

	return read_link(&links, PID_NS_INDEX, info);
}
