/* Chains of pointers, in which each load must wait for the one before. */
#ifndef WORKLOADS_SUPPORT_CHAIN_H
#define WORKLOADS_SUPPORT_CHAIN_H

#include "support/memory.h"

/* Those of a chain in memory: few enough pages for a TLB, so that no page walk is timed. */
#define MEMORY_LINKS 4096
#define MEMORY_CHAIN_BYTES ((size_t)MEMORY_LINKS * PADDING)

struct link {
	struct link *volatile next;
};

/* One cycle through @size bytes at @start, a link every @stride, that no prefetcher follows. */
struct link *make_chain(void *start, size_t size, size_t stride);

/* Moves @place on by @loads links, and returns the nanoseconds for each. */
double chase(struct link **place, size_t loads);

/* A chain for the next function: on @node, or for -1 on that of the calling thread. */
struct link *make_memory_chain(int node);

/* Evicts the chain from every cache, goes round it, and returns the nanoseconds for each load. */
double chase_in_memory(struct link *chain);

#endif
