/* What the parser and the counters need of event lists beyond the public header. */
#ifndef LM_EVENT_LIST_H
#define LM_EVENT_LIST_H

#include "machine/wide_attr.h"

#include <linesman/event.h>

/* An event and the storage that its pointers lead to. */
struct lm_event_entry {
	struct lm_event event;
	LM_WIDE_ATTR;
	const struct lm_pmu *pmu; /* the core or uncore PMU that it is tied to, or NULL */
	const struct lm_pmu_event *alias; /* the event in sysfs that it is made from, or NULL */
	bool named; /* by a name= term, which nothing may alter */
	bool per_core; /* its counts by CPU are summed over each core's threads */
	char *name;
	char *unit;
	struct lm_cpu_map *cpus;
};

struct lm_event_list {
	const struct lm_context *context;
	struct lm_pmu_list *pmus; /* NULL until a name needs them */
	struct lm_event_list *defined; /* the caller's own names; NULL for none */
	struct lm_event_entry **entries;
	size_t count;
	size_t capacity;
};

DEFINE_AUTO(lm_event_list);

/* Appends a copy of @event that stands alone. NULL when out of memory. */
struct lm_event_entry *lm_event_list_append(struct lm_event_list *list,
					    const struct lm_event *event);

/* Drops every event from index @count on. */
void lm_event_list_truncate(struct lm_event_list *list, size_t count);

/* The machine's PMUs, which are loaded on the first call and belong to the list. */
int lm_event_list_pmus(struct lm_event_list *list, struct lm_pmu_list **pmus, struct lm_error *err);

/* Returns 0 or -ENOMEM. The format's arguments may include the old name. */
int lm_event_entry_rename(struct lm_event_entry *entry, const char *format, ...) LM_PRINTF(2, 3);

/* Returns 0 or -ENOMEM. */
int lm_event_entry_set_unit(struct lm_event_entry *entry, const char *unit, double scale);

/* Adds modifier letters to the name, after a colon if it needs one. Returns 0 or -ENOMEM. */
int lm_event_entry_add_to_name(struct lm_event_entry *entry, const char *modifiers);

#endif
