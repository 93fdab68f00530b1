/* Event names to attributes, why an event does not open, and the stock of events. */
#ifndef LINESMAN_EVENT_H
#define LINESMAN_EVENT_H

#include <linesman/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One event, resolved for one PMU. */
struct lm_event {
	const char *name; /* as typed, or its name= term; "cpu_atom/cycles/" on a hybrid CPU */
	/*
	 * What to count and at which privilege. Copy it, and add how to sample and read. If it sets
	 * config3, its size is more than that of a struct from headers before Linux 6.3.
	 */
	const struct perf_event_attr *attr;
	const struct lm_cpu_map *cpus; /* where its PMU counts; NULL for everywhere */
	const char *unit; /* "" for a plain count */
	double scale; /* from the raw count to the unit */
	size_t leader; /* the index of its group's first event; its own when it stands alone */
	size_t origin; /* which name it came from, counting from 0: one name may give several */
	bool uncore; /* its PMU counts for a package or a device, never for a thread */
	bool per_package; /* every CPU of a package reads the same count */
	bool snapshot; /* a level, which is not summed over time */
	bool privilege_given; /* it has a u, k or h modifier */
	bool most_precise; /* :P, the highest precise_ip that opens */
	bool weak_group; /* :W, counted alone if its group does not open */
};

/* Events in the order they were named. The members of a group are neighbours. */
struct lm_event_list;

/* An empty list, whose names will be resolved for @context's machine. */
LM_API int lm_event_list_new(const struct lm_context *context, struct lm_event_list **list,
			     struct lm_error *err);
LM_API void lm_event_list_free(struct lm_event_list *list);

/*
 * Appends the events of @text, in perf's syntax and separated by commas:
 *   cycles:u   L1-dcache-load-misses   r01c2   cpu/mem-loads,ldlat=30/P   sched:sched_switch
 *   mem:0x1000/8:w   {cycles,instructions}:u   MEM_LOAD_RETIRED:L1_HIT (libpfm4's names)
 * A hardware name gives one event for each core PMU of a hybrid CPU. -EINVAL for bad syntax and
 * -ENOENT for an unknown name, with the nearest names. A failure leaves the list as it was.
 * Intel's `slots` moves to the front of its group, and the topdown metrics of @text join it.
 */
LM_API int lm_event_list_parse(struct lm_event_list *list, const char *text, struct lm_error *err);

/* Appends a copy of @event, which needs only a name and attributes; a scale of 0 stands for 1. */
LM_API int lm_event_list_add(struct lm_event_list *list, const struct lm_event *event,
			     struct lm_error *err);

/*
 * Lets later calls of lm_event_list_parse() take @event's name for it, ahead of any other meaning.
 * Its attributes, unit and scale are copied; nothing is appended.
 */
LM_API int lm_event_list_define(struct lm_event_list *list, const struct lm_event *event,
				struct lm_error *err);

/*
 * Applies @modifiers, such as "u", to each event that names no privilege level of its own and is
 * not uncore. Names stay as they are. -EINVAL unless every letter is u, k or h.
 */
LM_API int lm_event_list_set_privilege(struct lm_event_list *list, const char *modifiers,
				       struct lm_error *err);

LM_API size_t lm_event_list_count(const struct lm_event_list *list);
/* NULL past the last. Valid until the list is freed. */
LM_API const struct lm_event *lm_event_list_at(const struct lm_event_list *list, size_t index);

/* Writes the name that @attr's event goes by, such as "cycles:u", as snprintf() does. */
LM_API size_t lm_event_name(const struct perf_event_attr *attr, char *buffer, size_t size);

/* Who refused an event. */
enum lm_refusal {
	LM_REFUSAL_PERMISSION = 1, /* perf_event_paranoid, or another user's process */
	LM_REFUSAL_SANDBOX, /* a seccomp filter or a security module */
	LM_REFUSAL_KERNEL, /* it lacks perf events, the PMU's driver or the feature */
	LM_REFUSAL_HYPERVISOR, /* the guest was given no PMU, or not this part of it */
	LM_REFUSAL_CPU, /* the PMU is there and has no such event or mode */
	LM_REFUSAL_RESOURCES, /* descriptors, watchpoint slots, memory, or a PMU in use */
	LM_REFUSAL_TARGET, /* the thread has gone, or the CPU is offline */
	LM_REFUSAL_REQUEST, /* the attributes are wrong for this kind of event */
};

