/* The stock as `linesman events` lists it, with whether each event opens here. */
#ifndef LINESMAN_COMMANDS_EVENTS_LISTING_H
#define LINESMAN_COMMANDS_EVENTS_LISTING_H

#include <linesman/event.h>

struct listing {
	const struct lm_context *context;
	const struct lm_stock_event **events;
	size_t count;
	bool json;
	bool verbose; /* describe the qualifiers too */
	bool try_all; /* open every tracepoint, however many there are */
};

/* Adds the library's custom events to @stock. */
int add_custom_events(struct lm_event_stock *stock, struct lm_error *err);

/* Writes to standard output. */
void print_listing(const struct listing *listing);

#endif
