/* Times dependent loads from each node's memory, as seen from each node's CPUs. */
#include "support/arguments.h"
#include "support/memory.h"
#include "support/nodes.h"
#include "support/threads.h"
#include "support/timeline.h"
#include "support/truth.h"

#include <numa.h>
#include <stdlib.h>
#include <sys/param.h>

#define LINKS 4096
#define CACHED_LINKS 32 /* few enough for any first-level cache */
#define ROUNDS 15
/* Larger machines are sampled: this many nodes of each kind, evenly spread. */
#define MOST_NODES 16

struct link {
	_Alignas(PADDING) struct link *volatile next;
};

static long milliseconds = 300;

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

/* One cycle through all the links, in an order that no prefetcher follows (Sattolo's shuffle). */
static struct link *make_chain(int count, int node)
{
	struct link *links = map_pages(count * sizeof(*links));
	unsigned int seed = 1;

	bind_pages(links, count * sizeof(*links), node);
	for (int i = 0; i < count; i++)
		links[i].next = &links[i];
	for (int i = count - 1; i > 0; i--) {
		struct link *other = &links[rand_r(&seed) % i], *next = other->next;

		other->next = links[i].next;
		links[i].next = next;
	}
	return links;
}

/* Nanoseconds for each of LINKS loads. */
static double chase(struct link *chain, clockid_t clock)
{
	uint64_t start = clock_nanoseconds(clock);

	for (int i = 0; i < LINKS; i++)
		chain = chain->next;
	return (double)(clock_nanoseconds(clock) - start) / LINKS;
}

static double chase_in_memory(struct link *chain)
{
	for (int i = 0; i < LINKS; i++)
		evict(&chain[i]);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	/* Without other work's turns. That clock is too slow to read for a chase in the cache. */
	return chase(chain, CLOCK_THREAD_CPUTIME_ID);
}

static int sampled_node(const struct node_list *nodes, int index)
{
	return nodes->ids[index * nodes->count / MIN(nodes->count, MOST_NODES)];
}

/* Takes turns between the chains, so that drift and other work weigh on all alike. */
static void compare_chains(struct link *const *chains, int count, double times[][ROUNDS])
{
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < count; i++)
			times[i][round] = chase_in_memory(chains[i]);
}

/* From a CPU of node @near. @far is -1 when there is no other node. */
static void state_latencies(int near, int far)
{
	struct link *chains[] = { make_chain(LINKS, near),
				  make_chain(LINKS, far < 0 ? near : far) };
	struct link *cached = make_chain(CACHED_LINKS, near);
	double nanoseconds[2][ROUNDS], times[ROUNDS];

	compare_chains(chains, 2, nanoseconds);
	for (int round = 0; round < ROUNDS; round++)
		times[round] = chase(cached, CLOCK_MONOTONIC);
	truth_value("cached", median(times, ROUNDS));
	truth_series("local", nanoseconds[0], ROUNDS);
	if (far >= 0)
		truth_series("remote", nanoseconds[1], ROUNDS);
}

static void contrast(void)
{
	int near = home_node(), cpu = pin_to_node(near);

	state_latencies(near, node_in_other_socket(memory_nodes(), cpu));
}

static void matrix(void)
{
	const struct node_list *memory = memory_nodes(), *cpus = cpu_nodes();
	int near = home_node(), columns = MIN(memory->count, MOST_NODES);
	struct link *chains[MOST_NODES];
	double nanoseconds[MOST_NODES][ROUNDS];

	pin_to_node(near);
	state_latencies(near, farthest_node(memory, near));
	for (int column = 0; column < columns; column++)
		chains[column] = make_chain(LINKS, sampled_node(memory, column));
	for (int row = 0; row < MIN(cpus->count, MOST_NODES); row++) {
		pin_to_node(sampled_node(cpus, row));
		compare_chains(chains, columns, nanoseconds);
		for (int column = 0; column < columns; column++)
			truth_cell("node-to-node", sampled_node(cpus, row),
				   sampled_node(memory, column), nanoseconds[column], ROUNDS);
	}
}

/* Loads from one node's memory for a while, for a sampler to watch. */
static void load_from(int node, int cpu)
{
	struct link *chain = make_chain(LINKS, node);
	uint64_t end, loads = 0;

	truth_thread("reader", cpu);
	truth_object("chain", chain, LINKS * sizeof(*chain));
	truth_value("chain.node", node);
	if (node_of_page(chain) != node)
		truth_unmet("the pages are not on node %d, where they were asked for", node);
	truth_begin();
	end = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
	for (; clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end; loads += LINKS)
		chase_in_memory(chain);
	truth_end();
	truth_touch("reader", "chain", 0, LINKS * sizeof(*chain), 'r', loads);
}

static void local_access(void)
{
	int node = home_node(), cpu = pin_to_node(node);

	if (numa_max_node() == 0 && reaches_other_socket(node, cpu))
		truth_skip(
			"one node spans the sockets, so no memory is known to be local; turn off "
			"the firmware's node interleaving");
	load_from(node, cpu);
}

static void remote_access(void)
{
	int cpu = pin_to_node(home_node());

	load_from(node_in_other_socket(memory_nodes(), cpu), cpu);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "matrix", matrix },
		{ "contrast", contrast },
		{ "local", local_access },
		{ "remote", remote_access },
		{ 0 },
	};
	static const struct setting settings[] = { { "milliseconds", &milliseconds, 1, 3600000 },
						   { 0 } };

	return run_scenario(argc, argv, scenarios, settings);
}
