/*
 * Hands items, in order of time and in batches, to a function that runs beside the caller on a
 * thread of its own, which also does the sorting. Without a second CPU, or with few items, it all
 * runs in the caller.
 */
#ifndef LM_C2C_RELAY_H
#define LM_C2C_RELAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lm_relay;

/* Returns 0 or -ENOMEM. */
typedef int lm_relay_consumer(void *user, const void *const *items, size_t count);

/* NULL when out of memory. */
struct lm_relay *lm_relay_new(size_t item_size, lm_relay_consumer *consume, void *user);
/* Waits for the thread, and drops the last items unless the relay was finished. */
void lm_relay_free(struct lm_relay *relay);

/*
 * Room for an item, to be filled before the next call; NULL when out of memory. Items keep their
 * order where their times are equal, unknown, or older than what is settled.
 */
void *lm_relay_place(struct lm_relay *relay, uint64_t time);

/* Says that no item older than @time will follow. Returns 0, or -ENOMEM once @consume has. */
int lm_relay_settle(struct lm_relay *relay, uint64_t time);

/* Whether so much waits to be settled that further items should be sorted before they come. */
bool lm_relay_is_full(const struct lm_relay *relay);

/* The last call. Returns 0 or -ENOMEM, when all items are consumed and the thread has ended. */
int lm_relay_finish(struct lm_relay *relay);

#endif
