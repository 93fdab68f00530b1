/*
 * What is kept of the chosen lines: their samples by offset, thread, CPU and call path, and their
 * judges. It may be counted on a thread of its own, so nothing here reaches the rest of an
 * aggregate.
 */
#ifndef LM_C2C_DETAIL_H
#define LM_C2C_DETAIL_H

#include "c2c/judge/sharing.h"
#include "c2c/passes/kind.h"
#include "c2c/tally/abacus.h"
#include "c2c/tally/depot.h"
#include "c2c/tally/memo.h"
#include "c2c/tally/observation.h"
#include "c2c/tally/stats.h"

/* One instruction. It never moves. */
struct lm_site {
	struct lm_access operands[2]; /* as a load and as a store; the width is 0 when unknown */
	const struct lm_mapping *mapping;
	bool traced[2]; /* so that those have their origins */
	bool has_symbol;
	bool has_source;
	struct lm_c2c_code code;
};

/* The physical addresses of a line or of a row, in order of time. */
struct lm_physical_trail {
	uint64_t last;
	uint64_t changes;
	struct lm_tally nodes;
};

/* What the coalescing leaves out is 0. */
struct lm_row_key {
	uint64_t ip;
	const char *object; /* the resolver has one copy of each name */
	uint32_t line;
	int32_t pid;
	int32_t tid;
	uint32_t offset;
	uint32_t heap_object; /* its number */
	uint32_t inexact; /* a watchpoint hit that gives only its word */
};

/* What becomes a struct lm_c2c_access. */
struct lm_row {
	struct lm_row_key key;
	uint64_t metric;
	unsigned int size;
	bool store; /* its first sample */
	struct lm_abacus threads; /* by tid, tagged with the pid: reads and writes */
	struct lm_abacus cpus; /* the display metric and stores */
	struct lm_abacus classes; /* samples, and their latencies added up */
	struct lm_physical_trail physical;
	struct lm_tally stacks; /* by outermost frame: samples */
	struct lm_c2c_stats stats; /* @classes, once the counter is closed */
	/* Of the first sample, and enough to name the field. */
	struct lm_site *site;
	struct lm_access access;
	const struct lm_mapping *data;
	uint32_t heap_tag;
	pid_t pid;
	pid_t tid;
	size_t next; /* the line's row before this one, plus one */
};

/* The row that @access was made of. */
static inline const struct lm_row *lm_row_of(const struct lm_c2c_access *access)
{
	return (const void *)((const char *)access->stats - offsetof(struct lm_row, stats));
}

/* perf's lines join the private copies of a page, which cannot contend: each has its own judge. */
struct lm_copy {
	uint32_t owner;
	struct lm_judge *judge;
};

struct lm_line_detail {
	struct lm_c2c_line line; /* first, so that a published line leads back here */
	struct lm_c2c_stats stats;
	struct lm_physical_trail physical;
	const struct lm_mapping *mapping;
	struct lm_spread *spread; /* that it is part of, or NULL */
	struct lm_copy *copies;
	size_t copy_count;
	size_t copy_capacity;
	const struct lm_table *rows; /* of its counter, from its first row on */
	size_t last_row; /* plus one */
	size_t row_count;
	uint32_t stride; /* the judge hears one stretch of samples in so many */
	uint64_t position; /* of the next sample in those stretches */
	struct lm_judgement judgement;
};

/* An observation on a chosen line, with what its class says. Many wait: it fills one cache line. */
struct lm_hot_sample {
	struct lm_site *site;
	const struct lm_mapping *data;
	uint64_t address;
	uint64_t physical_address;
	uint64_t weight;
	struct lm_kind kind;
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	uint32_t frame;
	struct lm_hot_inference {
		struct lm_access access;
		uint32_t heap_tag;
	} inferred[]; /* one, when the evidence is inferred */
};

static inline size_t lm_hot_sample_size(bool inferred)
{
	return sizeof(struct lm_hot_sample) + inferred * sizeof(struct lm_hot_inference);
}

/* Counts the lines of one of the relay's tracks. */
struct lm_detail_counter {
	const struct lm_class_set *classes; /* only for rows to point at */
	const struct lm_topology *topology;
	unsigned int coalesce;
	unsigned int line_size;
	bool inferred;
	struct lm_line_detail *lines; /* of all tracks; a line's index is its lane */
	struct lm_table rows;
	struct lm_tally_store tallies; /* of the rows, and of physical trails */
	struct lm_memo memo;
};

/* What the relay calls, with a counter. Closing it finishes its rows and judges its lines. */
int lm_detail_count(void *user, uint32_t line, const struct lm_lane_item *samples, size_t count);
int lm_detail_close(void *user);

/* Sets the line's judgement. @kin is as for lm_judge_finish(). Returns 0 or -ENOMEM. */
int lm_line_detail_judge(struct lm_line_detail *detail, const struct lm_watched *kin);

/* Frees the rows; and what one line holds. */
void lm_detail_counter_release(struct lm_detail_counter *counter);
void lm_line_detail_release(struct lm_line_detail *detail);

/* The row that a line's @last_row or a row's @next names, or NULL. */
static inline struct lm_row *lm_row_at(const struct lm_line_detail *detail, size_t link)
{
	return link ? (struct lm_row *)detail->rows->entries + link - 1 : NULL;
}

#define LM_FOREACH_ROW(row, detail)                                                \
	for (struct lm_row * (row) = lm_row_at(detail, (detail)->last_row); (row); \
	     (row) = lm_row_at(detail, (row)->next))

/* NULL for a line without rows. */
static inline const struct lm_row *lm_costliest_row(const struct lm_line_detail *detail)
{
	const struct lm_row *costliest = NULL;

	LM_FOREACH_ROW(row, detail)
		if (!costliest || row->metric > costliest->metric)
			costliest = row;
	return costliest;
}

#endif
