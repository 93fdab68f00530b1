#include "c2c/publish/publish_access.h"

#include "c2c/passes/observe.h"
#include "c2c/publish/naming.h"
#include "machine/cpu_map.h"

#define AUTO_TALLY __attribute__((cleanup(lm_tally_release))) struct lm_tally

int lm_c2c_publish_placement(struct lm_c2c *c2c, const struct lm_physical_trail *trail,
			     const struct lm_c2c_placement **placement)
{
	struct lm_c2c_placement *made = lm_c2c_allocate(c2c, 1, sizeof(*made));
	int *nodes = lm_c2c_allocate(c2c, trail->nodes.count, sizeof(*nodes));

	if (!made || !nodes)
		return -ENOMEM;
	for (uint32_t i = 0; i < trail->nodes.count; i++)
		nodes[i] = trail->nodes.entries[i].id;
	*made = (struct lm_c2c_placement){ nodes, trail->nodes.count, trail->changes };
	*placement = made;
	return 0;
}

/*
 * What the accesses of one line have in common for each thread, found once: by tid, the thread's
 * name and the bytes on which the judge saw it while the line was contended.
 */
static const struct lm_tally_entry *describe_thread(const struct lm_c2c *c2c,
						    const struct lm_judgement *judgement,
						    struct lm_tally *known, pid_t tid)
{
	struct lm_tally_entry *entry = lm_tally_at(known, tid);

	if (!entry || entry->tag)
		return entry;
	entry->tag = 1;
	entry->first = lm_c2c_thread_number(c2c, tid);
	for (size_t i = 0; i < judgement->party_count; i++) {
		if ((pid_t)judgement->parties[i].tid == tid)
			entry->second = judgement->parties[i].read | judgement->parties[i].written;
	}
	return entry;
}

/* A thread has the same small counts in many accesses, and those then share one description. */
static const struct lm_c2c_thread *publish_thread(struct lm_c2c *c2c, struct lm_c2c_thread thread)
{
	uint64_t mixed = (uint32_t)thread.tid ^ thread.reads << 24 ^ thread.writes << 44;
	const struct lm_c2c_thread **recent = &c2c->recent_threads[lm_hash_to_bits(
		mixed << 1 | thread.contends, LM_RECENT_THREAD_BITS)];
	const struct lm_c2c_thread *known = *recent;
	struct lm_c2c_thread *made;

	if (known && known->tid == thread.tid && known->pid == thread.pid &&
	    known->reads == thread.reads && known->writes == thread.writes &&
	    known->contends == thread.contends)
		return known;
	made = lm_c2c_allocate(c2c, 1, sizeof(*made));
	if (made)
		*made = thread;
	return *recent = made;
}

static int publish_threads(struct lm_c2c *c2c, const struct lm_judgement *judgement,
			   struct lm_tally *known, const struct lm_row *row,
			   struct lm_c2c_access *access)
{
	const struct lm_c2c_thread **list =
		lm_c2c_allocate(c2c, lm_abacus_room(&row->threads), sizeof(*list));
	unsigned int bit = row->key.offset / MAX(c2c->totals.line_size / 64, 1);

