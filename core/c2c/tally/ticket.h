/* What is sorted in the place of a larger item. */
#ifndef LM_C2C_TICKET_H
#define LM_C2C_TICKET_H

#include <stddef.h>
#include <stdint.h>

struct lm_ticket {
	uint64_t time;
	uint32_t lane;
	uint32_t place; /* of the item */
};

enum lm_ticket_order {
	LM_BY_LANE,
	LM_BY_TIME,
};

/* A stable sort, in time linear in @count, which is below 2^32. @room has space for as many. */
void lm_tickets_sort(struct lm_ticket *tickets, struct lm_ticket *room, size_t count,
		     enum lm_ticket_order by);

#endif
