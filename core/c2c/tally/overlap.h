/*
 * Whether a recording's threads ran at the same time, as its samples show. Time is cut into slots,
 * so that samples may come a ring buffer at a time, as long as each CPU's are in order.
 */
#ifndef LM_C2C_OVERLAP_H
#define LM_C2C_OVERLAP_H

#include "c2c/tally/tally.h"

#define LM_OVERLAP_SLOTS 4096
/* Hardware samples keep no pace. In nanoseconds: a thread at work gives dozens in this time. */
#define LM_OVERLAP_HARDWARE_SLOT (1 << 23)
/* A timer's slot, in its periods: a CPU that is busy throughout has ticks in each. */
#define LM_OVERLAP_TICKS_IN_SLOT 2

struct lm_overlap_slot {
	uint64_t number; /* the time, in slots */
	int32_t cpu; /* of its first sample */
	uint32_t samples : 31;
	bool several_cpus : 1;
};

/* Starts cleared. */
struct lm_overlap {
	uint64_t samples;
	uint64_t accompanied; /* those in a slot that has samples of several CPUs */
	uint64_t switches; /* those of another thread than the last on their CPU */
	struct lm_tally cpus; /* tagged with the thread of the last sample: how many samples */
	struct lm_overlap_slot slots[LM_OVERLAP_SLOTS]; /* the latest, by number */
};

void lm_overlap_release(struct lm_overlap *overlap);

/* Whether there is parallel work enough to judge, so that no further sample need be added. */
static inline bool lm_overlap_is_settled(const struct lm_overlap *overlap)
{
	const uint64_t enough = 4096;

	return overlap->accompanied >= enough;
}

/* Ignores a sample that lacks its time or its CPU. Returns 0 or -ENOMEM. */
int lm_overlap_add(struct lm_overlap *overlap, uint64_t time, uint64_t slot_length, int32_t cpu,
		   int32_t tid);

/* Whether several threads shared a CPU, and hardly ever ran beside one on another. */
bool lm_overlap_took_turns(const struct lm_overlap *overlap);

#endif
