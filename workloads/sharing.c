/* Threads on separate cores that share cache lines in known ways. */
#include "support/arguments.h"
#include "support/crew.h"
#include "support/nodes.h"
#include "support/threads.h"
#include "support/truth.h"

#include <stdbool.h>

/* Not a multiple of any likely sampling period. */
#define LINE_TURN_NANOSECONDS 1730000
#define SPINS_PER_CHUNK 100000
#define MIX_BLOCK 1024
#define LEAST_HANDOFFS_PER_MILLISECOND 500

enum spread {
	SPREAD_ANYWHERE,
	SPREAD_ONE_NODE,
	SPREAD_TWO_NODES,
};

struct line {
	_Alignas(PADDING) volatile uint64_t words[CREW_LIMIT];
};

static struct line counters, padded_counters[CREW_LIMIT], lines[3];
static struct member members[CREW_LIMIT];
static struct crew_plan plan = { .milliseconds = 250, .overlap = 80 };
static long padded, spread, handoffs, sockets = 1, readers = CREW_LIMIT - 1;

static uint32_t add_atomically(struct member *member, uint32_t count, uint64_t now)
{
	volatile uint64_t *word = member->word;

	(void)now;
	for (uint32_t i = 0; i < count; i++)
		__atomic_fetch_add(word, 1, __ATOMIC_RELAXED);
	return count;
}

static uint32_t increment(struct member *member, uint32_t count, uint64_t now)
{
	volatile uint64_t *word = member->word;

	(void)now;
	for (uint32_t i = 0; i < count; i++)
		(*word)++;
	return count;
}

static uint32_t read_word(struct member *member, uint32_t count, uint64_t now)
{
	const volatile uint64_t *word = member->word;

	(void)now;
	for (uint32_t i = 0; i < count; i++)
		(void)*word;
	return count;
}

/* Every thread picks its line from the clock, so all are on the same one whatever their speed. */
static uint32_t add_to_line_in_turn(struct member *member, uint32_t count, uint64_t now)
{
	static const int turns[] = { 0, 1, 0, 2, 0, 1 };
	size_t turn = now / LINE_TURN_NANOSECONDS % (sizeof(turns) / sizeof(*turns));

	member->word = &lines[turns[turn]].words[member - members];
	return add_atomically(member, count, now);
}

/* The word counts hand-offs. The first thread answers even values, and the second odd ones. */
static uint32_t hand_off(struct member *member, uint32_t count, uint64_t now)
{
	uint64_t mine = member->done * 2 + (uint64_t)(member - members);
	volatile uint64_t *word = member->word;
	uint32_t done = 0;

	(void)now;
	for (int spins = 0; done < count && spins < SPINS_PER_CHUNK; spins++) {
		if (*word == mine) {
			*word = mine + 1;
			mine += 2;
			done++;
		}
	}
	return done;
}

/*
 * Three loads to each store; three blocks on the first word to each on the second. Long blocks
 * keep a sampler's skid from moving stores between the words.
 */
static uint32_t load_and_store(struct member *member, uint32_t count, uint64_t now)
{
	volatile uint64_t *word = &counters.words[member->done / MIX_BLOCK % 4 == 3];

	(void)now;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t sum = *word;

		sum += *word;
		sum += *word;
		*word = sum;
	}
	return count;
}

/*
 * The counters' page goes to the first thread's node, and stays there whatever NUMA balancing would
 * like: AMD calls a cache far or near by the page's node. The main thread goes there too, or the
 * first transfer of the line that it clears could be a remote one.
 */
static int settle_on_home_node(void)
{
	int node = home_node();

	pin_to_node(node);
	bind_pages(&counters, sizeof(counters), node);
	return node;
}

/* With two nodes, the first CPU is on one and the rest are on the other. */
static int pick_cpus(int *cpus, int wanted)
{
	int node;

	if (spread == SPREAD_ANYWHERE && sockets == 1)
		return pick_rivals(cpus, wanted, -1);
	node = settle_on_home_node();
	if (spread == SPREAD_ONE_NODE)
		return pick_rivals(cpus, wanted, node);
	pick_cores(cpus, 1, node);
	node = sockets == 2 ? node_in_other_socket(cpu_nodes(), cpus[0])
			    : farthest_node(cpu_nodes(), node);
	return node < 0 ? 1 : 1 + pick_rivals(cpus + 1, wanted - 1, node);
}

/* Gives each member a core, a name and a word of its own. Returns how many there are. */
static int enlist(int least, int most, uint32_t (*work)(struct member *, uint32_t, uint64_t))
{
	static const char *const names[CREW_LIMIT] = { "first", "second", "third", "fourth" };
	int cpus[CREW_LIMIT], count = pick_cpus(cpus, most);

	if (count < least)
		truth_skip("needs %d physical cores%s, and may use %d", least,
			   spread == SPREAD_ANYWHERE ? "" : " on the nodes asked for", count);
	for (int i = 0; i < count; i++) {
		members[i].name = names[i];
		members[i].cpu = cpus[i];
		members[i].work = work;
		members[i].word = padded ? padded_counters[i].words : &counters.words[i];
		*members[i].word = 0;
		truth_line("value %s.node %d", names[i], node_of_cpu(cpus[i]));
	}
	return count;
}

