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
	bool decoded[2]; /* its operands; kept here, where reading it misses no cache */
};

/* The one site for an instruction; NULL without memory. */
struct lm_site *lm_c2c_site(struct lm_c2c *c2c, const struct lm_mapping *mapping, uint64_t ip,
			    bool kernel);
/* Lets the resolver begin on the DWARF from which the accesses of @site will be named. */
void lm_c2c_expect_fields(struct lm_c2c *c2c, const struct lm_site *site);
/* The slow path of lm_c2c_decoded_site(). */
struct lm_site *lm_c2c_decode_site(struct lm_c2c *c2c, struct lm_site_key key, bool kernel,
				   bool store);

static inline struct lm_memo_part lm_c2c_site_memo(struct lm_c2c *c2c)
{
	return lm_memo_part(&c2c->site_memo, 0, c2c->sites.count);
}

static inline struct lm_memo_place lm_site_place(struct lm_memo_part memo, struct lm_site_key key)
{
	return lm_memo_place(memo, key.ip + (uintptr_t)key.mapping);
}

/* The site of a sample, with a hardware sample's operand decoded; NULL without memory. */
static inline struct lm_site *lm_c2c_decoded_site(struct lm_c2c *c2c, struct lm_memo_part memo,
						  struct lm_site_key key, unsigned int cpumode,
						  bool store)
{
	const struct lm_site_entry *entry =
		lm_memo_find(lm_site_place(memo, key), &c2c->sites, &key, sizeof(key));

	return entry && entry->decoded[store]
		       ? entry->site
		       : lm_c2c_decode_site(c2c, key, cpumode == PERF_RECORD_MISC_KERNEL, store);
}

/* The operand of a row's first sample, with its pointer's origin. For after the count. */
const struct lm_access *lm_c2c_traced_access(struct lm_c2c *c2c, const struct lm_row *row);

/* NULL for a line that the survey has not met. */
static inline struct lm_line *lm_c2c_find_line(struct lm_c2c *c2c, struct lm_memo_part part,
					       const struct lm_line_key *key)
{
	struct lm_memo_place memo = lm_memo_place(part, lm_line_key_sum(key));

	return lm_memo_find(memo, &c2c->lines, key, sizeof(*key))
		       ?: lm_memo_note(memo, &c2c->lines, lm_table_find(&c2c->lines, key));
}

/* What any memory sample adds to the totals, in any order. @line is that of @key, or NULL. */
static inline int lm_c2c_count_anywhere(struct lm_c2c *c2c, const struct lm_observation *seen,
					const struct lm_line_key *key, const struct lm_line *line)
{
	/* Only a load has a source. From there, on an unshared line, it may be a refill. */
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

/* Room in the relay for a sample on a chosen @line. NULL without memory. */
static inline struct lm_hot_sample *lm_c2c_place_hot(struct lm_c2c *c2c, const struct lm_line *line,
						     uint64_t time)
{
	return lm_relay_place(c2c->relay, line->detail - c2c->details, time);
}

#endif
