#include "c2c/passes/detail.h"

#include "base/array.h"
#include "decode/payload.h"

/* Consecutive samples of a line that the judge hears together: see lm_line_detail.stride. */
#define STRETCH 32

/* Samples whose cache misses overlap: see lm_detail_count(). */
#define GROUP 32

static inline struct lm_row_key key_of(const struct lm_detail_counter *counter,
				       const struct lm_hot_sample *hot)
{
	unsigned int by = counter->coalesce;

	return (struct lm_row_key){
		.ip = by & LM_C2C_BY_IADDR ? hot->ip : 0,
		.object =
			by & LM_C2C_BY_DSO && hot->site->mapping ? hot->site->mapping->name : NULL,
		.line = hot->line->number,
		.pid = by & LM_C2C_BY_PID ? hot->pid : 0,
		.tid = by & LM_C2C_BY_TID ? hot->tid : 0,
		.offset = hot->address & (counter->line_size - 1),
		.heap_object = hot->heap_tag >= LM_FIRST_OBJECT_NUMBER ? hot->heap_tag : 0,
		.inexact = counter->inferred && hot->inferred->flags & LM_ACCESS_INEXACT,
	};
}

static inline struct lm_memo_place memo_of(struct lm_detail_counter *counter,
					   const struct lm_row_key *key)
{
	uint64_t hash = (key->ip + ((uint64_t)key->tid << 24)) * 0xbf58476d1ce4e5b9;

	return lm_memo_place(&counter->memo, hash + ((uint64_t)key->line << 8 | key->offset));
}

static void start_row(struct lm_detail_counter *counter, struct lm_row *row,
		      const struct lm_hot_sample *hot, const struct lm_access *access)
{
	struct lm_line_detail *detail = hot->line;

	row->site = hot->site;
	row->store = hot->store;
	row->stats.set = counter->classes;
	row->access = *access;
	row->access.address = hot->address;
	row->data = hot->data;
	row->heap_tag = hot->heap_tag;
	row->pid = hot->pid;
	row->tid = hot->tid;
	row->next = detail->last_row;
	detail->last_row = row - (struct lm_row *)counter->rows.entries + 1;
	if (detail->row_count++)
		return;
	detail->line.address = hot->address - row->key.offset;
	detail->line.pid = hot->pid;
	detail->mapping = hot->data;
}

static int follow_physical(struct lm_tally_store *store, struct lm_physical_trail *trail,
			   uint64_t address, int node)
{
	trail->changes += trail->last != address;
	trail->last = address;
	return lm_tally_in(store, &trail->nodes, node) ? 0 : -ENOMEM;
}

static int count_placement(struct lm_detail_counter *counter, uint64_t address, struct lm_row *row,
			   struct lm_line_detail *detail)
{
	int node = lm_topology_node_of_address(counter->topology, address);

	if (node >= 0 && (follow_physical(&counter->tallies, &row->physical, address, node) ||
			  follow_physical(&counter->tallies, &detail->physical, address, node)))
		return -ENOMEM;
	return 0;
}

static int count_in_row(struct lm_tally_store *store, const struct lm_hot_sample *hot,
			uint64_t metric, struct lm_row *row)
{
	const struct lm_abacus_count thread = { hot->tid, hot->pid, hot->load, hot->store };
	const struct lm_abacus_count cpu = { hot->cpu, 0, metric, hot->store };
	struct lm_tally_entry *stack;

	if (lm_abacus_add(store, &row->threads, thread) || lm_abacus_add(store, &row->cpus, cpu) ||
	    lm_stats_add_in(store, &row->stats, hot->class, hot->weight))
		return -ENOMEM;
	row->metric += metric;
	if (!hot->frame)
		return 0;
	stack = lm_tally_in(store, &row->stacks, hot->frame);
	if (!stack)
		return -ENOMEM;
	stack->first++;
	return 0;
}

static struct lm_judge *find_judge(unsigned int line_size, const struct lm_hot_sample *hot,
				   struct lm_line_detail *detail)
{
	bool private = hot->data ? !hot->data->shared && hot->data->space
				 : lm_is_stray(hot->data, hot->address);
	uint32_t owner = private ? hot->pid : 0;
	struct lm_copy *copy;

