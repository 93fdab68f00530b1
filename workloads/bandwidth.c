/* Times how fast one core and each node move memory, and what that does to its latency. */
#include "bandwidth/stream.h"
#include "language.h"
#include "support/arguments.h"
#include "support/chain.h"
#include "support/nodes.h"
#include "support/samples.h"
#include "support/threads.h"
#include "support/truth.h"

#include <math.h>

/* Shorter samples would be mostly the start and the end of a sweep. */
#define LEAST_SAMPLE_NANOSECONDS (3ULL * NS_PER_MS)

/* Some cores on some memory. */
struct figure {
	int row, column; /* their nodes */
	struct stream stream;
	struct samples rates;
};

static long milliseconds = 500;

/* Up to @wanted cores of @node, one CPU of each. They last as long as the process. */
static const struct cores *cores_of(int node, int wanted)
{
	struct cores *cores = map_pages(sizeof(*cores));

	cores->count = pick_cores(cores->cpus, wanted, node);
	return cores;
}

static const struct arrays *arrays_on(int node, enum operation operation, size_t bytes,
				      const struct cores *cores)
{
	struct arrays *arrays = map_pages(sizeof(*arrays));

	*arrays = make_arrays(operation, bytes, node, cores);
	return arrays;
}

static struct figure on_own_memory(int node, int wanted, enum operation operation)
{
	const struct cores *cores = cores_of(node, wanted);
	const struct arrays *arrays = arrays_on(node, operation, bytes_to_outgrow(cores), cores);

	return (struct figure){ .row = node, .column = node, .stream = make_stream(cores, arrays) };
}

static uint64_t sample_nanoseconds(int figures)
{
	return MAX((uint64_t)milliseconds * NS_PER_MS / ROUNDS / figures, LEAST_SAMPLE_NANOSECONDS);
}

static void take_rounds(struct figure *figures, int count)
{
	for (int round = 0; round < ROUNDS; round++)
		for (int i = 0; i < count; i++)
			figures[i].rates.of_round[round] =
				run_stream(&figures[i].stream, sample_nanoseconds(count));
}

/* Other work excuses no wrong result. */
static void finish(struct figure *figures, int count)
{
	long wrong = 0;

	for (int i = 0; i < count; i++)
		wrong += count_wrong(&figures[i].stream);
	truth_value("wrong", (double)wrong);
	if (!wrong)
		had_the_machine();
}

/* Nodes are alike if they have as many cores. States the one that lags most behind its like. */
static void state_agreement(const struct figure *nodes, int count)
{
	const struct figure *weakest = nodes;
	double agreement = 1;

	for (const struct figure *node = nodes; node < nodes + count; node++) {
		for (const struct figure *other = nodes; other < nodes + count; other++) {
			double ratio = greatest(&node->rates) / greatest(&other->rates);

			if (node->stream.cores->count == other->stream.cores->count &&
			    ratio < agreement) {
				agreement = ratio;
				weakest = node;
			}
		}
	}
	truth_value("agreement", agreement);
	truth_value("weakest", weakest->row);
}

struct latency {
	struct link *chain;
	const struct stream *load; /* or NULL */
	uint64_t duration;
	double nanoseconds;
};

/* The first core chases, and any others sweep. */
static void chase_or_sweep(void *job, int index)
{
	struct latency *latency = job;
	uint64_t end = monotonic_nanoseconds() + latency->duration;
	double sum = 0, laps = 0;

	if (index) {
		sweep(latency->load, index, latency->duration);
		return;
	}
	do {
		sum += chase_in_memory(latency->chain);
		laps++;
	} while (monotonic_nanoseconds() < end);
	latency->nanoseconds = sum / laps;
}

/* MB/s of a core that waits for each line of 64 bytes before it asks for the next. */
static double one_line_at_a_time(const struct figure *core)
{
	struct latency latency = { .chain = make_memory_chain(core->column),
				   .duration = LEAST_SAMPLE_NANOSECONDS };

	run_together(core->stream.cores->cpus, 1, chase_or_sweep, &latency);
	return 64e3 / latency.nanoseconds;
}

static bool has_node(const struct node_list *nodes, int node)
{
	for (int i = 0; i < nodes->count; i++)
		if (nodes->ids[i] == node)
			return true;
	return false;
}

