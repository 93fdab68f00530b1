/* Times dependent loads from each node's memory, as seen from each node's CPUs. */
#include "support/arguments.h"
#include "support/chain.h"
#include "support/nodes.h"
#include "support/samples.h"
#include "support/threads.h"
#include "support/together.h"
#include "support/truth.h"

#include <math.h>
#include <numa.h>
#include <sys/param.h>

#define CACHED_BYTES 8192 /* fits any first-level cache */

static long milliseconds = 300;

/* What one CPU sees of several nodes' memory. */
struct view {
	int cpu;
	int count;
	struct link *const *chains;
	struct samples nanoseconds[MATRIX_NODES];
	struct link *cached_chain;
	struct samples cached;
	int round;
	uint64_t duration; /* of a round, in ns */
};

/* Takes turns between the chains, so that drift and other work weigh on all alike. */
static void take_round(void *job, int index)
{
	struct view *view = job;
	uint64_t end = monotonic_nanoseconds() + view->duration;
	double sums[MATRIX_NODES] = { 0 }, laps = 0;

	(void)index;
	do {
		for (int i = 0; i < view->count; i++)
			sums[i] += chase_in_memory(view->chains[i]);
		laps++;
	} while (monotonic_nanoseconds() < end);
	for (int i = 0; i < view->count; i++)
		view->nanoseconds[i].of_round[view->round] = sums[i] / laps;
	view->cached.of_round[view->round] = chase(&view->cached_chain, MEMORY_LINKS);
}

static struct view view_from(int node, struct link *const *chains, int count)
{
	return (struct view){
		.cpu = pin_to_node(node),
		.count = count,
		.chains = chains,
		.cached_chain = make_chain(map_pages(CACHED_BYTES), CACHED_BYTES, PADDING),
	};
}

static void take_rounds(struct view *views, int count)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (struct view *view = views; view < views + count; view++) {
			view->round = round;
			view->duration = milliseconds * NS_PER_MS / ROUNDS / count;
			run_together(&view->cpu, 1, take_round, view);
		}
	}
}

/* From a CPU of node @near. @far is -1 when there is no other node. */
static void state_latencies(int near, int far)
{
	struct link *chains[] = { make_memory_chain(near), make_memory_chain(far) };
	struct view view = view_from(near, chains, far < 0 ? 1 : 2);

	take_rounds(&view, 1);
	truth_value("cached", typical(view.cached));
	state_samples(&view.nanoseconds[0], "local");
	if (far >= 0)
		state_samples(&view.nanoseconds[1], "remote");
}

static void contrast(void)
{
	int near = home_node(), cpu = pin_to_node(near);

	start_timing();
	state_latencies(near, node_in_other_socket(memory_nodes(), cpu));
	had_the_machine();
}

static void state_matrix(void)
{
	const struct node_list memory = matrix_nodes(memory_nodes());
	const struct node_list cpus = matrix_nodes(cpu_nodes());
	struct link *chains[MATRIX_NODES];
	struct view views[MATRIX_NODES];
	double fastest = INFINITY, slowest = NAN;

	for (int column = 0; column < memory.count; column++)
		chains[column] = make_memory_chain(memory.ids[column]);
	for (int row = 0; row < cpus.count; row++)
		views[row] = view_from(cpus.ids[row], chains, memory.count);
	take_rounds(views, cpus.count);
	for (int row = 0; row < cpus.count; row++) {
		for (int column = 0; column < memory.count; column++) {
			const struct samples *cell = &views[row].nanoseconds[column];

			truth_cell("node-to-node", cpus.ids[row], memory.ids[column],
				   cell->of_round, ROUNDS);
			if (cpus.ids[row] == memory.ids[column]) {
				fastest = fmin(fastest, least(cell));
				slowest = fmax(slowest, least(cell));
			}
		}
	}
	truth_value("fastest_node", fastest);
	truth_value("slowest_node", slowest);
}

static void matrix(void)
{
	int near = home_node();

	start_timing();
	state_latencies(near, farthest_node(memory_nodes(), near));
	state_matrix();
	had_the_machine();
}

/* Loads from one node's memory for a while, for a sampler to watch. */
static void load_from(int node, int cpu)
{
	struct link *chain = make_memory_chain(node);
	uint64_t end, loads = 0;

	truth_thread("reader", cpu);
	truth_object("chain", chain, MEMORY_CHAIN_BYTES);
	truth_value("chain.node", node);
	if (node_of_page(chain) != node)
		truth_unmet("the pages are not on node %d, where they were asked for", node);
	truth_begin();
	end = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
	for (; clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end; loads += MEMORY_LINKS)
		chase_in_memory(chain);
	truth_end();
	truth_touch("reader", "chain", 0, MEMORY_CHAIN_BYTES, 'r', loads);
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
	static const struct setting settings[] = {
		{ "milliseconds", &milliseconds, 1, 3600000 },
		BUSY_SETTING,
		{ 0 },
	};

	return run_scenario(argc, argv, scenarios, settings);
}
