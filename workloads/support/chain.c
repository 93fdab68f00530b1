#include "support/chain.h"

#include "clock.h"
#include "known_loops.h"
#include "support/nodes.h"
#include "support/truth.h"

/* Does not wait: one fence serves a whole chain. */
static void evict(const volatile void *address)
{
#if defined(__x86_64__) || defined(__i386__)
	__asm__ volatile("clflush (%0)" : : "r"(address) : "memory");
#elif defined(__aarch64__)
	__asm__ volatile("dc civac, %0" : : "r"(address) : "memory");
#elif defined(__powerpc64__)
	__asm__ volatile("dcbf 0, %0" : : "r"(address) : "memory");
#else
	(void)address;
	truth_skip("cannot evict a cache line on this architecture");
#endif
}

static struct link *link_at(void *start, size_t offset)
{
	return (struct link *)((char *)start + offset);
}

/* Sattolo's shuffle, grown from the front. */
struct link *make_chain(void *start, size_t size, size_t stride)
{
	struct link *first = start;
	uint64_t seed = 0x9e3779b97f4a7c15;

	first->next = first;
	for (size_t i = 1; i < size / stride; i++) {
		struct link *link = link_at(start, i * stride);
		struct link *before = link_at(start, next_random(&seed) % i * stride);

		link->next = before->next;
		before->next = link;
	}
	return first;
}

static double chase_by(clockid_t clock, struct link **place, size_t loads)
{
	uint64_t start = clock_nanoseconds(clock);
	struct link *link = *place;

	for (size_t i = 0; i < loads; i++)
		link = link->next;
	*place = link;
	return (double)(clock_nanoseconds(clock) - start) / (double)loads;
}

double chase(struct link **place, size_t loads)
{
	return chase_by(CLOCK_MONOTONIC, place, loads);
}

struct link *make_memory_chain(int node)
{
	void *pages = map_pages(MEMORY_CHAIN_BYTES);

	if (node >= 0)
		bind_pages(pages, MEMORY_CHAIN_BYTES, node);
	return make_chain(pages, MEMORY_CHAIN_BYTES, PADDING);
}

double chase_in_memory(struct link *chain)
{
	for (size_t offset = 0; offset < MEMORY_CHAIN_BYTES; offset += PADDING)
		evict(link_at(chain, offset));
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	/* Without other work's turns. That clock is too slow to read for a chase in the cache. */
	return chase_by(CLOCK_THREAD_CPUTIME_ID, &chain, MEMORY_LINKS);
}
