/* The event that ticks: what it samples, and how fast. */
#ifndef LM_INFER_TIMER_H
#define LM_INFER_TIMER_H

#include <linesman/infer.h>

#include "infer/output.h"
#include "infer/roster.h"
#include "infer/tick_pace.h"

struct lm_timer {
	struct lm_sampler *sampler;
	const struct lm_infer_output *output;
	size_t event; /* its index in the sampler */
	uint64_t period; /* of the extra timer for brief threads; 0 while there is none */
	int32_t spawners[LM_SPAWNER_LIMIT]; /* from which they inherit it */
	struct lm_shortfall shortfall;
	struct lm_tick_pace pace;
};

/* Adds the event to @sampler, and describes @output's events in @recording. */
int lm_timer_add(struct lm_timer *timer, const struct lm_infer_options *options,
		 struct lm_sampler *sampler, struct lm_infer_output *output,
		 struct lm_recording *recording, struct lm_error *err);
void lm_timer_release(struct lm_timer *timer);

/* Accounts for a tick of @thread. False for one whose time the extra timer's ticks stand for. */
bool lm_timer_take_tick(struct lm_timer *timer, struct lm_roster_thread *thread,
			const struct lm_sample *tick);

/* Gives new threads an extra, faster timer for as long as their lives call for it. */
int lm_timer_adjust(struct lm_timer *timer, uint64_t now, struct lm_error *err);

/* Writes the CPU time that was used so far, if any may have been missed. */
int lm_timer_write_count(struct lm_timer *timer, uint64_t now, struct lm_error *err);

#endif
