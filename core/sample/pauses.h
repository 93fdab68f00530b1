/* When a sampler was not sampling, on the clock of its records. */
#ifndef LM_SAMPLE_PAUSES_H
#define LM_SAMPLE_PAUSES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lm_pause {
	uint64_t from;
	uint64_t until; /* UINT64_MAX while it lasts */
};

/* In order. The first is all the time before the start. */
struct lm_pauses {
	struct lm_pause *all;
	size_t count, capacity;
};

/* Each does nothing if that is the state already. The first returns 0 or -ENOMEM. */
int lm_pauses_begin(struct lm_pauses *pauses, uint64_t now);
void lm_pauses_end(struct lm_pauses *pauses, uint64_t now);

/* How much of the time between @from and @until lies outside the pauses. */
uint64_t lm_time_outside_pauses(const struct lm_pauses *pauses, uint64_t from, uint64_t until);

#endif
