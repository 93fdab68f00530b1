/*
 * Samples are gone through twice. The survey finds the few lines that may be contended and keeps
 * nothing for the rest; the count then makes the totals, and the detail of the chosen lines.
 *
 * This is the state that the passes share. A function of theirs that returns an int and takes no
 * struct lm_error can only fail with -ENOMEM.
 */
#ifndef LM_C2C_AGGREGATE_H
#define LM_C2C_AGGREGATE_H

#include "base/pool.h"
#include "c2c/passes/detail.h"
#include "c2c/passes/kind.h"
#include "c2c/passes/spread.h"
#include "c2c/passes/view.h"
#include "c2c/passes/waits.h"
#include "c2c/tally/coverage.h"
#include "c2c/tally/line_key.h"
#include "c2c/tally/overlap.h"
#include "c2c/tally/refills.h"
#include "c2c/tally/relay.h"
#include "record/skim.h"
#include "sample/detachment.h"

/* A line that the survey has met. */
struct lm_line {
	struct lm_line_key key;
	struct lm_line_detail *detail; /* NULL unless it was chosen */
	uint64_t metric; /* hardware: of the display metric */
	int32_t first_tid; /* inferred */
	bool sampled : 1;
	bool shared : 1; /* it has a HITM or peer sample; when inferred, a second thread */
	bool written : 1;
	bool stalled : 1; /* inferred */
	bool example : 1; /* of a spread */
	bool kept : 1;
	bool listed : 1;
};

/* Call paths form a tree, rooted at the innermost frames. */
struct lm_frame {
	struct lm_site *site;
	uint64_t callee; /* its frame's index plus one */
};

struct lm_c2c {
	const struct lm_context *context;
	const struct lm_recording *recording;
	struct lm_reader *reader; /* when the aggregate opened the file */
	struct lm_resolver *resolver;
	struct lm_c2c_options options;
	struct lm_c2c_totals totals;
	bool begun; /* the line size and the display metric are settled */
	bool finished;
	bool unwinds; /* see lm_c2c_can_unwind() */
	enum lm_c2c_counter metric;
	unsigned int ranked_sources; /* what it is meant to count: a bit for each lm_c2c_source */
	bool has_atom_stores; /* see lm_is_atom_store() */
	struct lm_class_set classes;
	struct lm_kind_slot kinds[1 << LM_KIND_BITS];
	struct lm_key_maker keys;

	/* What the survey finds. */
	struct lm_table lines;
	struct lm_memo line_memo;
	struct lm_line_filter notable; /* the lines that are shared or chosen */
	struct lm_spreads spreads;
	uint64_t *changes; /* the time of each record that may change a mapping */
	size_t change_count;
	size_t change_capacity;
	struct lm_observation *log; /* when records cannot be read again */
	size_t log_count;
	size_t log_capacity;

	/* The count's work on the chosen lines. */
	size_t changes_applied;
	struct lm_view code_views[1 << LM_VIEW_BITS];
	struct lm_view data_views[1 << LM_VIEW_BITS];
	struct lm_memo site_memo;
	struct lm_table sites;
	struct lm_table frames;
	struct lm_table thread_names;
	struct lm_table heap_objects;
	struct lm_table waits;
	struct lm_line_detail *details;
	size_t detail_count;
	struct lm_relay *relay; /* to @counters */
	struct lm_detail_counter counters[LM_RELAY_TRACKS];

	/* What it adds up for @totals. */
	struct lm_c2c_stats stats;
	struct lm_c2c_stats shared_stats;
	uint64_t lost_records;
	uint64_t lost_samples;
	uint64_t first_time;
	uint64_t last_time;
	uint64_t tick_time; /* nanoseconds */
	uint64_t undecoded_ticks;
	uint64_t jit_ticks;
	struct lm_overlap overlap;
	struct lm_refills refills;
	struct lm_coverage coverage;
	struct lm_detachment detachment;

	/* What is published. */
	struct lm_c2c_verdict verdict;
	uint64_t total_metric; /* what shares are of */
	struct lm_c2c_line **listed;
	size_t listed_count;
	struct lm_c2c_line **kept;
	size_t kept_count;
	struct lm_c2c_finding **findings;
	size_t finding_count;
	struct lm_crowd_store {
		/* Side by side, since all accesses point at the same few. */
		struct lm_arena threads;
		struct lm_pool pool;
	} crowds[LM_RELAY_TRACKS];
	struct lm_pool pool;
};

static inline bool lm_c2c_is_inferred(const struct lm_c2c *c2c)
{
	return c2c->totals.evidence == LM_C2C_INFERRED;
}

/* Whether a sample of @class shows that its line is shared. */
static inline bool lm_c2c_class_shares(const struct lm_c2c *c2c, int class)
{
	return lm_class_at(&c2c->classes, class)->shares;
}

/* Whether the mappings are now as they were at @time. The survey noted when they change. */
static inline bool lm_c2c_mappings_hold_at(const struct lm_c2c *c2c, uint64_t time)
{
	size_t next = c2c->changes_applied;

	return next <= c2c->change_count && (!next || c2c->changes[next - 1] <= time) &&
	       (next == c2c->change_count || c2c->changes[next] > time);
}

static inline struct lm_memo_part lm_c2c_line_memo(struct lm_c2c *c2c)
{
	return lm_memo_part(&c2c->line_memo, 0, c2c->lines.count);
}

static inline bool lm_c2c_is_system_library(const struct lm_mapping *mapping)
{
	return !mapping || starts_with(mapping->path, "/lib") ||
	       starts_with(mapping->path, "/usr/lib");
}

/* Cleared memory that lasts as long as the aggregate; NULL when out of memory. */
static inline void *lm_c2c_allocate(struct lm_c2c *c2c, size_t count, size_t size)
{
	return lm_arena_allocate(&c2c->pool.arena, count, size);
}

/* The frame that an observation's @frame or a frame's @callee names, or NULL. */
static inline const struct lm_frame *lm_c2c_frame(const struct lm_c2c *c2c, uint64_t link)
{
	return link ? lm_table_at(&c2c->frames, link - 1) : NULL;
}

#endif
