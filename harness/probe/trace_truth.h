/*
 * Holds tracepoint samples against what a workload says that it did:
 *
 *   record SYSTEM:EVENT FIELD=VALUE ...    one record like this, after the one stated before it
 *   allow SYSTEM:EVENT FIELD=VALUE ...     any number of records like this
 *
 * FIELD is a field, an element such as args[2], or sample.pid, .tid, .cpu or .time. VALUE is a
 * string, a number, a range LOW..HIGH, or thread:TID for the id that the kernel itself has for a
 * thread in a pid namespace.
 */
#ifndef LINESMAN_PROBE_TRACE_TRUTH_H
#define LINESMAN_PROBE_TRACE_TRUTH_H

#include "probe/probe.h"
#include "recorder/tracing.h"

struct trace_truth;

int trace_truth_new(const struct ground_truth *stated, const struct tracepoint_formats *formats,
		    struct trace_truth **truth, struct lm_error *err);
void trace_truth_free(struct trace_truth *truth);

/* Every sample goes through the first of these before any goes through the second. */
void trace_truth_learn(struct trace_truth *truth, const struct lm_tracepoint *format,
		       const struct lm_sample *sample);
void trace_truth_match(struct trace_truth *truth, const struct lm_tracepoint *format,
		       const struct lm_sample *sample);

/* Sets the metrics stated, matched, missing, unstated and reordered, and explains any mismatch. */
void trace_truth_report(const struct trace_truth *truth, struct evaluation *evaluation);

#endif