/* "permission", "sandbox", "kernel", "hypervisor", "cpu", "resources", "target" or "request". */
LM_API const char *lm_refusal_name(enum lm_refusal refusal);

/*
 * Explains why perf_event_open(@attr, @pid, @cpu) gave @code, a negative errno. @err gets that
 * code and "CAUSE; REMEDY". The message does not name the event: use lm_error_prefix().
 */
LM_API enum lm_refusal lm_event_explain(const struct lm_context *context,
					const struct perf_event_attr *attr, pid_t pid, int cpu,
					int code, struct lm_error *err);

/*
 * Opens and closes @event, to learn whether this process may count it: on the calling thread, or
 * on its first CPU if it is uncore. Counting user space only will do. Returns 0, or the refusal,
 * explained in @err.
 */
LM_API int lm_event_try(const struct lm_context *context, const struct lm_event *event,
			struct lm_error *err);

/* Where a name in the stock comes from. */
enum lm_event_kind {
	LM_EVENT_NATIVE = 1 << 0, /* libpfm4's tables for this CPU */
	LM_EVENT_GENERIC = 1 << 1, /* the kernel's hardware and cache names */
	LM_EVENT_SYSFS = 1 << 2,
	LM_EVENT_SOFTWARE = 1 << 3,
	LM_EVENT_TRACEPOINT = 1 << 4,
	LM_EVENT_CUSTOM = 1 << 5,
};

/* "native", "generic", "sysfs", "software", "tracepoint" or "custom". */
LM_API const char *lm_event_kind_name(enum lm_event_kind kind);

/* A unit mask: one of the cases that a native event can count. */
struct lm_qualifier {
	const char *name;
	const char *description;
};

struct lm_stock_event {
	const char *name; /* as lm_event_list_parse() takes it */
	const char *description; /* "" when there is none */
	enum lm_event_kind kind;
	const struct lm_qualifier *qualifiers; /* those that take no value */
	size_t qualifier_count;
};

/* The events that can be named on this machine, kind after kind. */
struct lm_event_stock;

/*
 * Lists the events of @kinds, a mask. A kind that cannot be listed, for want of libpfm4 or of
 * tracefs, is left out with a warning. Custom events come from lm_event_stock_add().
 */
LM_API int lm_event_stock_load(const struct lm_context *context, unsigned int kinds,
			       struct lm_event_stock **stock, struct lm_error *err);
LM_API void lm_event_stock_free(struct lm_event_stock *stock);

/* Appends a copy of @event. */
LM_API int lm_event_stock_add(struct lm_event_stock *stock, const struct lm_stock_event *event,
			      struct lm_error *err);

LM_API size_t lm_event_stock_count(const struct lm_event_stock *stock);
/* NULL past the last. Valid until the stock is freed. */
LM_API const struct lm_stock_event *lm_event_stock_at(const struct lm_event_stock *stock,
						      size_t index);
/* Ignores case, and a native event's "pmu::" prefix on either side. NULL when there is none. */
LM_API const struct lm_stock_event *lm_event_stock_find(const struct lm_event_stock *stock,
							const char *name);
/* The length of the longest qualifier's name. */
LM_API size_t lm_event_stock_longest_qualifier(const struct lm_event_stock *stock);

/* How many subsets of exactly @k qualifiers @event has; UINT64_MAX stands for that or more. */
LM_API uint64_t lm_stock_event_combinations(const struct lm_stock_event *event, size_t k);

/*
 * Calls @visit with "NAME:QUALIFIER:..." for each of those subsets, in stock order; with the bare
 * name when @k is 0. Stops at the first call that does not return 0, and returns that.
 */
LM_API int lm_stock_event_expand(const struct lm_stock_event *event, size_t k,
				 int (*visit)(void *user, const char *name, struct lm_error *err),
				 void *user, struct lm_error *err);

#ifdef __cplusplus
}
#endif

#endif
