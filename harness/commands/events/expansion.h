/* Requests for subsets of native events' qualifiers, in the format of PAPI's counter analysis. */
#ifndef LINESMAN_COMMANDS_EVENTS_EXPANSION_H
#define LINESMAN_COMMANDS_EVENTS_EXPANSION_H

#include <linesman/event.h>

struct expansion_request {
	char *name; /* as written */
	const struct lm_stock_event *event; /* NULL when @k is 0 */
	size_t k;
};

struct expansion {
	struct expansion_request *requests;
	size_t count;
	uint64_t total; /* how many names it gives; UINT64_MAX for that or more */
};

void expansion_release(struct expansion *expansion);

/* @event may be NULL when @k is 0. */
void expansion_add(struct expansion *expansion, const char *name,
		   const struct lm_stock_event *event, size_t k);

/* Adds the `NAME K` lines of a file, or of standard input for "-". */
int expansion_read(struct expansion *expansion, const struct lm_event_stock *stock,
		   const char *path, struct lm_error *err);

/* Calls @visit with each name in turn, until one call does not return 0. */
int expansion_visit(const struct expansion *expansion,
		    int (*visit)(void *user, const char *name, struct lm_error *err), void *user,
		    struct lm_error *err);

#endif
