/* The second pass: totals for every sample. Those on the chosen lines go on to detail.c. */
#ifndef LM_C2C_COUNT_H
#define LM_C2C_COUNT_H

#include "c2c/passes/aggregate.h"

struct lm_site_key {
	const struct lm_mapping *mapping;
	uint64_t ip;
};

struct lm_site_entry {
	struct lm_site_key key;
	struct lm_site *site;
	/* Of its operands; kept here, where reading them misses no cache. */
	bool decoded[2];
	uint16_t widths[2];
};

/* The one site for an instruction; NULL without memory. */
struct lm_site *lm_c2c_site(struct lm_c2c *c2c, const struct lm_mapping *mapping, uint64_t ip,
			    bool kernel);
/* Lets the resolver begin on the DWARF from which the accesses of @site will be named. */
void lm_c2c_expect_fields(struct lm_c2c *c2c, const struct lm_site *site);
/* The slow path of lm_c2c_decoded_site(). */
const struct lm_site_entry *lm_c2c_decode_site(struct lm_c2c *c2c, struct lm_site_key key,
					       bool kernel, bool store);

static inline struct lm_memo_place lm_c2c_site_memo(struct lm_c2c *c2c, struct lm_site_key key)
{
	return lm_memo_place(&c2c->site_memo, key.ip + (uintptr_t)key.mapping);
}

/*
 * The site of a sample, with a hardware sample's operand decoded; NULL without memory. The entry
 * moves when another is added.
 */
static inline const struct lm_site_entry *
lm_c2c_decoded_site(struct lm_c2c *c2c, struct lm_site_key key, unsigned int cpumode, int class)
{
	const struct lm_site_entry *entry =
		lm_memo_find(lm_c2c_site_memo(c2c, key), &c2c->sites, &key, sizeof(key));
	bool store = lm_class_at(&c2c->classes, class)->raises[LM_C2C_STORE];

	return entry && entry->decoded[store]
		       ? entry
		       : lm_c2c_decode_site(c2c, key, cpumode == PERF_RECORD_MISC_KERNEL, store);
}

/* The operand of a row's first sample, with its pointer's origin. For after the count. */
const struct lm_access *lm_c2c_traced_access(struct lm_c2c *c2c, const struct lm_row *row);

/* NULL for a line that the survey has not met. */
static inline struct lm_line *lm_c2c_find_line(struct lm_c2c *c2c, const struct lm_line_key *key)
{
	struct lm_memo_place memo = lm_c2c_line_memo(c2c, key);

	return lm_memo_find(memo, &c2c->lines, key, sizeof(*key))
		       ?: lm_memo_note(memo, &c2c->lines, lm_table_find(&c2c->lines, key));
}

/* What any memory sample adds to the totals, in any order. @line is that of @key, or NULL. */
static inline int lm_c2c_count_anywhere(struct lm_c2c *c2c, const struct lm_observation *seen,
					const struct lm_line_key *key, const struct lm_line *line)
{
	/* Only a load has a source. From there, on a line that is not shared, it may be a refill.
	 */
	if (lm_class_at(&c2c->classes, seen->class)->source == LM_C2C_FROM_FILL_BUFFER &&
	    seen->access.address && !(line && line->shared))
		lm_refills_add(&c2c->refills, key);
	return lm_stats_add(&c2c->stats, seen->class, seen->weight);
}

/* Adds to the totals, and sets @line to the sample's line if that wants detail, else NULL. */
int lm_c2c_count_totals(struct lm_c2c *c2c, const struct lm_observation *seen,
			struct lm_line **line);

/* The part of that for a sample on a @line without detail, which may be NULL. */
static inline int lm_c2c_count_unchosen(struct lm_c2c *c2c, const struct lm_line *line, int class,
					uint64_t weight)
{
	return line && line->shared && !lm_c2c_is_inferred(c2c)
		       ? lm_stats_add(&c2c->shared_stats, class, weight)
		       : 0;
}

/* For a line that wants detail, when samples come in order of time. */
int lm_c2c_count_detail(struct lm_c2c *c2c, const struct lm_observation *seen,
			struct lm_line *line);

/*
 * The part of that for any order and evidence, which leaves the sample with the relay. Everything
 * that needs the resolver or the classes is done here, on the caller's thread. NULL without memory.
 */
static inline __attribute__((always_inline)) struct lm_hot_sample *
lm_c2c_make_hot(struct lm_c2c *c2c, const struct lm_observation *seen, const struct lm_line *line,
		const struct lm_site_entry *site)
{
	const struct lm_sample_class *class = lm_class_at(&c2c->classes, seen->class);
	struct lm_hot_sample *hot = lm_relay_place(c2c->relay, seen->time);

	if (!hot)
		return NULL;
	/* Field by field: clearing the whole takes a string instruction, slow to start. */
	hot->site = site->site;
	hot->line = line->detail;
	hot->data = seen->data;
	hot->ip = seen->access.ip;
	hot->address = seen->access.address;
	hot->time = seen->time;
	hot->physical_address = seen->physical_address;
	hot->weight = seen->weight;
	hot->class = seen->class;
	hot->pid = seen->pid;
	hot->tid = seen->tid;
	hot->cpu = seen->cpu;
	hot->frame = seen->frame;
	hot->heap_tag = 0;
	hot->load = class->raises[LM_C2C_LOAD];
	hot->store = class->raises[LM_C2C_STORE];
	hot->width = site->widths[hot->store];
	hot->metric = lm_c2c_class_metric(c2c, class);
	hot->transfer = class->transfer;
	return hot;
}

#endif
