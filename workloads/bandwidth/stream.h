/* Cores that sweep arrays too large for their caches, and the check of what they computed. */
#ifndef WORKLOADS_BANDWIDTH_STREAM_H
#define WORKLOADS_BANDWIDTH_STREAM_H

#include "bandwidth/kernels.h"
#include "support/together.h"

#include <stdint.h>

struct cores {
	int count;
	int cpus[CORE_LIMIT];
};

/* Those that an operation uses, on one node. */
struct arrays {
	enum operation operation;
	size_t chunks; /* in each */
	double *a, *b, *c;
};

/* Each core has a slice of the arrays, and goes on in it from where it stopped. */
struct stream {
	const struct cores *cores;
	const struct arrays *arrays;
	kernel *kernel;
	struct sweeper *sweepers; /* one for each core */
};

/* What the arrays must hold for @cores to find next to nothing of them in a cache. */
size_t bytes_to_outgrow(const struct cores *cores);

/* Has @cores fill arrays of at least @bytes in all on @node, or skips for want of room. */
struct arrays make_arrays(enum operation operation, size_t bytes, int node,
			  const struct cores *cores);
size_t bytes_of(const struct arrays *arrays);

/* With the plainest kernel. It lasts as long as the process. */
struct stream make_stream(const struct cores *cores, const struct arrays *arrays);

/* Tries every kernel, and keeps the fastest. */
void choose_kernel(struct stream *stream);

/* Returns MB/s, counted as STREAM does: what the loop names, not what the caches fetch for it. */
double run_stream(struct stream *stream, uint64_t nanoseconds);

/* The part of the core at @index in that, for a caller that has other work for some cores. */
void sweep(const struct stream *stream, int index, uint64_t nanoseconds);

/* How many chunks have given a wrong sum so far, or now hold a wrong value. */
long count_wrong(struct stream *stream);

#endif
