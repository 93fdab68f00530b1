/* The loops that move memory, in each instruction set that this CPU has. */
#ifndef WORKLOADS_BANDWIDTH_KERNELS_H
#define WORKLOADS_BANDWIDTH_KERNELS_H

#include <stddef.h>

/* The doubles of each array that one call covers. Arrays are aligned to a page. */
#define CHUNK ((size_t)32768)
#define SCALAR 3.0

enum operation {
	READ, /* returns the sum of a */
	WRITE, /* a = SCALAR */
	COPY, /* a = b */
	TRIAD, /* a = b + SCALAR * c */
	OPERATIONS,
};

typedef double kernel(double *a, const double *b, const double *c);

#define KERNEL_LIMIT 8

/* Fills @kernels with those for @operation that this CPU can run, and returns how many. */
int list_kernels(enum operation operation, kernel **kernels);

#endif
