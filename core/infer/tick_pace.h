/*
 * The period of an extra timer for the threads that start next. It runs while much of the work is
 * done by threads that would otherwise end before their second tick.
 */
#ifndef LM_INFER_TICK_PACE_H
#define LM_INFER_TICK_PACE_H

#include "infer/shortfall.h"

/* Starts cleared. Times are in nanoseconds. */
struct lm_tick_pace {
	uint64_t decided; /* when it last chose; with the shortfall's sums as they were then */
	uint64_t sampled;
	uint64_t missed;
	uint64_t brief_threads;
	uint64_t brief_sampled;
	uint64_t period; /* 0 for none */
};

/* Whether there is reason to choose anew. Bring the shortfall up to date with a count first. */
bool lm_tick_pace_is_due(const struct lm_tick_pace *pace, const struct lm_shortfall *shortfall,
			 uint64_t now);

/* Returns the period to use from now on, or 0 for none. */
uint64_t lm_tick_pace_choose(struct lm_tick_pace *pace, const struct lm_shortfall *shortfall,
			     uint64_t now);

#endif
