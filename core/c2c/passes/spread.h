/* Arrays whose false sharing is spread over their lines: the survey finds them, the count costs. */
#ifndef LM_C2C_SPREAD_H
#define LM_C2C_SPREAD_H

#include "c2c/judge/weave.h"
#include "c2c/tally/line_key.h"

#define LM_SPREAD_EXAMPLES 3

struct lm_spread {
	struct lm_weave weave;
	uint64_t cost; /* nanoseconds */
	uint64_t listed_cost; /* the part of that which its listed lines show */
	bool listed;
	bool in_finding;
	/* The lines that stand for it: their indices in the survey's table, plus one. */
	size_t examples[LM_SPREAD_EXAMPLES];
};

/* What a spread costs beyond its listed lines; 0 for one that has none. */
static inline uint64_t lm_spread_unlisted_cost(const struct lm_spread *spread)
{
	return spread->listed && spread->cost > spread->listed_cost
		       ? spread->cost - spread->listed_cost
		       : 0;
}

/* Starts cleared. */
struct lm_spreads {
	struct lm_weave_sample *window;
	size_t window_count;
	size_t window_capacity;
	struct lm_spread *all; /* once settled, in order and without overlaps */
	size_t count;
	size_t capacity;
};

void lm_spreads_release(struct lm_spreads *spreads);

/* For the survey: each inferred access, on the line of @key, and then the end. 0 or -ENOMEM. */
int lm_spreads_add(struct lm_spreads *spreads, const struct lm_observation *seen,
		   const struct lm_line_key *key, unsigned int line_size);
int lm_spreads_settle(struct lm_spreads *spreads, unsigned int line_size);

/* The spread that the line of @key is in, or NULL. */
struct lm_spread *lm_spread_of(const struct lm_spreads *spreads, const struct lm_line_key *key);

/* For the count: adds a stall on the line of @key to its spread's cost, if it has one. */
void lm_spreads_charge(struct lm_spreads *spreads, const struct lm_observation *seen,
		       const struct lm_line_key *key);

#endif