	if (!list)
		return -ENOMEM;
	access->threads = list;
	LM_FOREACH_COUNT(count, &row->threads) {
		const struct lm_tally_entry *about =
			describe_thread(c2c, judgement, known, count->id);
		const struct lm_c2c_thread thread = {
			.pid = count->tag,
			.tid = count->id,
			.name = about ? lm_c2c_thread_name(c2c, about->first) : NULL,
			.reads = count->first,
			.writes = count->second,
			.contends = access->checks_nil ? judgement->party_count
						       : about && about->second >> bit & 1,
		};

		if (!about || !(list[access->thread_count++] = publish_thread(c2c, thread)))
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

/* Thousands of accesses have the same few sets. */
static const struct lm_cpu_map *publish_cpus(struct lm_c2c *c2c, const struct lm_cpu *cpus,
					     size_t count)
{
	struct lm_cpu_map map = { .count = count };

	map.cpus = (struct lm_cpu *)lm_pool_intern(&c2c->pool, cpus, count * sizeof(*cpus));
	return map.cpus ? lm_pool_intern(&c2c->pool, &map, sizeof(map)) : NULL;
}

/* Those of @all that are on @node. @scratch has room for them. */
static const struct lm_cpu_map *cpus_on(struct lm_c2c *c2c, const struct lm_cpu_map *all, int node,
					struct lm_cpu *scratch)
{
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++) {
		scratch[count] = all->cpus[i];
		count += node_of(c2c, all->cpus[i].number) == node;
	}
	return publish_cpus(c2c, scratch, count);
}

static int publish_nodes(struct lm_c2c *c2c, const struct lm_row *row, struct lm_c2c_access *access)
{
	AUTOFREE struct lm_cpu *cpus = malloc((lm_abacus_room(&row->cpus) + 1) * sizeof(*cpus));
	AUTO_TALLY sums = { 0 };
	const struct lm_c2c_node **list;
	struct lm_c2c_node *nodes;
	size_t count = 0;

	LM_FOREACH_COUNT(cpu, &row->cpus) {
		struct lm_tally_entry *sum = lm_tally_at(&sums, node_of(c2c, cpu->id));

		if (!sum || !cpus)
			return -ENOMEM;
		sum->first += cpu->first;
		sum->second += cpu->second;
		if (cpu->id >= 0 && cpu->id < LM_CPU_LIMIT)
			cpus[count++].number = cpu->id;
	}
	lm_tally_compact(&sums);
	list = lm_c2c_allocate(c2c, sums.count, sizeof(*list));
	nodes = lm_c2c_allocate(c2c, sums.count, sizeof(*nodes));
	access->cpus = cpus ? publish_cpus(c2c, cpus, count) : NULL;
	if (!list || !nodes || !access->cpus)
		return -ENOMEM;
	for (uint32_t i = 0; i < sums.count; i++) {
		const struct lm_tally_entry *sum = &sums.entries[i];

		nodes[i] = (struct lm_c2c_node){
			.id = sum->id,
			.cpus = sums.count == 1 ? access->cpus
						: cpus_on(c2c, access->cpus, sum->id, cpus),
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

static int publish_stack(struct lm_c2c *c2c, const struct lm_tally_entry *entry,
			 struct lm_c2c_stack *stack)
{
	const struct lm_frame *outermost = lm_c2c_frame(c2c, entry->id), *frame;
	const struct lm_c2c_code **list;
	size_t depth = 0;

	for (frame = outermost; frame; frame = lm_c2c_frame(c2c, frame->callee))
		depth++;
	list = lm_c2c_allocate(c2c, depth, sizeof(*list));
	if (!list)
		return -ENOMEM;
	*stack = (struct lm_c2c_stack){ entry->first, list, depth };
	for (frame = outermost; frame; frame = lm_c2c_frame(c2c, frame->callee)) {
		if (lm_c2c_name_site(c2c, frame->site, false))
			return -ENOMEM;
		list[--depth] = &frame->site->code;
	}
	return 0;
}

/* The stacks lie in one array, in the order in which they were first seen. */
static int by_samples(const void *a, const void *b)
{
	const struct lm_c2c_stack *left = *(struct lm_c2c_stack *const *)a;
	const struct lm_c2c_stack *right = *(struct lm_c2c_stack *const *)b;

	return COMPARE(right->samples, left->samples) ?: COMPARE(left, right);
}

static int publish_stacks(struct lm_c2c *c2c, const struct lm_row *row,
			  struct lm_c2c_access *access)
{
	const struct lm_c2c_stack **list = lm_c2c_allocate(c2c, row->stacks.count, sizeof(*list));
	struct lm_c2c_stack *stacks = lm_c2c_allocate(c2c, row->stacks.count, sizeof(*stacks));

	if (!list || !stacks)
		return -ENOMEM;
	for (uint32_t i = 0; i < row->stacks.count; i++) {
		if (publish_stack(c2c, &row->stacks.entries[i], &stacks[i]))
			return -ENOMEM;
		list[i] = &stacks[i];
	}
	qsort(list, row->stacks.count, sizeof(*list), by_samples);
	access->stacks = list;
	access->stack_count = row->stacks.count;
	return 0;
}

/* Inferred accesses always name a few callers; whole chains come with ticks that have them too. */
static bool shows_stacks(const struct lm_c2c *c2c)
{
	return c2c->options.call_graphs &&
	       (!lm_c2c_is_inferred(c2c) ||
		lm_recording_event_at(c2c->recording, 0)->attr->sample_type &
			PERF_SAMPLE_CALLCHAIN);
}

static struct lm_c2c_access *publish_access(struct lm_c2c *c2c, const struct lm_line_detail *detail,
					    struct lm_tally *known, const struct lm_row *row,
					    const struct lm_field **field)
{
	struct lm_c2c_access *access = lm_c2c_allocate(c2c, 1, sizeof(*access));

	if (!access)
		return NULL;
	*access = (struct lm_c2c_access){
		.offset = row->key.offset,
		.size = row->key.inexact ? 0 : row->size,
		.code = &row->site->code,
		.pid = row->pid,
		.tid = row->tid,
		.reads = lm_c2c_count(&row->stats, LM_C2C_LOAD),
		.writes = lm_c2c_count(&row->stats, LM_C2C_STORE),
		.metric = row->metric,
		.stats = &row->stats,
		.checks_nil = row->access.flags & LM_ACCESS_NIL_CHECK,
	};
	access->in_pareto = access->writes || access->metric || lm_c2c_is_inferred(c2c);
	if (lm_c2c_name_access(c2c, row, access, field) ||
	    lm_c2c_name_site(c2c, row->site, !c2c->options.no_source) ||
	    lm_c2c_publish_placement(c2c, &row->physical, &access->placement) ||
	    publish_threads(c2c, &detail->judgement, known, row, access) ||
	    publish_nodes(c2c, row, access) || lm_c2c_credit_caller(c2c, row, access) ||
	    (shows_stacks(c2c) && publish_stacks(c2c, row, access)))
		return NULL;
	return access;
}

/* Under a local or remote display, the other kind of HITM breaks ties. */
static int by_offset(const void *a, const void *b)
{
	const struct lm_row *left = *(struct lm_row *const *)a, *right = *(struct lm_row *const *)b;

	return COMPARE(left->key.offset, right->key.offset) ?:
	       COMPARE(right->metric, left->metric) ?:
	       COMPARE(lm_c2c_count(&right->stats, LM_C2C_TOT_HITM),
		       lm_c2c_count(&left->stats, LM_C2C_TOT_HITM)) ?:
	       COMPARE(left->key.pid, right->key.pid) ?: COMPARE(left->key.tid, right->key.tid) ?:
	       COMPARE(left->key.ip, right->key.ip) ?: COMPARE(left, right);
}

static bool has_thread(const struct lm_row *row, pid_t tid)
{
	LM_FOREACH_COUNT(thread, &row->threads) {
		if (thread->id == tid)
			return true;
	}
	return false;
}

static bool is_placed_within(const struct lm_line_detail *detail, const struct lm_row *vague,
			     pid_t tid)
{
	LM_FOREACH_ROW(row, detail) {
		if (!row->key.inexact &&
		    (unsigned int)(row->key.offset - vague->key.offset) < vague->size &&
		    has_thread(row, tid))
			return true;
	}
	return false;
}

/* A watchpoint hit that gives only its word adds nothing once its threads are placed in it. */
static bool is_superseded(const struct lm_line_detail *detail, const struct lm_row *row)
{
	if (!row->key.inexact)
		return false;
	LM_FOREACH_COUNT(thread, &row->threads) {
		if (!is_placed_within(detail, row, thread->id))
			return false;
	}
	return true;
}

int lm_c2c_publish_accesses(struct lm_c2c *c2c, struct lm_line_detail *detail)
{
	const struct lm_c2c_access **list = lm_c2c_allocate(c2c, detail->row_count, sizeof(*list));
	AUTOFREE const struct lm_row **rows = calloc(detail->row_count + 1, sizeof(*rows));
	AUTOFREE const struct lm_field **fields = calloc(detail->row_count + 1, sizeof(*fields));
	AUTO_TALLY known = { 0 };
	size_t count = 0;

	if (!list || !rows || !fields)
		return -ENOMEM;
	LM_FOREACH_ROW(row, detail) {
		if (!is_superseded(detail, row))
			rows[count++] = row;
	}
	qsort(rows, count, sizeof(*rows), by_offset);
	for (size_t i = 0; i < count; i++) {
		list[i] = publish_access(c2c, detail, &known, rows[i], &fields[i]);
		if (!list[i])
			return -ENOMEM;
	}
	detail->line.accesses = list;
	detail->line.access_count = count;
	return lm_c2c_name_line(c2c, detail, fields);
}