static void core_and_nodes(enum operation operation)
{
	static struct figure figures[1 + NODE_LIMIT];
	struct figure *core = figures, *nodes = figures + 1;
	const struct node_list *candidates = cpu_nodes();
	int count = 0;

	*core = on_own_memory(home_node(), 1, operation);
	for (int i = 0; i < candidates->count; i++)
		if (has_node(memory_nodes(), candidates->ids[i]))
			nodes[count++] = on_own_memory(candidates->ids[i], CORE_LIMIT, operation);
	start_timing();
	/* What is best for one core need not be for all. One kernel lets nodes be compared. */
	choose_kernel(&core->stream);
	choose_kernel(&nodes->stream);
	for (int i = 0; i < count; i++)
		nodes[i].stream.kernel = nodes->stream.kernel;
	take_rounds(figures, 1 + count);

	state_samples(&core->rates, "core");
	for (int i = 0; i < count; i++)
		state_samples(&nodes[i].rates, "node%d", nodes[i].row);
	truth_value("overlap", greatest(&core->rates) / one_line_at_a_time(core));
	truth_value("bytes", (double)bytes_of(nodes->stream.arrays));
	state_agreement(nodes, count);
	finish(figures, 1 + count);
}

static void reading(void)
{
	core_and_nodes(READ);
}

static void writing(void)
{
	core_and_nodes(WRITE);
}

static void copying(void)
{
	core_and_nodes(COPY);
}

static void triad(void)
{
	core_and_nodes(TRIAD);
}

/*
 * The least, over the nodes, of the rate from their own memory over the best from another's. A node
 * without CPUs may rightly be faster: on-package memory is one. 1 at most.
 */
static double own_over_others(const struct figure *cells, int count)
{
	double ratio = 1;

	for (const struct figure *own = cells; own < cells + count; own++) {
		if (own->row != own->column)
			continue;
		for (const struct figure *cell = cells; cell < cells + count; cell++)
			if (cell->row == own->row && has_node(cpu_nodes(), cell->column))
				ratio = fmin(ratio, greatest(&own->rates) / greatest(&cell->rates));
	}
	return ratio;
}

static void matrix(void)
{
	static struct figure cells[MATRIX_NODES * MATRIX_NODES];
	const struct node_list rows = matrix_nodes(cpu_nodes());
	const struct node_list columns = matrix_nodes(memory_nodes());
	const struct cores *readers[MATRIX_NODES] = { 0 };
	const struct arrays *arrays[MATRIX_NODES];
	const struct cores *fillers = cores_of(home_node(), CORE_LIMIT);
	size_t bytes = 0;
	int count = 0;

	for (int row = 0; row < rows.count; row++) {
		readers[row] = cores_of(rows.ids[row], CORE_LIMIT);
		bytes = MAX(bytes, bytes_to_outgrow(readers[row]));
	}
	for (int column = 0; column < columns.count; column++)
		arrays[column] = arrays_on(columns.ids[column], READ, bytes, fillers);
	for (int row = 0; row < rows.count; row++)
		for (int column = 0; column < columns.count; column++)
			cells[count++] = (struct figure){
				.row = rows.ids[row],
				.column = columns.ids[column],
				.stream = make_stream(readers[row], arrays[column]),
			};
	start_timing();
	choose_kernel(&cells->stream);
	for (int i = 0; i < count; i++)
		cells[i].stream.kernel = cells->stream.kernel;
	take_rounds(cells, count);
	for (int i = 0; i < count; i++)
		truth_cell("node-to-node", cells[i].row, cells[i].column, cells[i].rates.of_round,
			   ROUNDS);
	truth_value("own_over_others", own_over_others(cells, count));
	finish(cells, count);
}

static void loaded(void)
{
	int node = home_node();
	struct latency latency = { .chain = make_memory_chain(node),
				   .duration = sample_nanoseconds(2) };
	struct samples idle, busy;
	struct figure load;
	const struct cores *cores = cores_of(node, CORE_LIMIT);

	if (cores->count < 2)
		truth_skip("needs 2 physical cores on node %d", node);
	load = on_own_memory(node, CORE_LIMIT, READ);
	start_timing();
	choose_kernel(&load.stream);
	latency.load = &load.stream;
	for (int round = 0; round < ROUNDS; round++) {
		run_together(cores->cpus, 1, chase_or_sweep, &latency);
		idle.of_round[round] = latency.nanoseconds;
		run_together(cores->cpus, cores->count, chase_or_sweep, &latency);
		busy.of_round[round] = latency.nanoseconds;
	}
	state_samples(&idle, "idle");
	state_samples(&busy, "loaded");
	truth_value("rise", least(&busy) / least(&idle));
	finish(&load, 1);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "read", reading },
		{ "write", writing },
		{ "copy", copying },
		{ "triad", triad },
		{ "matrix", matrix },
		{ "loaded", loaded },
		{ 0 },
	};
	static const struct setting settings[] = {
		{ "milliseconds", &milliseconds, 1, 3600000 },
		BUSY_SETTING,
		{ 0 },
	};

	return run_scenario(argc, argv, scenarios, settings);
}
