#include "c2c/passes/detail.h"

#include "base/array.h"
#include "c2c/tally/relay.h"
#include "decode/payload.h"

/* Consecutive samples of a line that the judge hears together: see lm_line_detail.stride. */
#define STRETCH 32

/* What holds for all samples of one call. As a local, it is not read anew after each store. */
struct batch {
	struct lm_detail_counter *counter;
	struct lm_line_detail *line;
	struct lm_memo_part memo;
	uint32_t number; /* of the line */
	unsigned int by;
	unsigned int offset_mask;
	bool inferred;
};

#define INLINED static inline __attribute__((always_inline))

INLINED struct lm_row_key key_of(const struct batch *batch, const struct lm_hot_sample *hot)
{
	uint32_t heap_tag = batch->inferred ? hot->inferred->heap_tag : 0;
	unsigned int by = batch->by;

	return (struct lm_row_key){
		.ip = by & LM_C2C_BY_IADDR ? hot->site->code.address : 0,
		.object =
			by & LM_C2C_BY_DSO && hot->site->mapping ? hot->site->mapping->name : NULL,
		.line = batch->number,
		.pid = by & LM_C2C_BY_PID ? hot->pid : 0,
		.tid = by & LM_C2C_BY_TID ? hot->tid : 0,
		.offset = hot->address & batch->offset_mask,
		.heap_object = heap_tag >= LM_FIRST_OBJECT_NUMBER ? heap_tag : 0,
		.inexact = batch->inferred && hot->inferred->access.flags & LM_ACCESS_INEXACT,
	};
}

/* In this form @key stays in registers. Stored in parts and loaded whole, it would stall. */
INLINED bool has_key(const struct lm_row *row, struct lm_row_key key)
{
	const struct lm_row_key *own = &row->key;

	return !((own->ip ^ key.ip) | (own->object != key.object) | (own->line ^ key.line) |
		 (own->pid ^ key.pid) | (own->tid ^ key.tid) | (own->offset ^ key.offset) |
		 (own->heap_object ^ key.heap_object) | (own->inexact ^ key.inexact));
}

INLINED struct lm_memo_place memo_of(const struct batch *batch, struct lm_row_key key)
{
	uint64_t thread = (uint32_t)key.pid + (uint32_t)key.tid;

	return lm_memo_place(batch->memo,
			     (key.ip + (thread << 24)) * 0xbf58476d1ce4e5b9 + key.offset);
}

static const struct lm_access *access_of(const struct lm_hot_sample *hot, bool inferred)
{
	return inferred ? &hot->inferred->access : &hot->site->operands[hot->kind.store];
}

static void start_row(struct lm_detail_counter *counter, struct lm_line_detail *detail,
		      struct lm_row *row, const struct lm_hot_sample *hot)
{
	row->site = hot->site;
	row->store = hot->kind.store;
	row->access = *access_of(hot, counter->inferred);
	row->access.address = hot->address;
	row->data = hot->data;
	row->heap_tag = counter->inferred ? hot->inferred->heap_tag : 0;
	row->pid = hot->pid;
	row->tid = hot->tid;
	row->next = detail->last_row;
	detail->last_row = row - (struct lm_row *)counter->rows.entries + 1;
	if (detail->row_count++)
		return;
	detail->rows = &counter->rows;
	detail->line.address = hot->address - row->key.offset;
	detail->line.pid = hot->pid;
	detail->mapping = hot->data;
}

