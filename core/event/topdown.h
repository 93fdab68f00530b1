/* Intel's topdown metrics, which the kernel counts only in a group that `slots` leads. */
#ifndef LM_EVENT_TOPDOWN_H
#define LM_EVENT_TOPDOWN_H

#include "event/list.h"

/* Whether @attr, an event of @pmu, is such a metric. */
bool lm_is_topdown_metric(struct lm_pmu *pmu, const struct perf_event_attr *attr);

/*
 * Among the events from @first on, makes each `slots` the leader of its group, which the metrics
 * that stand alone then join.
 */
int lm_topdown_regroup(struct lm_event_list *list, size_t first, struct lm_error *err);

#endif
