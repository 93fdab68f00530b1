/* Counts events over benchmarks of known behaviour, and says what each one measures. */
#ifndef LINESMAN_COMMANDS_EVENTS_SWEEP_H
#define LINESMAN_COMMANDS_EVENTS_SWEEP_H

#include <linesman/event.h>

struct sweep;

/* Findings go to standard output: as lines while it runs, or as one document at the end. */
struct sweep *sweep_new(const struct lm_context *context, bool json);
void sweep_free(struct sweep *sweep);

/* Queues @event, and runs the benchmarks when no more events fit in one run. */
int sweep_add(struct sweep *sweep, const struct lm_event *event, struct lm_error *err);

/* Reports a name that does not stand for an event here. */
void sweep_add_unavailable(struct sweep *sweep, const char *name, const char *reason);

/* Runs what is still queued. -ENODATA when no event could be counted. */
int sweep_finish(struct sweep *sweep, struct lm_error *err);

#endif