/* For when the memo's guess was wrong. NULL when out of memory. */
__attribute__((noinline)) static struct lm_row *find_row(struct batch batch,
							 const struct lm_hot_sample *hot)
{
	const struct lm_row_key key = key_of(&batch, hot);
	struct lm_row *row =
		lm_memo_add(memo_of(&batch, key), &batch.counter->rows, &key, sizeof(key));

	if (row && !row->site)
		start_row(batch.counter, batch.line, row, hot);
	return row;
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

INLINED int count_in_row(struct lm_tally_store *store, const struct lm_hot_sample *hot,
			 uint64_t metric, struct lm_row *row)
{
	const struct lm_abacus_count thread = { hot->tid, hot->pid, hot->kind.load,
						hot->kind.store };
	const struct lm_abacus_count cpu = { hot->cpu, 0, metric, hot->kind.store };
	const struct lm_abacus_count class = { hot->kind.class, 0, 1, hot->weight };
	struct lm_tally_entry *stack;

	if (lm_abacus_add(store, &row->threads, thread) || lm_abacus_add(store, &row->cpus, cpu) ||
	    lm_abacus_add(store, &row->classes, class))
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
__attribute__((noinline)) static int testify(const struct lm_detail_counter *counter,
					     struct lm_line_detail *line,
					     const struct lm_hot_sample *hot, uint64_t time,
					     const struct lm_access *access)
{
	struct lm_judge *judge = find_judge(counter->line_size, hot, line);
	struct lm_judge_access testimony = {
		.time = time,
		.cost = counter->inferred ? hot->weight : hot->kind.transfer,
		.ip = hot->site->code.address,
		.tid = hot->tid,
		.cpu = hot->cpu,
		.offset = hot->address & (counter->line_size - 1),
		.width = access->width,
		.flags = access->flags | hot->kind.load * LM_ACCESS_READ |
			 hot->kind.store * LM_ACCESS_WRITE,
		.role = counter->inferred ? access->role : 0,
	};

	return judge ? lm_judge_add(judge, &testimony) : -ENOMEM;
}

INLINED int count_sample(const struct batch *batch, const struct lm_hot_sample *hot, uint64_t time,
			 struct lm_row *row)
{
	const struct lm_access *access = access_of(hot, batch->inferred);
	struct lm_detail_counter *counter = batch->counter;
	struct lm_line_detail *line = batch->line;

	row->size = MAX(row->size, access->width);
	if (count_in_row(&counter->tallies, hot, batch->inferred ? hot->weight : hot->kind.metric,
			 row) ||
	    (hot->physical_address && count_placement(counter, hot->physical_address, row, line)))
		return -ENOMEM;
	if (line->position == (uint64_t)line->stride * STRETCH)
		line->position = 0;
	if (line->position++ >= STRETCH ||
	    (!hot->kind.load && !hot->kind.store && !batch->inferred))
		return 0;
	return testify(counter, line, hot, time, access);
}

/*
 * All rows together outgrow the processor's caches, and a sample needs a chain of loads to reach
 * its counts. Each link is fetched for all samples before the next, so that their misses overlap.
 */
INLINED int count_batch(const struct batch batch, const struct lm_lane_item *samples, size_t count)
{
	struct lm_row *const all = (struct lm_row *)batch.counter->rows.entries;
	struct lm_row *rows[LM_LANE_BATCH];

	for (size_t i = 0; i < count; i++) {
		rows[i] = all + lm_memo_guess(memo_of(&batch, key_of(&batch, samples[i].item)));
		__builtin_prefetch(&rows[i]->key);
		__builtin_prefetch(&rows[i]->threads.width);
		__builtin_prefetch(&rows[i]->classes.width);
	}
	for (size_t i = 0; i < count; i++) {
		if (!batch.line->row_count || !has_key(rows[i], key_of(&batch, samples[i].item)))
			rows[i] = find_row(batch, samples[i].item);
		if (!rows[i])
			return -ENOMEM;
		__builtin_prefetch(&access_of(samples[i].item, batch.inferred)->width);
		__builtin_prefetch(rows[i]->threads.cells);
		__builtin_prefetch(rows[i]->cpus.cells);
		__builtin_prefetch(rows[i]->classes.cells);
	}
	for (size_t i = 0; i < count; i++) {
		if (count_sample(&batch, samples[i].item, samples[i].time, rows[i]))
			return -ENOMEM;
	}
	return 0;
}

int lm_detail_count(void *user, uint32_t line, const struct lm_lane_item *samples, size_t count)
{
	struct lm_detail_counter *counter = user;
	struct lm_table *rows = &counter->rows;
	struct batch batch = {
		.counter = counter,
		.line = &counter->lines[line],
		.memo = lm_memo_part(&counter->memo, line / LM_RELAY_TRACKS,
				     counter->lines[line].row_count),
		.number = line,
		.by = LM_C2C_BY_IADDR,
		.offset_mask = counter->line_size - 1,
	};

	/* Rows then stay where they are. */
	if (lm_array_reserve(&rows->entries, &rows->capacity, rows->count + count,
			     rows->entry_size))
		return -ENOMEM;
	/* The commonest case gets a copy of its own, in which @by and @inferred are constants. */
	if (counter->coalesce == LM_C2C_BY_IADDR && !counter->inferred)
		return count_batch(batch, samples, count);
	batch.by = counter->coalesce;
	batch.inferred = counter->inferred;
	return count_batch(batch, samples, count);
}

/* The most contended copy speaks for the line. */
int lm_line_detail_judge(struct lm_line_detail *detail, const struct lm_watched *kin)
{
	struct lm_judgement *best = &detail->judgement;

	*best = (struct lm_judgement){ 0 };
	for (size_t i = 0; i < detail->copy_count; i++) {
		struct lm_judgement judgement;

		if (lm_judge_finish(detail->copies[i].judge, kin, &judgement))
			return -ENOMEM;
		if (best->verdict == LM_VERDICT_UNCONTENDED ||
		    judgement.contended_cost > best->contended_cost)
			*best = judgement;
	}
	return 0;
}

int lm_detail_close(void *user)
{
	struct lm_detail_counter *counter = user;

	for (size_t i = 0; i < counter->rows.count; i++) {
		struct lm_row *row = lm_table_at(&counter->rows, i);

		row->stats.set = counter->classes;
		lm_tally_compact(&row->stacks);
		lm_tally_compact(&row->physical.nodes);
		if (lm_abacus_to_tally(&counter->tallies.arena, &row->classes, &row->stats.tally))
			return -ENOMEM;
		/* Once for each line, at its first row. */
		if (!row->next && lm_line_detail_judge(&counter->lines[row->key.line], NULL))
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
	for (size_t i = 0; i < detail->copy_count; i++)
		lm_judge_free(detail->copies[i].judge);
	free(detail->copies);
	lm_tally_release(&detail->stats.tally);
}
