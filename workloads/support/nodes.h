/* The NUMA nodes that this process may use. Ids may have gaps. */
#ifndef WORKLOADS_SUPPORT_NODES_H
#define WORKLOADS_SUPPORT_NODES_H

#include <stdbool.h>
#include <stddef.h>

#define NODE_LIMIT 1024

struct node_list {
	int count;
	int ids[NODE_LIMIT];
};

/* Those with memory in our cpuset, and those with an allowed CPU. Either dies without NUMA. */
const struct node_list *memory_nodes(void);
const struct node_list *cpu_nodes(void);

/* The rows or columns of a matrix: all of @nodes, or this many of them, evenly spread. */
#define MATRIX_NODES 16
struct node_list matrix_nodes(const struct node_list *nodes);

/* 0 on a kernel without NUMA. */
int node_of_cpu(int cpu);

/*
 * A node on which both a CPU and memory are allowed, or skips. It is the last such, since node 0 is
 * where a zeroed or truncated number points.
 */
int home_node(void);

/* Confines the calling thread to one allowed CPU of @node and returns that, or dies. */
int pin_to_node(int node);

/* The node of @nodes that is farthest from @from; -1 when there is no other. */
int farthest_node(const struct node_list *nodes, int from);

/* Whether @node has a CPU, allowed or not, in another socket than @cpu's. */
bool reaches_other_socket(int node, int cpu);

/*
 * The farthest of @nodes that is in another socket than @cpu, or skips. Only such a node is remote
 * on every machine: the nodes of one socket, and its memory expanders, may all count as local.
 */
int node_in_other_socket(const struct node_list *nodes, int cpu);

/* The node that holds the page at @address, by move_pages(); negative when that is not known. */
int node_of_page(const volatile void *address);

/* Binds the pages that hold these bytes to @node, moving any that are elsewhere, or dies. */
void bind_pages(const volatile void *start, size_t size, int node);

#endif
