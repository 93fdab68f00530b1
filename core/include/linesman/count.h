/* Counters over threads and CPUs, their readings, sums of those, and stat recordings. */
#ifndef LINESMAN_COUNT_H
#define LINESMAN_COUNT_H

#include <linesman/event.h>
#include <linesman/record.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Times are in nanoseconds. A counter runs for less than it is enabled when it is multiplexed. */
struct lm_reading {
	uint64_t value;
	uint64_t time_enabled;
	uint64_t time_running;
};

/* The value that the whole enabled time would have given; 0 if the counter never ran. */
LM_API uint64_t lm_reading_scaled(const struct lm_reading *reading);

/* Which readings are summed into one count. */
enum lm_aggregation {
	LM_AGGREGATE_GLOBAL,
	LM_AGGREGATE_CPU,
	LM_AGGREGATE_CORE,
	LM_AGGREGATE_DIE,
	LM_AGGREGATE_SOCKET,
	LM_AGGREGATE_NODE,
	LM_AGGREGATE_THREAD,
};

enum lm_count_status {
	LM_COUNTED,
	LM_NOT_COUNTED, /* it opened, and never ran or was discarded */
	LM_NOT_SUPPORTED, /* it did not open */
};

/* One event's sum over one place. */
struct lm_count {
	const struct lm_event *event;
	size_t event_index;
	enum lm_count_status status;
	struct lm_reading sum; /* of the raw readings */
	uint64_t scaled; /* for multiplexing: reading by reading, or as a whole in a total */
	struct lm_cpu_place place; /* -1 in each field that the sum spans */
	size_t cpu_count; /* how many CPUs went into it */
	const struct lm_thread *thread; /* NULL unless summed by thread */
};

/*
 * Whether @count cannot be true: it is 0, although its counter ran, in user space and the kernel,
 * for an event that all code causes. lm_counters_dead() finds more.
 */
LM_API bool lm_count_is_dead(const struct lm_count *count);

/* A reading of each event on each CPU and thread. */
struct lm_counts;

/* The events as they were counted: a name ends in ":u" where the kernel had to be left out. */
LM_API const struct lm_event_list *lm_counts_events(const struct lm_counts *counts);
/* The one CPU -1 when threads were followed, and the one thread -1 when CPUs were watched. */
LM_API const struct lm_cpu_map *lm_counts_cpus(const struct lm_counts *counts);
LM_API const struct lm_thread_map *lm_counts_threads(const struct lm_counts *counts);
/* By indices into those three. NULL where the event has no counter. */
LM_API const struct lm_reading *lm_counts_reading(const struct lm_counts *counts, size_t event,
						  size_t cpu, size_t thread);

/* One event's sum over everything. */
LM_API void lm_counts_total(const struct lm_counts *counts, size_t event, struct lm_count *total);

/*
 * Calls @visit for each place, and within it for each event. @topology may be NULL unless the
 * sums are by core, die, socket or node. -EINVAL when the readings were not taken by CPU, or by
 * thread, as @aggregation needs. Sums by CPU of an event with the term `percore` are by core.
 */
LM_API int lm_counts_aggregate(const struct lm_counts *counts, enum lm_aggregation aggregation,
			       const struct lm_topology *topology,
			       void (*visit)(void *user, const struct lm_count *count), void *user,
			       struct lm_error *err);

/* Open counters. */
struct lm_counters;

struct lm_counters_options {
	size_t size;
	const struct lm_thread_map *threads; /* NULL with no @cpus: the calling thread */
	/* All that runs on them; with @threads, those while they run there. */
	const struct lm_cpu_map *cpus;
	bool inherit; /* follow the threads and children that they start from now on */
	bool enable_on_exec;
	bool keep_unsupported; /* an event that the machine lacks is "not supported", no failure */
	bool no_user_fallback; /* fail where only user space may be counted */
	/*
	 * With @cpus and no @threads: for each event, a descriptor of the folder of the cgroup that
	 * it is confined to, or -1. Only lm_counters_open() uses them.
	 */
	const int *cgroups;
	/*
	 * On a hybrid CPU, an event is enabled while its thread is on its kind of core, so that the
	 * kinds' scaled counts add up. With this it is enabled all the time, as the kernel has it.
	 */
	bool whole_time;
};

