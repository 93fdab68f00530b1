#include "bandwidth/stream.h"

#include "clock.h"
#include "language.h"
#include "support/caches.h"
#include "support/memory.h"
#include "support/room.h"

#include <math.h>

#define OUTGROW 4 /* STREAM's rule */
#define LEAST_BYTES (128 * MIB) /* sysfs may not list a system cache, or a host's */
#define TRIALS 3
#define TRIAL_NANOSECONDS (3ULL * NS_PER_MS)
#define UNWRITTEN (-1.0)

struct sweeper {
	_Alignas(PADDING) size_t swept; /* chunks */
	double rate; /* MB/s in the last sweep */
	long wrong;
};

struct slice {
	size_t first, count; /* chunks */
};

static const size_t array_counts[OPERATIONS] = { [READ] = 1, [WRITE] = 1, [COPY] = 2, [TRIAD] = 3 };

static struct slice slice_of(const struct stream *stream, int index)
{
	size_t chunks = stream->arrays->chunks, first = chunks * index / stream->cores->count;

	return (struct slice){ first, chunks * (index + 1) / stream->cores->count - first };
}

/* Whole numbers, so that every result is exact in any order, fused or not. */
static double source_value(size_t at)
{
	return (double)(int)(at % CHUNK + at / CHUNK);
}

static double right_sum(size_t chunk)
{
	return CHUNK * ((double)chunk + (CHUNK - 1) / 2.0);
}

static double right_value(enum operation operation, size_t at)
{
	if (operation == WRITE)
		return SCALAR;
	return operation == TRIAD ? source_value(at) + SCALAR * (source_value(at) + 1)
				  : source_value(at);
}

static void fill_chunk(const struct arrays *arrays, size_t chunk)
{
	for (size_t at = chunk * CHUNK; at < (chunk + 1) * CHUNK; at++) {
		arrays->a[at] = arrays->operation == READ ? source_value(at) : UNWRITTEN;
		if (arrays->operation >= COPY)
			arrays->b[at] = source_value(at);
		if (arrays->operation == TRIAD)
			arrays->c[at] = source_value(at) + 1;
	}
}

static bool holds_results(const struct arrays *arrays, size_t chunk)
{
	for (size_t at = chunk * CHUNK; at < (chunk + 1) * CHUNK; at++)
		if (arrays->a[at] != right_value(arrays->operation, at))
			return false;
	return true;
}

/* False if the sum of a read is wrong. */
static bool run_chunk(kernel *run, const struct arrays *arrays, size_t chunk)
{
	size_t at = chunk * CHUNK;
	double sum = run(arrays->a + at, arrays->b + at, arrays->c + at);

	return arrays->operation != READ || sum == right_sum(chunk);
}

static void fill_slice(void *job, int index)
{
	const struct stream *stream = job;
	struct slice slice = slice_of(stream, index);

	for (size_t i = 0; i < slice.count; i++)
		fill_chunk(stream->arrays, slice.first + i);
}

size_t bytes_to_outgrow(const struct cores *cores)
{
	size_t bytes = MAX(OUTGROW * cached_bytes(cores->cpus, cores->count), LEAST_BYTES);

	/* A chunk of each of three arrays for every core. */
	return MAX(bytes, cores->count * MIB);
}

struct arrays make_arrays(enum operation operation, size_t bytes, int node,
			  const struct cores *cores)
{
	size_t count = array_counts[operation];
	struct arrays arrays = { operation, howmany(bytes, count * CHUNK * sizeof(double)), NULL,
				 NULL, NULL };
	struct stream filler = { .cores = cores, .arrays = &arrays };

	arrays.a = map_buffer(bytes_of(&arrays), node);
	arrays.b = arrays.a + (count > 1) * arrays.chunks * CHUNK;
	arrays.c = arrays.b + (count > 2) * arrays.chunks * CHUNK;
	run_together(cores->cpus, cores->count, fill_slice, &filler);
	return arrays;
}

static size_t bytes_in_chunks(const struct arrays *arrays, size_t chunks)
{
	return chunks * array_counts[arrays->operation] * CHUNK * sizeof(double);
}

size_t bytes_of(const struct arrays *arrays)
{
	return bytes_in_chunks(arrays, arrays->chunks);
}

struct stream make_stream(const struct cores *cores, const struct arrays *arrays)
{
	kernel *kernels[KERNEL_LIMIT];

	list_kernels(arrays->operation, kernels);
	return (struct stream){ cores, arrays, kernels[0],
				map_pages(cores->count * sizeof(struct sweeper)) };
}

void sweep(const struct stream *stream, int index, uint64_t nanoseconds)
{
	struct sweeper *sweeper = &stream->sweepers[index];
	struct slice slice = slice_of(stream, index);
	uint64_t start = monotonic_nanoseconds(), passed;
	size_t before = sweeper->swept;

	do {
		sweeper->wrong += !run_chunk(stream->kernel, stream->arrays,
					     slice.first + sweeper->swept++ % slice.count);
		passed = monotonic_nanoseconds() - start;
	} while (passed < nanoseconds);
	/* Stores that went past the caches are ordered by nothing else. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	sweeper->rate = 1e3 * (double)bytes_in_chunks(stream->arrays, sweeper->swept - before) /
			(double)passed;
}

struct timed_sweep {
	const struct stream *stream;
	uint64_t nanoseconds;
};

static void sweep_slice(void *job, int index)
{
	const struct timed_sweep *timed = job;

	sweep(timed->stream, index, timed->nanoseconds);
}

double run_stream(struct stream *stream, uint64_t nanoseconds)
{
	struct timed_sweep timed = { stream, nanoseconds };
	double rate = 0;

	run_together(stream->cores->cpus, stream->cores->count, sweep_slice, &timed);
	for (int i = 0; i < stream->cores->count; i++)
		rate += stream->sweepers[i].rate;
	return rate;
}

/* On a chunk that no other kernel's results can hide. */
static bool computes_rightly(kernel *run, const struct arrays *arrays)
{
	fill_chunk(arrays, 0);
	return run_chunk(run, arrays, 0) && holds_results(arrays, 0);
}

void choose_kernel(struct stream *stream)
{
	kernel *kernels[KERNEL_LIMIT];
	double rates[KERNEL_LIMIT] = { 0 };
	int count = list_kernels(stream->arrays->operation, kernels), best = 0;

	for (int i = 0; i < count; i++)
		stream->sweepers->wrong += !computes_rightly(kernels[i], stream->arrays);
	for (int trial = 0; trial < TRIALS * count; trial++) {
		int i = trial % count;

		stream->kernel = kernels[i];
		rates[i] = fmax(rates[i], run_stream(stream, TRIAL_NANOSECONDS));
		best = rates[i] > rates[best] ? i : best;
	}
	stream->kernel = kernels[best];
}

static void check_slice(void *job, int index)
{
	const struct stream *stream = job;
	struct sweeper *sweeper = &stream->sweepers[index];
	struct slice slice = slice_of(stream, index);

	for (size_t i = 0; i < MIN(sweeper->swept, slice.count); i++)
		sweeper->wrong += !holds_results(stream->arrays, slice.first + i);
}

long count_wrong(struct stream *stream)
{
	long wrong = 0;

	if (stream->arrays->operation != READ)
		run_together(stream->cores->cpus, stream->cores->count, check_slice, stream);
	for (int i = 0; i < stream->cores->count; i++)
		wrong += stream->sweepers[i].wrong;
	return wrong;
}
