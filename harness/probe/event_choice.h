/* Events as suites write them: with the names of planted objects, and with alternatives. */
#ifndef LINESMAN_PROBE_EVENT_CHOICE_H
#define LINESMAN_PROBE_EVENT_CHOICE_H

#include "probe/probe.h"

#include <linesman/event.h>

/*
 * Parses @text into a new list. In "mem:@OBJECT+OFFSET/8:w" the object's address comes from the
 * ground truth. Of "A or B", the first that opens for the run's CPUs is taken, or else the last.
 */
int choose_events(const struct measurement *measurement, const char *text,
		  struct lm_event_list **events, struct lm_error *err);

#endif
