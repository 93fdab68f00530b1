/*
 * Hands items to a function that runs beside the caller, on a thread that also puts each lane's in
 * order of time. A lane is on the track of its number's remainder. Tracks share nothing, so when
 * the thread falls behind, the caller works on one that is free. Without a second CPU, or with few
 * items, it all runs in the caller.
 */
#ifndef LM_C2C_RELAY_H
#define LM_C2C_RELAY_H

#include "c2c/tally/depot.h"

#include <stdbool.h>

#define LM_RELAY_TRACKS 2

struct lm_relay;

/* Calls for one track never overlap, and get that track's user. */
struct lm_relay_crew {
	lm_lane_consumer *consume;
	int (*close)(void *user); /* after the last item. Returns 0 or -ENOMEM */
	void *users[LM_RELAY_TRACKS];
};

/* NULL when out of memory. */
struct lm_relay *lm_relay_new(size_t item_size, const struct lm_relay_crew *crew);
/* Waits for the thread, and drops the last items unless the relay was finished. */
void lm_relay_free(struct lm_relay *relay);

/*
 * Room for an item, to be filled before the next call; NULL when out of memory, here or in
 * @consume. A @time that is unknown, or older than what is settled, is taken to be the settled one.
 * A lane's items keep their order where their times are equal. The order among lanes differs from
 * run to run.
 */
void *lm_relay_place(struct lm_relay *relay, uint32_t lane, uint64_t time);

/* Says that no item older than @time will follow. */
void lm_relay_settle(struct lm_relay *relay, uint64_t time);

/* Whether so much waits to be settled that further items should be sorted before they come. */
bool lm_relay_is_full(const struct lm_relay *relay);

/* The last call. Returns 0 or -ENOMEM, when all items are consumed and the thread has ended. */
int lm_relay_finish(struct lm_relay *relay);

#endif
