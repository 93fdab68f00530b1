#include "support/nodes.h"

#include "support/arguments.h"
#include "support/memory.h"
#include "support/threads.h"
#include "support/truth.h"

#include <numa.h>
#include <numaif.h>
#include <stdint.h>
#include <sys/param.h>

static bool has_memory(int node)
{
	return numa_bitmask_isbitset(numa_all_nodes_ptr, node) && numa_node_size64(node, NULL) > 0;
}

static bool has_cpu(int node)
{
	int cpu;

	return pick_cores(&cpu, 1, node) == 1;
}

static const struct node_list *list_nodes(struct node_list *list, bool (*wanted)(int))
{
	if (numa_available() < 0)
		die("this kernel has no NUMA support, or forbids its system calls");
	if (list->count)
		return list;
	for (int node = 0; node <= numa_max_node() && list->count < NODE_LIMIT; node++)
		if (numa_bitmask_isbitset(numa_nodes_ptr, node) && wanted(node))
			list->ids[list->count++] = node;
	return list;
}

const struct node_list *memory_nodes(void)
{
	static struct node_list list;

	return list_nodes(&list, has_memory);
}

const struct node_list *cpu_nodes(void)
{
	static struct node_list list;

	return list_nodes(&list, has_cpu);
}

struct node_list matrix_nodes(const struct node_list *nodes)
{
	struct node_list chosen = { .count = MIN(nodes->count, MATRIX_NODES) };

	for (int i = 0; i < chosen.count; i++)
		chosen.ids[i] = nodes->ids[i * nodes->count / chosen.count];
	return chosen;
}

int node_of_cpu(int cpu)
{
	return numa_available() < 0 ? 0 : numa_node_of_cpu(cpu);
}

int home_node(void)
{
	const struct node_list *nodes = memory_nodes();

	for (int i = nodes->count - 1; i >= 0; i--)
		if (has_cpu(nodes->ids[i]))
			return nodes->ids[i];
	truth_skip("needs a node on which both a CPU and memory are allowed");
}

int pin_to_node(int node)
{
	int cpu;

	if (!pick_cores(&cpu, 1, node))
		die("no CPU of node %d is allowed", node);
	pin_to_cpu(cpu);
	return cpu;
}

int farthest_node(const struct node_list *nodes, int from)
{
	int farthest = -1;

	for (int i = 0; i < nodes->count; i++) {
		int node = nodes->ids[i];

		if (node != from &&
		    (farthest < 0 || numa_distance(from, node) > numa_distance(from, farthest)))
			farthest = node;
	}
	return farthest;
}

bool reaches_other_socket(int node, int cpu)
{
	struct bitmask *cpus = numa_allocate_cpumask();
	bool reaches = false;

	if (numa_node_to_cpus(node, cpus))
		die("cannot list the CPUs of node %d: %m", node);
	for (unsigned int other = 0; other < cpus->size && !reaches; other++)
		reaches = numa_bitmask_isbitset(cpus, other) && !share_socket(cpu, other);
	numa_bitmask_free(cpus);
	return reaches;
}

int node_in_other_socket(const struct node_list *nodes, int cpu)
{
	struct node_list elsewhere = { 0 };
	int node;

	for (int i = 0; i < nodes->count; i++)
		if (reaches_other_socket(nodes->ids[i], cpu))
			elsewhere.ids[elsewhere.count++] = nodes->ids[i];
	node = farthest_node(&elsewhere, node_of_cpu(cpu));
	if (node < 0)
		truth_skip("needs nodes in two sockets: those of one socket need not be remote");
	return node;
}

static char *page_of(const volatile void *address)
{
	return (char *)((uintptr_t)address & ~(page_bytes() - 1));
}

int node_of_page(const volatile void *address)
{
	void *page = page_of(address);
	int node = -1;

	return move_pages(0, 1, &page, NULL, &node, 0) ? -1 : node;
}

void bind_pages(const volatile void *start, size_t size, int node)
{
	struct bitmask *mask = numa_bitmask_setbit(numa_allocate_nodemask(), node);
	char *first = page_of(start);

	size += (uintptr_t)start - (uintptr_t)first;
	if (mbind(first, size, MPOL_BIND, mask->maskp, mask->size + 1, MPOL_MF_MOVE))
		die("cannot bind memory to node %d: %m", node);
	numa_bitmask_free(mask);
}
