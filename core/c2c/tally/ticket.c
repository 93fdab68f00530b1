#include "c2c/tally/ticket.h"

#include "language.h"

#include <string.h>

#define DIGIT_BITS 11
/* So many in one bin are left to the insertion sort. */
#define FEW 12

static inline uint64_t key_of(const struct lm_ticket *ticket, enum lm_ticket_order by)
{
	return by == LM_BY_LANE ? ticket->lane : ticket->time;
}

static int bits_of(uint64_t positive)
{
	return 64 - __builtin_clzll(positive);
}

static inline void insert_each(struct lm_ticket *to, const struct lm_ticket *from, size_t count,
			       enum lm_ticket_order by)
{
	for (size_t i = 0; i < count; i++) {
		struct lm_ticket ticket = from[i];
		size_t at = i;

		for (; at && key_of(&to[at - 1], by) > key_of(&ticket, by); at--)
			to[at] = to[at - 1];
		to[at] = ticket;
	}
}

/* Deals them into bins, a few times as many as they are, by the first bits in which keys differ. */
static inline __attribute__((always_inline)) void
sort(struct lm_ticket *tickets, struct lm_ticket *room, size_t count, enum lm_ticket_order by)
{
	uint64_t least = UINT64_MAX, most = 0;
	uint32_t places[1 << DIGIT_BITS], bins, end = count, fullest = 0;
	bool sorted = true;
	int shift;

	for (size_t i = 0; i < count; i++) {
		sorted &= key_of(&tickets[i], by) >= most;
		least = MIN(least, key_of(&tickets[i], by));
		most = MAX(most, key_of(&tickets[i], by));
	}
	if (sorted)
		return;
	shift = MAX(bits_of(most - least) - MIN(bits_of(count) + 1, DIGIT_BITS), 0);
	bins = ((most - least) >> shift) + 1;
	memset(places, 0, bins * sizeof(*places));
	for (size_t i = 0; i < count; i++)
		places[(key_of(&tickets[i], by) - least) >> shift]++;
	for (uint32_t bin = bins; bin--;) {
		fullest = MAX(fullest, places[bin]);
		places[bin] = end -= places[bin];
	}
	for (size_t i = 0; i < count; i++)
		room[places[(key_of(&tickets[i], by) - least) >> shift]++] = tickets[i];
	if (!shift) {
		memcpy(tickets, room, count * sizeof(*tickets));
		return;
	}
	for (uint32_t bin = 0, start = 0; fullest > FEW && bin < bins; start = places[bin++]) {
		if (places[bin] - start > FEW)
			lm_tickets_sort(room + start, tickets + start, places[bin] - start, by);
	}
	insert_each(tickets, room, count, by);
}

void lm_tickets_sort(struct lm_ticket *tickets, struct lm_ticket *room, size_t count,
		     enum lm_ticket_order by)
{
	if (by == LM_BY_LANE)
		sort(tickets, room, count, LM_BY_LANE);
	else
		sort(tickets, room, count, LM_BY_TIME);
}
