/*
 * Asks for pages on chosen NUMA nodes and looks where they are. For each page that it touches it
 * also states `page ADDRESS NODE CPU_NODE`: where the page belongs, and where its thread ran.
 */
#include "support/arguments.h"
#include "support/memory.h"
#include "support/nodes.h"
#include "support/threads.h"
#include "support/truth.h"

#include <inttypes.h>
#include <limits.h>
#include <numa.h>
#include <numaif.h>
#include <sys/param.h>

#define LOW_PERCENT 2

static long pages_per_node = 64;
static long asked, placed;
static int crowded_node = -1;

static size_t region_size(void)
{
	return pages_per_node * page_bytes();
}

/* Only a binding is a promise. Other policies take another node's pages when one runs low. */
static void note_room_on(int node)
{
	long long free_bytes = 0, total = numa_node_size64(node, &free_bytes);

	if (free_bytes < total / 100 * LOW_PERCENT && memory_nodes()->count > 1)
		crowded_node = node;
}

static void expect_page(const char *page, int node, int cpu_node)
{
	asked++;
	placed += node_of_page(page) == node;
	truth_line("page 0x%" PRIxPTR " %d %d", (uintptr_t)page, node, cpu_node);
}

static void touch_for_node(char *region, int node, int cpu_node)
{
	touch_pages(region, region_size());
	for (char *page = region; page < region + region_size(); page += page_bytes())
		expect_page(page, node, cpu_node);
}

/* The page cache keeps most servers' nodes that full, so it only excuses pages that strayed. */
static void state_totals(void)
{
	if (crowded_node >= 0 && placed != asked)
		truth_unmet("node %d has under %d%% of its memory free, so pages may go elsewhere",
			    crowded_node, LOW_PERCENT);
	truth_value("pages", (double)asked);
	truth_value("placed", (double)placed);
}

static void first_touch(void)
{
	const struct node_list *nodes = memory_nodes();
	int cpu;

	/* An explicit policy overrides an inherited one and keeps NUMA balancing away. */
	numa_set_localalloc();
	truth_begin();
	for (int i = 0; i < nodes->count; i++) {
		if (!pick_cores(&cpu, 1, nodes->ids[i]))
			continue;
		note_room_on(nodes->ids[i]);
		pin_to_cpu(cpu);
		touch_for_node(map_pages(region_size()), nodes->ids[i], nodes->ids[i]);
	}
	truth_end();
	if (!asked)
		truth_skip("needs a node on which both a CPU and memory are allowed");
	state_totals();
}

/* Every node's memory is touched, from another node where there is one, and every node touches. */
static void bind_to_nodes(void)
{
	const struct node_list *memory = memory_nodes(), *cpus = cpu_nodes();

	truth_begin();
	for (int i = 0; i < MAX(memory->count, cpus->count); i++) {
		int node = memory->ids[i % memory->count],
		    cpu_node = cpus->ids[(i + 1) % cpus->count];
		char *region = map_pages(region_size());

		bind_pages(region, region_size(), node);
		pin_to_node(cpu_node);
		touch_for_node(region, node, cpu_node);
	}
	truth_end();
	state_totals();
}

static int index_of(const struct node_list *nodes, int node)
{
	for (int i = 0; i < nodes->count; i++)
		if (nodes->ids[i] == node)
			return i;
	return 0;
}

/* The kernel chooses the first page's node. The rest go round the nodes in order from there. */
static void interleave(void)
{
	const struct node_list *nodes = memory_nodes();
	size_t size = region_size() * nodes->count;
	struct bitmask *mask = numa_allocate_nodemask();
	char *region = map_pages(size);
	int turn;

	for (int i = 0; i < nodes->count; i++) {
		note_room_on(nodes->ids[i]);
		numa_bitmask_setbit(mask, nodes->ids[i]);
	}
	if (mbind(region, size, MPOL_INTERLEAVE, mask->maskp, mask->size + 1, 0))
		die("cannot interleave memory: %m");
	numa_bitmask_free(mask);
	pin_to_node(cpu_nodes()->ids[0]);
	truth_begin();
	touch_pages(region, size);
	truth_end();
	turn = index_of(nodes, node_of_page(region));
	for (char *page = region; page < region + size; page += page_bytes())
		expect_page(page, nodes->ids[turn++ % nodes->count], cpu_nodes()->ids[0]);
	state_totals();
}

static void migrate(void)
{
	int from = memory_nodes()->ids[0], to = farthest_node(memory_nodes(), from);
	void **pages = map_pages(pages_per_node * sizeof(*pages));
	int *targets = map_pages(pages_per_node * sizeof(*targets));
	int *origins = map_pages(pages_per_node * sizeof(*origins));
	int *statuses = map_pages(pages_per_node * sizeof(*statuses));
	char *region = map_pages(region_size());
	long left, reported = 0;

	if (to < 0)
		truth_skip("needs two nodes with memory");
	note_room_on(to);
	bind_pages(region, region_size(), from);
	touch_pages(region, region_size());
	for (long i = 0; i < pages_per_node; i++) {
		pages[i] = region + i * page_bytes();
		targets[i] = to;
		statuses[i] = INT_MIN;
		origins[i] = node_of_page(pages[i]);
	}
	truth_begin();
	left = move_pages(0, pages_per_node, pages, targets, statuses, MPOL_MF_MOVE);
	if (left < 0)
		die("cannot move pages from node %d to node %d: %m", from, to);
	truth_end();
	/* A page that was there all along has not been moved. */
	for (asked = 0; asked < pages_per_node; asked++) {
		placed += origins[asked] == from && node_of_page(pages[asked]) == to;
		reported += statuses[asked] == to;
	}
	truth_value("reported", (double)reported);
	truth_value("left", (double)left);
	state_totals();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "first-touch", first_touch },
		{ "bind", bind_to_nodes },
		{ "interleave", interleave },
		{ "migrate", migrate },
		{ 0 },
	};
	static const struct setting settings[] = { { "pages", &pages_per_node, 1, 65536 }, { 0 } };

	return run_scenario(argc, argv, scenarios, settings);
}
