#include "c2c/publish/crowd.h"

#include "c2c/passes/observe.h"
#include "helper_thread.h"
#include "machine/cpu_map.h"

#define AUTO_TALLY __attribute__((cleanup(lm_tally_release))) struct lm_tally

#define RECENT_THREAD_BITS 12
#define ANY_NODE INT64_MIN
/* With so many rows on its track, a second thread pays for its start. */
#define MANY_ROWS 500

struct subset {
	struct subset_key {
		const struct lm_cpu *cpus;
		int64_t node;
	} key;
	const struct lm_cpu_map *map;
};

/* Does the lines of one of the relay's tracks, and changes nothing that the other's reads. */
struct maker {
	const struct lm_c2c *c2c;
	size_t track;
	struct lm_crowd_store store;
	struct lm_table subsets;
	int result;
	const struct lm_c2c_thread *recent_threads[1 << RECENT_THREAD_BITS];
};

static void *allocate(struct maker *maker, size_t count, size_t size)
{
	return lm_arena_allocate(&maker->store.pool.arena, count, size);
}

/*
 * What the accesses of one line have in common for each thread, found once: by tid, the number
 * of the thread's name plus one, and the bytes on which the judge saw it while the line was
 * contended.
 */
static const struct lm_tally_entry *describe_thread(const struct lm_c2c *c2c,
						    const struct lm_judgement *judgement,
						    struct lm_tally *known, pid_t tid)
{
	struct lm_tally_entry *entry = lm_tally_at(known, tid);

	if (!entry || entry->first)
		return entry;
	entry->first = lm_c2c_thread_number(c2c, tid) + 1;
	for (size_t i = 0; i < judgement->party_count; i++) {
		if ((pid_t)judgement->parties[i].tid == tid)
			entry->second = judgement->parties[i].read | judgement->parties[i].written;
	}
	return entry;
}

/* A thread has the same small counts in many accesses, and those then share one description. */
static const struct lm_c2c_thread *publish_thread(struct maker *maker, struct lm_c2c_thread thread,
						  size_t name_number)
{
	uint64_t mixed = (uint32_t)thread.tid ^ thread.reads << 24 ^ thread.writes << 44;
	const struct lm_c2c_thread **recent = &maker->recent_threads[lm_hash_to_bits(
		mixed << 1 | thread.contends, RECENT_THREAD_BITS)];
	const struct lm_c2c_thread *known = *recent;
	struct lm_c2c_thread *made;

	if (known && known->tid == thread.tid && known->pid == thread.pid &&
	    known->reads == thread.reads && known->writes == thread.writes &&
	    known->contends == thread.contends)
		return known;
	made = lm_arena_allocate(&maker->store.threads, 1, sizeof(*made));
	thread.name = lm_c2c_thread_name(maker->c2c, name_number);
	if (made)
		*made = thread;
	return *recent = made;
}

static int publish_threads(struct maker *maker, const struct lm_judgement *judgement,
			   struct lm_tally *known, const struct lm_row *row,
			   struct lm_c2c_access *access)
{
	const struct lm_c2c_thread **list =
		allocate(maker, lm_abacus_room(&row->threads), sizeof(*list));
	const struct lm_c2c *c2c = maker->c2c;
	unsigned int bit = row->key.offset / MAX(c2c->totals.line_size / 64, 1);

	if (!list)
		return -ENOMEM;
	access->threads = list;
	LM_FOREACH_COUNT(at, &row->threads) {
		const struct lm_tally_entry *about =
			describe_thread(c2c, judgement, known, at.count.id);
		struct lm_c2c_thread thread = {
			.pid = at.count.tag,
			.tid = at.count.id,
			.reads = at.count.first,
			.writes = at.count.second,
		};

		if (!about)
			return -ENOMEM;
		thread.contends =
			access->checks_nil ? judgement->party_count : about->second >> bit & 1;
		list[access->thread_count] = publish_thread(maker, thread, about->first - 1);
		if (!list[access->thread_count++])
			return -ENOMEM;
	}
	return 0;
}

static int node_of(const struct lm_c2c *c2c, int cpu)
{
	const struct lm_cpu_place *place =
		lm_topology_place(c2c->totals.topology, (struct lm_cpu){ cpu });

	return place ? place->node : -1;
}

