/*
 * perf records a thread's counter on each kind of core as enabled for the whole time, wherever the
 * thread was. Scaled so, the kinds would add up to a multiple of the true count.
 */
#ifndef LM_COUNT_CORE_KINDS_H
#define LM_COUNT_CORE_KINDS_H

#include "count/counts.h"

/*
 * Shares the time enabled among the kinds of each generic event, as they ran since the previous
 * round. Call it before lm_counts_history_advance(). Returns 0 or -ENOMEM.
 */
int lm_share_time_among_core_kinds(struct lm_counts_history *history, struct lm_error *err);

#endif
