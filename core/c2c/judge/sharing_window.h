/* One window of a line's history, and the two questions about it: was there a fight, and why. */
#ifndef LM_C2C_SHARING_WINDOW_H
#define LM_C2C_SHARING_WINDOW_H

#include "c2c/judge/sharing.h"

#define LM_WINDOW_LIMIT 512 /* visits */

enum lm_visit_kind {
	LM_VISIT_TICK,
	LM_VISIT_BURST, /* watchpoint hits in quick succession */
	LM_VISIT_HARDWARE,
};

/* What one thread did to the line at one moment. Masks have a bit for each 64th of the line. */
struct lm_visit {
	uint64_t first; /* nanoseconds */
	uint64_t last;
	uint64_t touched; /* for certain */
	uint64_t written; /* among those */
	uint64_t vague; /* perhaps touched */
	uint64_t vaguely_written; /* among those */
	uint64_t stalled; /* where the cost arose */
	uint64_t cost;
	uint64_t instructions[2]; /* of a burst: a Bloom filter of its hits' */
	uint64_t starts; /* of a burst: the first byte of each hit */
	uint64_t last_ip; /* of a burst's last hit */
	const struct lm_visit *earlier; /* the same thread's; set by lm_window_classify() */
	uint32_t last_gap; /* between a burst's last two hits */
	int32_t cpu;
	uint16_t repeats; /* of a burst: hits by an instruction and on bytes that it had already */
	uint16_t hits; /* of a burst */
	uint16_t stores; /* among those */
	uint8_t echoes; /* how many more hits the access behind the last one may give */
	uint8_t party; /* an index into the window's threads */
	uint8_t kind;
	bool writes;
	bool checks_nil; /* it needs the line for that, and none of its bytes */
	bool interleaved; /* of a burst: another CPU used the line between two of its hits */
	bool contended; /* near a conflict; set by lm_window_rule() */
};

/* Visits are in the order of their first times. */
struct lm_window {
	struct lm_visit *visits;
	size_t visit_count;
	size_t visit_capacity;
	uint32_t *tids;
	size_t party_count;
	size_t party_capacity;
	uint8_t guesses[LM_JUDGE_PARTY_LIMIT]; /* of a thread's party, by the low bits of its tid */
};

/* The times that two threads were seen on the line together, one of them writing. */
struct lm_pair {
	uint32_t conflicts;
	uint32_t steady; /* ticks in which each kept to bytes that the other left alone */
	uint32_t overlapping;
};

struct lm_ruling {
	enum lm_verdict verdict;
	unsigned int conflicts;
	unsigned int tick_conflicts;
	unsigned int overlapping; /* those of them that were on the same bytes */
	bool by_watchpoints; /* ticks alone would not have shown the contention */
	unsigned int trials; /* bursts that should interleave with another if the threads contend */
	unsigned int interleavings; /* those that did */
	/* Without conflicts: how often the line changed hands on one CPU, and between two. */
	unsigned int turns;
	unsigned int crossings;
	bool latent; /* the verdict is on those turns */
};

/* Returns 0 or -ENOMEM. */
int lm_window_rule(struct lm_window *window, struct lm_ruling *ruling);

/* sharing_crowd.c: rules on a window of many brief threads that conflict. False for any other. */
bool lm_window_rule_on_crowd(struct lm_window *window, struct lm_ruling *ruling);

/* The kind of sharing between each pair in @pairs[first * party_count + second], first < second. */
int lm_window_classify(struct lm_window *window, const struct lm_pair *pairs,
		       enum lm_verdict *verdict);

/* One verdict from the weight of evidence for each. */
enum lm_verdict lm_verdict_by_weight(const uint64_t weights[LM_VERDICT_COUNT]);

static inline bool lm_cpus_differ(int32_t first, int32_t second)
{
	return first != second || first < 0;
}

/* Whether the thread is known to have been on the line. */
static inline bool lm_visit_is_placed(const struct lm_visit *visit)
{
	return visit->touched || visit->vague || visit->checks_nil;
}

static inline bool lm_visits_may_conflict(const struct lm_visit *first,
					  const struct lm_visit *second)
{
	return first->party != second->party && lm_cpus_differ(first->cpu, second->cpu) &&
	       (first->writes || second->writes);
}

static inline bool lm_visits_overlap(const struct lm_visit *first, const struct lm_visit *second)
{
	return (first->written & second->touched) || (first->touched & second->written);
}

#endif