static void state_touches(const struct member *member, const char *object, size_t offset,
			  uint64_t reads, uint64_t writes)
{
	truth_touch(member->name, object, offset, sizeof(uint64_t), 'r', reads);
	if (writes)
		truth_touch(member->name, object, offset, sizeof(uint64_t), 'w', writes);
}

/* Runs members that each stay on one word of the object "counters". */
static void run_on_counters(int count)
{
	const struct line *object = padded ? padded_counters : &counters;
	uint64_t operations = 0;
	int node;

	truth_object("counters", object, padded ? count * sizeof(*object) : sizeof(object->words));
	run_crew(members, count, &plan);
	for (int i = 0; i < count; i++) {
		state_touches(&members[i], "counters",
			      (uintptr_t)members[i].word - (uintptr_t)object, members[i].done,
			      members[i].work == read_word ? 0 : members[i].done);
		operations += members[i].done;
	}
	truth_value("operations", (double)operations);
	node = node_of_page(object);
	if (node >= 0)
		truth_value("counters.node", node);
}

static void run_on_one_word(int count)
{
	for (int i = 1; i < count; i++)
		members[i].word = members[0].word;
	run_on_counters(count);
}

static void atomic_writers(void)
{
	run_on_counters(enlist(2, 2, add_atomically));
}

static void plain_writers(void)
{
	run_on_counters(enlist(2, 2, increment));
}

static void writer_and_readers(void)
{
	int count = enlist(2, 1 + readers, read_word);

	members[0].work = add_atomically;
	run_on_counters(count);
}

static void true_sharing(void)
{
	run_on_one_word(enlist(2, 2, add_atomically));
}

static void read_only(void)
{
	run_on_counters(enlist(2, 2, read_word));
}

static void ping_pong(void)
{
	int count = enlist(2, 2, hand_off);

	if (handoffs) {
		plan.operations = handoffs / 2;
		plan.milliseconds += 1000 + handoffs / LEAST_HANDOFFS_PER_MILLISECOND;
	}
	run_on_one_word(count);
	truth_value("handoffs", (double)(members[0].done + members[1].done));
}

static void three_lines(void)
{
	static const char *const names[] = { "hot", "warm", "cool" };
	int count = enlist(2, 2, add_to_line_in_turn);

	for (int line = 0; line < 3; line++)
		truth_object(names[line], &lines[line], sizeof(lines[line].words));
	run_crew(members, count, &plan);
	for (int line = 0; line < 3; line++) {
		truth_line("value %s.share %.6f", names[line], (3 - line) / 6.0);
		for (int i = 0; i < count; i++)
			state_touches(&members[i], names[line], i * sizeof(uint64_t),
				      lines[line].words[i], lines[line].words[i]);
	}
}

static void mix(void)
{
	uint64_t round = 4 * MIX_BLOCK, done, seldom;

	truth_object("counters", &counters, sizeof(counters.words));
	run_crew(members, enlist(1, 1, load_and_store), &plan);
	done = members[0].done;
	seldom = done / round * MIX_BLOCK;
	if (done % round > round - MIX_BLOCK)
		seldom += done % round - (round - MIX_BLOCK);
	state_touches(members, "counters", 0, 3 * (done - seldom), done - seldom);
	state_touches(members, "counters", sizeof(uint64_t), 3 * seldom, seldom);
	truth_value("loads", 3 * (double)done);
	truth_value("stores", (double)done);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "atomic-writers", atomic_writers },
		{ "plain-writers", plain_writers },
		{ "writer-and-readers", writer_and_readers },
		{ "true-sharing", true_sharing },
		{ "read-only", read_only },
		{ "three-lines", three_lines },
		{ "ping-pong", ping_pong },
		{ "mix", mix },
		{ 0 },
	};
	static const struct setting settings[] = {
		{ "padded", &padded, 0, 1 },
		{ "milliseconds", &plan.milliseconds, 1, 3600000 },
		{ "operations", &plan.operations, 0, 1000000000000 },
		{ "handoffs", &handoffs, 0, 1000000000 },
		{ "overlap", &plan.overlap, 0, 100 },
		{ "crowding", &plan.crowding, 0, 1 },
		{ "readers", &readers, 1, CREW_LIMIT - 1 },
		{ "nodes", &spread, SPREAD_ANYWHERE, SPREAD_TWO_NODES },
		{ "sockets", &sockets, 1, 2 },
		{ 0 },
	};

	return run_scenario(argc, argv, scenarios, settings);
}