	for (size_t i = 0; i < detail->copy_count; i++) {
		if (detail->copies[i].owner == owner)
			return detail->copies[i].judge;
	}
	copy = lm_array_append(&detail->copies, &detail->copy_count, &detail->copy_capacity,
			       sizeof(*copy));
	if (!copy)
		return NULL;
	*copy = (struct lm_copy){ owner, lm_judge_new(line_size) };
	return copy->judge;
}

/* An instruction shows the write of an atomic add, whose store AMD hardware seldom samples. */
static int testify(const struct lm_detail_counter *counter, const struct lm_hot_sample *hot,
		   const struct lm_access *access)
{
	struct lm_judge *judge = find_judge(counter->line_size, hot, hot->line);
	struct lm_judge_access testimony = {
		.time = hot->time,
		.cost = counter->inferred ? hot->weight : hot->transfer,
		.ip = hot->ip,
		.tid = hot->tid,
		.cpu = hot->cpu,
		.offset = hot->address & (counter->line_size - 1),
		.width = access->width,
		.flags = access->flags | hot->load * LM_ACCESS_READ | hot->store * LM_ACCESS_WRITE,
		.role = counter->inferred ? access->role : 0,
	};

	return judge ? lm_judge_add(judge, &testimony) : -ENOMEM;
}

static int count_sample(struct lm_detail_counter *counter, const struct lm_hot_sample *hot,
			struct lm_row *row)
{
	const struct lm_access *access =
		counter->inferred ? hot->inferred : &hot->site->operands[hot->store];
	struct lm_line_detail *line = hot->line;

	if (!row->stats.set)
		start_row(counter, row, hot, access);
	row->size = MAX(row->size, hot->width);
	if (count_in_row(&counter->tallies, hot, counter->inferred ? hot->weight : hot->metric,
			 row) ||
	    (hot->physical_address && count_placement(counter, hot->physical_address, row, line)))
		return -ENOMEM;
	if (line->position == (uint64_t)line->stride * STRETCH)
		line->position = 0;
	if (line->position++ >= STRETCH || (!hot->load && !hot->store && !counter->inferred))
		return 0;
	return testify(counter, hot, access);
}

static int count_group(struct lm_detail_counter *counter, const void *const *samples, size_t count)
{
	struct lm_table *table = &counter->rows;
	struct lm_row_key keys[GROUP];
	struct lm_row *rows[GROUP];

	/* Rows then stay where they are. */
	if (lm_array_reserve(&table->entries, &table->capacity, table->count + count,
			     sizeof(**rows)))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		struct lm_row_key key = key_of(counter, samples[i]);

		keys[i] = key;
		rows[i] = (struct lm_row *)table->entries + lm_memo_guess(memo_of(counter, &key));
		__builtin_prefetch(&rows[i]->key);
		__builtin_prefetch(&rows[i]->stats.tally.count);
		__builtin_prefetch(&rows[i]->cpus.width);
	}
	for (size_t i = 0; i < count; i++) {
		const struct lm_hot_sample *hot = samples[i];

		if (!table->count || memcmp(&rows[i]->key, &keys[i], sizeof(*keys)) != 0)
			rows[i] = lm_memo_add(memo_of(counter, &keys[i]), table, &keys[i],
					      sizeof(*keys));
		if (!rows[i])
			return -ENOMEM;
		lm_tally_prefetch(&rows[i]->stats.tally, hot->class);
		lm_abacus_prefetch(&rows[i]->threads, hot->tid);
		lm_abacus_prefetch(&rows[i]->cpus, hot->cpu);
	}
	for (size_t i = 0; i < count; i++) {
		if (count_sample(counter, samples[i], rows[i]))
			return -ENOMEM;
	}
	return 0;
}

/*
 * Rows outgrow the processor's caches, and a sample needs a chain of loads to reach its counts.
 * Each link is fetched for a group of samples before the next, so that their misses overlap.
 */
int lm_detail_count(void *user, const void *const *samples, size_t count)
{
	for (size_t first = 0; first < count; first += GROUP) {
		if (count_group(user, samples + first, MIN(count - first, GROUP)))
			return -ENOMEM;
	}
	return 0;
}

void lm_detail_counter_release(struct lm_detail_counter *counter)
{
	lm_arena_release(&counter->tallies.arena);
	lm_table_release(&counter->rows);
}

void lm_line_detail_release(struct lm_line_detail *detail)
{
	if (!detail)
		return;
	for (size_t i = 0; i < detail->copy_count; i++)
		lm_judge_free(detail->copies[i].judge);
	free(detail->copies);
	lm_tally_release(&detail->stats.tally);
}