/* Those of @count interned @cpus that are on @node. Many accesses have the same few sets. */
static const struct lm_cpu_map *cpus_on(struct maker *maker, const struct lm_cpu *cpus,
					size_t count, int64_t node, struct lm_cpu *scratch)
{
	struct subset *subset = lm_table_add(&maker->subsets, &(struct subset_key){ cpus, node });
	struct lm_pool *pool = &maker->store.pool;
	struct lm_cpu_map map = { 0 };

	if (!subset || subset->map)
		return subset ? subset->map : NULL;
	for (size_t i = 0; i < count; i++) {
		scratch[map.count] = cpus[i];
		map.count += node == ANY_NODE || node_of(maker->c2c, cpus[i].number) == node;
	}
	map.cpus = (struct lm_cpu *)lm_pool_intern(pool, scratch, map.count * sizeof(*cpus));
	return subset->map = map.cpus ? lm_pool_intern(pool, &map, sizeof(map)) : NULL;
}

static int publish_nodes(struct maker *maker, const struct lm_row *row,
			 struct lm_c2c_access *access)
{
	AUTOFREE struct lm_cpu *cpus = malloc((lm_abacus_room(&row->cpus) + 1) * sizeof(*cpus));
	AUTO_TALLY sums = { 0 };
	const struct lm_c2c_node **list;
	struct lm_c2c_node *nodes;
	const struct lm_cpu *all;
	size_t count = 0;

	LM_FOREACH_COUNT(cpu, &row->cpus) {
		struct lm_tally_entry *sum = lm_tally_at(&sums, node_of(maker->c2c, cpu.count.id));

		if (!sum || !cpus)
			return -ENOMEM;
		sum->first += cpu.count.first;
		sum->second += cpu.count.second;
		if (cpu.count.id >= 0 && cpu.count.id < LM_CPU_LIMIT)
			cpus[count++].number = cpu.count.id;
	}
	lm_tally_compact(&sums);
	list = allocate(maker, sums.count, sizeof(*list));
	nodes = allocate(maker, sums.count, sizeof(*nodes));
	all = cpus ? lm_pool_intern(&maker->store.pool, cpus, count * sizeof(*cpus)) : NULL;
	access->cpus = all ? cpus_on(maker, all, count, ANY_NODE, cpus) : NULL;
	if (!list || !nodes || !access->cpus)
		return -ENOMEM;
	for (uint32_t i = 0; i < sums.count; i++) {
		const struct lm_tally_entry *sum = &sums.entries[i];

		nodes[i] = (struct lm_c2c_node){
			.id = sum->id,
			.cpus = sums.count == 1 ? access->cpus
						: cpus_on(maker, all, count, sum->id, cpus),
			.metric = sum->first,
			.stores = sum->second,
		};
		if (!nodes[i].cpus)
			return -ENOMEM;
		list[i] = &nodes[i];
	}
	access->nodes = list;
	access->node_count = sums.count;
	return 0;
}

static int publish_line(struct maker *maker, const struct lm_line_detail *detail)
{
	const struct lm_c2c_line *line = &detail->line;
	AUTO_TALLY known = { 0 };

	for (size_t i = 0; i < line->access_count; i++) {
		const struct lm_row *row = lm_row_of(line->accesses[i]);

		__builtin_prefetch(row->threads.cells);
		__builtin_prefetch(row->cpus.cells);
	}
	for (size_t i = 0; i < line->access_count; i++) {
		struct lm_c2c_access *access = (struct lm_c2c_access *)line->accesses[i];

		if (publish_threads(maker, &detail->judgement, &known, lm_row_of(access), access) ||
		    publish_nodes(maker, lm_row_of(access), access))
			return -ENOMEM;
	}
	return 0;
}

static void *publish_track(void *argument)
{
	struct maker *maker = argument;
	const struct lm_c2c *c2c = maker->c2c;

	for (size_t i = maker->track; !maker->result && i < c2c->detail_count; i += LM_RELAY_TRACKS)
		maker->result = publish_line(maker, &c2c->details[i]);
	lm_table_release(&maker->subsets);
	return NULL;
}

int lm_c2c_publish_crowds(struct lm_c2c *c2c)
{
	AUTOFREE struct maker *makers = calloc(LM_RELAY_TRACKS, sizeof(*makers));
	pthread_t helper;
	bool helped;
	int result = 0;

	if (!makers)
		return -ENOMEM;
	for (size_t i = 0; i < LM_RELAY_TRACKS; i++) {
		makers[i].c2c = c2c;
		makers[i].track = i;
		makers[i].subsets = LM_TABLE(struct subset_key, struct subset);
		lm_pool_init(&makers[i].store.pool);
	}
	helped = c2c->counters[0].rows.count >= MANY_ROWS &&
		 start_helper_thread(&helper, publish_track, makers);
	for (size_t i = helped; i < LM_RELAY_TRACKS; i++)
		publish_track(&makers[i]);
	if (helped)
		pthread_join(helper, NULL);
	for (size_t i = 0; i < LM_RELAY_TRACKS; i++) {
		c2c->crowds[i] = makers[i].store;
		result = result ?: makers[i].result;
	}
	return result;
}
