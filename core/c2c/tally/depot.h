/*
 * Where items wait until their time is settled. They leave it lane by lane, and each lane's in
 * order of time: whoever counts them then has one lane's counts in its cache for many items in a
 * row.
 */
#ifndef LM_C2C_DEPOT_H
#define LM_C2C_DEPOT_H

#include "language.h"

#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

#define LM_PARCEL_ITEMS 512
#define LM_LANE_BATCH 128

/* Items in the order in which they came. Choosing and sorting them reads only the two arrays. */
struct lm_parcel {
	struct lm_parcel *next;
	size_t count;
	uint64_t from; /* the items that have left are those older than this; starts as 0 */
	uint64_t times[LM_PARCEL_ITEMS]; /* none is UINT64_MAX */
	uint32_t lanes[LM_PARCEL_ITEMS];
	alignas(CACHE_LINE) char items[];
};

struct lm_lane_item {
	const void *item;
	uint64_t time;
};

/* Takes the next items of @lane, up to LM_LANE_BATCH. Returns 0 or -ENOMEM. */
typedef int lm_lane_consumer(void *user, uint32_t lane, const struct lm_lane_item *items,
			     size_t count);

/* Starts cleared, but for the first three. */
struct lm_depot {
	size_t item_size;
	lm_lane_consumer *consume;
	void *user;

	struct lm_parcel **parcels; /* in the order in which they came, so the earlier wins a tie */
	size_t parcel_count;
	size_t parcel_capacity;
	size_t passed_over; /* the items that the last delivery looked at and left out */
	struct lm_parcel *spares; /* a list, for the owner to take */
	struct lm_ticket *tickets;
	size_t ticket_capacity;
};

void lm_parcels_free(struct lm_parcel *list);
void lm_depot_release(struct lm_depot *depot);

/* Takes a list of parcels over, even when it fails. Returns 0 or -ENOMEM. */
int lm_depot_store(struct lm_depot *depot, struct lm_parcel *list);

/* Hands over the items up to and including @time. Returns 0 or -ENOMEM. */
int lm_depot_deliver(struct lm_depot *depot, uint64_t time);

#endif
