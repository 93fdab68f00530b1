#include "support/room.h"

#include "language.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/nodes.h"
#include "support/truth.h"

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

static const struct hierarchy {
	const char *controller; /* as /proc/self/cgroup has it */
	const char *mount;
	const char *limits[2];
	const char *usage;
	const char *idle_cache; /* in memory.stat; it counts as used until room is needed */
} hierarchies[] = {
	{ "::", "", { "max", "high" }, "current", "inactive_file " },
	{ ":memory:", "/memory", { "limit_in_bytes" }, "usage_in_bytes", "total_inactive_file " },
};

static double cgroup_number(const struct hierarchy *hierarchy, const char *group, const char *file,
			    const char *label)
{
	return number_after(label, open_kernel_file("/sys/fs/cgroup%s%s/memory.%s",
						    hierarchy->mount, group, file));
}

/* The least of @group and its ancestors, of which a container sees only the last. Cuts @group. */
static double room_under(const struct hierarchy *hierarchy, char *group)
{
	double room = INFINITY;

	for (char *end = strchrnul(group, '\n'); end; end = strrchr(group, '/')) {
		double used;

		*end = '\0';
		used = cgroup_number(hierarchy, group, hierarchy->usage, "") -
		       fmax(cgroup_number(hierarchy, group, "stat", hierarchy->idle_cache), 0);
		/* fmin() passes over the NAN of a limit that is absent or "max". */
		for (size_t i = 0; i < ARRAY_SIZE(hierarchy->limits) && hierarchy->limits[i]; i++)
			room = fmin(room,
				    cgroup_number(hierarchy, group, hierarchy->limits[i], "") -
					    used);
	}
	return room;
}

static double room_in_cgroups(void)
{
	FILE *file = open_kernel_file("/proc/self/cgroup");
	double room = INFINITY;
	char line[PATH_MAX];

	while (file && fgets(line, sizeof(line), file)) {
		char *rest = strchrnul(line, ':');

		for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++) {
			const struct hierarchy *hierarchy = &hierarchies[i];

			if (starts_with(rest, hierarchy->controller))
				room = fmin(room, room_under(hierarchy,
							     rest + strlen(hierarchy->controller)));
		}
	}
	if (file)
		fclose(file);
	return room;
}

static double node_bytes(int node, const char *label)
{
	return 1024 * number_after(label, open_kernel_file(
						  "/sys/devices/system/node/node%d/meminfo", node));
}

struct allowance {
	double bytes;
	double spent;
};

/* @room counts only the first time: later it is less by what we have touched. */
static void spend(struct allowance *allowance, size_t size, double room, const char *where)
{
	if (allowance->spent == 0)
		allowance->bytes = room / 2;
	allowance->spent += (double)size;
	if (allowance->spent > allowance->bytes)
		truth_skip("needs %.0f MiB to outgrow the caches, and takes at most half of the "
			   "%.0f MiB that are free %s",
			   allowance->spent / MIB, fmax(2 * allowance->bytes, 0) / MIB, where);
}

void *map_buffer(size_t size, int node)
{
	static struct allowance machine, cgroup, nodes[NODE_LIMIT];
	char *pages;

	size = roundup(size, HUGE_PAGE);
	spend(&machine, size,
	      1024 * number_after("MemAvailable:", open_kernel_file("/proc/meminfo")),
	      "in the machine");
	spend(&cgroup, size, room_in_cgroups(), "under the cgroup's limit");
	if (node >= 0)
		spend(&nodes[node], size,
		      node_bytes(node, "MemFree:") + node_bytes(node, "Inactive(file):"),
		      "on a node");
	pages = map_pages(size + HUGE_PAGE);
	pages += -(uintptr_t)pages % HUGE_PAGE;
	madvise(pages, size, MADV_HUGEPAGE);
	if (node >= 0)
		bind_pages(pages, size, node);
	return pages;
}
