#include "c2c/tally/depot.h"

#include "base/array.h"
#include "c2c/tally/ticket.h"
#include "language.h"

struct delivery {
	struct lm_ticket *tickets;
	struct lm_ticket *room; /* for as many again */
	size_t count;
};

void lm_parcels_free(struct lm_parcel *list)
{
	for (struct lm_parcel *next; list; list = next) {
		next = list->next;
		free(list);
	}
}

void lm_depot_release(struct lm_depot *depot)
{
	while (depot->parcel_count)
		free(depot->parcels[--depot->parcel_count]);
	free(TAKE(depot->parcels));
	free(TAKE(depot->tickets));
	lm_parcels_free(TAKE(depot->spares));
	depot->parcel_capacity = depot->ticket_capacity = 0;
}

/* From another die, a line takes 200 ns to come, unless it is part of a stream. */
static void fetch(const struct lm_parcel *parcel, size_t item_size)
{
	const volatile char *end = parcel->items + parcel->count * item_size;

	for (const volatile char *at = (const char *)parcel; at < end; at += CACHE_LINE)
		(void)*at;
}

int lm_depot_store(struct lm_depot *depot, struct lm_parcel *list)
{
	for (; list; list = list->next) {
		if (depot->parcel_count == UINT32_MAX / LM_PARCEL_ITEMS ||
		    lm_array_reserve(&depot->parcels, &depot->parcel_capacity,
				     depot->parcel_count + 1, sizeof(*depot->parcels))) {
			lm_parcels_free(list);
			return -ENOMEM;
		}
		depot->parcels[depot->parcel_count++] = list;
		fetch(list, depot->item_size);
	}
	return 0;
}

/* Writes tickets for the items of a parcel that are due at @time, and returns how many. */
static size_t choose_from(struct lm_parcel *parcel, uint32_t first_place, uint64_t time,
			  struct lm_ticket *tickets)
{
	const uint64_t from = parcel->from;
	uint64_t next = UINT64_MAX;
	size_t count = 0;

	for (size_t i = 0, all = parcel->count; i < all; i++) {
		uint64_t own = parcel->times[i];

		tickets[count] = (struct lm_ticket){ own, parcel->lanes[i], first_place + i };
		count += own - from <= time - from;
		next = MIN(next, own > time ? own : UINT64_MAX);
	}
	parcel->from = next;
	return count;
}

static int choose(struct lm_depot *depot, uint64_t time, struct delivery *due)
{
	size_t most = 0, count = 0;

	for (size_t i = 0; i < depot->parcel_count; i++)
		most += depot->parcels[i]->from <= time ? depot->parcels[i]->count : 0;
	if (most > depot->ticket_capacity) {
		free(depot->tickets);
		depot->tickets = reallocarray(NULL, most, 2 * sizeof(*depot->tickets));
		depot->ticket_capacity = depot->tickets ? most : 0;
		if (!depot->tickets)
			return -ENOMEM;
	}
	for (size_t i = 0; most && i < depot->parcel_count; i++) {
		if (depot->parcels[i]->from <= time)
			count += choose_from(depot->parcels[i], i * LM_PARCEL_ITEMS, time,
					     depot->tickets + count);
	}
	depot->passed_over = most - count;
	*due = (struct delivery){ depot->tickets, count ? depot->tickets + count : NULL, count };
	return 0;
}

static inline const char *item_of(const struct lm_depot *depot, const struct lm_ticket *ticket)
{
	return depot->parcels[ticket->place / LM_PARCEL_ITEMS]->items +
	       ticket->place % LM_PARCEL_ITEMS * depot->item_size;
}

/* Hands over the items of one lane. They lie anywhere, so they are fetched ahead. */
static int hand_over(const struct lm_depot *depot, struct lm_ticket *tickets,
		     struct lm_ticket *room, size_t count)
{
	struct lm_lane_item items[LM_LANE_BATCH];

	lm_tickets_sort(tickets, room, count, LM_BY_TIME);
	for (size_t first = 0; first < count; first += LM_LANE_BATCH) {
		size_t batch = MIN(count - first, LM_LANE_BATCH);

		for (size_t i = 0; i < batch; i++) {
			const struct lm_ticket *ticket = &tickets[first + i];

			items[i] = (struct lm_lane_item){ item_of(depot, ticket), ticket->time };
			__builtin_prefetch(items[i].item);
		}
		if (depot->consume(depot->user, tickets->lane, items, batch))
			return -ENOMEM;
	}
	return 0;
}

static void drop_empty_parcels(struct lm_depot *depot)
{
	size_t kept = 0;

	for (size_t i = 0; i < depot->parcel_count; i++) {
		struct lm_parcel *parcel = depot->parcels[i];

		if (parcel->from != UINT64_MAX) {
			depot->parcels[kept++] = parcel;
			continue;
		}
		parcel->next = depot->spares;
		depot->spares = parcel;
	}
	depot->parcel_count = kept;
}

int lm_depot_deliver(struct lm_depot *depot, uint64_t time)
{
	struct delivery due;
	int result = choose(depot, time, &due);

	if (result)
		return result;
	lm_tickets_sort(due.tickets, due.room, due.count, LM_BY_LANE);
	for (size_t first = 0, end = 0; !result && first < due.count; first = end) {
		while (end < due.count && due.tickets[end].lane == due.tickets[first].lane)
			end++;
		result = hand_over(depot, due.tickets + first, due.room, end - first);
	}
	drop_empty_parcels(depot);
	return result;
}