/*
 * Opens @events, disabled, raising the open-file limit if need be. Where the kernel may not be
 * counted, an event without a privilege modifier counts user space only; context switches and
 * migrations, which would read 0, are then not counted. Threads that have gone are left out. A
 * refusal is explained in @err.
 */
LM_API int lm_counters_open(const struct lm_context *context, const struct lm_event_list *events,
			    const struct lm_counters_options *options,
			    struct lm_counters **counters, struct lm_error *err);
LM_API void lm_counters_free(struct lm_counters *counters);

/* Has the kernel count only the hits of a tracepoint that match @filter, such as "fd == 3". */
LM_API int lm_counters_filter(struct lm_counters *counters, size_t event, const char *filter,
			      struct lm_error *err);

/* Start and stop every counter. Counts are kept while they are stopped. */
LM_API int lm_counters_enable(struct lm_counters *counters, struct lm_error *err);
LM_API int lm_counters_disable(struct lm_counters *counters, struct lm_error *err);

/*
 * For what the caller measures itself: from now on @reading is @event's total, in place of its
 * counters'. It is put down to the first CPU and thread.
 */
LM_API int lm_counters_supply(struct lm_counters *counters, size_t event,
			      const struct lm_reading *reading, struct lm_error *err);

/* Reads the totals since the counters were opened. @counts is valid until the next reading. */
LM_API int lm_counters_read(struct lm_counters *counters, const struct lm_counts **counts,
			    struct lm_error *err);
/* What the last lm_counters_read() added to the one before it. */
LM_API const struct lm_counts *lm_counters_interval(struct lm_counters *counters);

/*
 * Whether @event, as last read, ran and stayed at 0 because its counter does not work. Where 0 may
 * be true, the calling thread counts a short loop, once, to decide: with the event itself if all
 * code causes it, or else with cycles and instructions on the same PMU.
 */
LM_API bool lm_counters_dead(struct lm_counters *counters, size_t event);
/* Makes @event "not counted", in the last reading and in all later ones. */
LM_API void lm_counters_discard(struct lm_counters *counters, size_t event);

/* Why an event is not supported, or NULL when it is. */
LM_API const char *lm_counters_refusal(const struct lm_counters *counters, size_t event);
/* Whether an event fell back to counting user space only. */
LM_API bool lm_counters_user_only(const struct lm_counters *counters, size_t event);

/* The counts at one moment of a stat recording, and how they were meant to be shown. */
struct lm_stat_round {
	size_t size;
	const struct lm_counts *counts; /* since counting began */
	const struct lm_counts *interval; /* since the round before; writing ignores it */
	uint64_t time_ns; /* since counting began */
	uint64_t interval_ms; /* 0 when there is one round, at the end */
	enum lm_aggregation aggregation;
	bool unscaled;
};

/* Gives @recording, which has no events yet, those of @counts. */
LM_API int lm_counts_describe(const struct lm_counts *counts, struct lm_recording *recording,
			      struct lm_error *err);
/* What comes before the first round: units, the thread map, the CPU map and the stat config. */
LM_API int lm_stat_write_start(const struct lm_stat_round *round, struct lm_sink sink,
			       struct lm_error *err);
/* A STAT record for each counter, then a STAT_ROUND. */
LM_API int lm_stat_write_round(const struct lm_stat_round *round, struct lm_sink sink,
			       struct lm_error *err);

/*
 * Calls @visit for each round of a recording of ours or of `perf stat record`. A result other than
 * 0 ends the reading and is returned. -ENODATA when there is no round.
 */
LM_API int lm_stat_read(const struct lm_context *context, struct lm_reader *reader,
			int (*visit)(void *user, const struct lm_stat_round *round,
				     struct lm_error *err),
			void *user, struct lm_error *err);

#ifdef __cplusplus
}
#endif

#endif
