#include "c2c/publish/publish_access.h"

#include "c2c/publish/naming.h"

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

static struct lm_c2c_access *publish_access(struct lm_c2c *c2c, const struct lm_row *row,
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
	    lm_c2c_credit_caller(c2c, row, access) ||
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
		if (thread.count.id == tid)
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
		if (!is_placed_within(detail, row, thread.count.id))
			return false;
	}
	return true;
}

int lm_c2c_publish_accesses(struct lm_c2c *c2c, struct lm_line_detail *detail)
{
	const struct lm_c2c_access **list = lm_c2c_allocate(c2c, detail->row_count, sizeof(*list));
	AUTOFREE const struct lm_row **rows = calloc(detail->row_count + 1, sizeof(*rows));
	AUTOFREE const struct lm_field **fields = calloc(detail->row_count + 1, sizeof(*fields));
	size_t count = 0;

	if (!list || !rows || !fields)
		return -ENOMEM;
	LM_FOREACH_ROW(row, detail) {
		if (!is_superseded(detail, row))
			rows[count++] = row;
	}
	qsort(rows, count, sizeof(*rows), by_offset);
	for (size_t i = 0; i < count; i++) {
		list[i] = publish_access(c2c, rows[i], &fields[i]);
		if (!list[i])
			return -ENOMEM;
	}
	detail->line.accesses = list;
	detail->line.access_count = count;
	return lm_c2c_name_line(c2c, detail, fields);
}
