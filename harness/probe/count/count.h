/*
 * Probe `count`: events over a workload's regions or over a whole command. It saves
 *
 *   { "events": { NAME: { "event": TEXT, "hardware": BOOL, "scale": REAL,
 *       "refusal": TEXT, "fault": TEXT, "dead": BOOL,
 *       "readings": [ { "region": N, "tid": N, "value": N, "enabled": NS, "running": NS } ] } } }
 *
 * An event that does not open has a refusal if the machine lacks or forbids it, and a fault if the
 * machine claims to have it.
 */
#ifndef LINESMAN_PROBE_COUNT_COUNT_H
#define LINESMAN_PROBE_COUNT_COUNT_H

#include "probe/probe.h"

/* `events` as a new object of names and event texts. */
json_t *count_named_events(const json_t *with);

int count_measure(struct measurement *measurement, struct lm_error *err);
int count_evaluate(struct evaluation *evaluation, struct lm_error *err);

#endif
