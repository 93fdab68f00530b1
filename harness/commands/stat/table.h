/* Counts as they are shown: a row for each event and place, averaged over the runs. */
#ifndef LINESMAN_COMMANDS_STAT_TABLE_H
#define LINESMAN_COMMANDS_STAT_TABLE_H

#include <linesman/count.h>

/* Why a counter that opened has no count that can be believed. */
enum stat_fault {
	STAT_SOUND,
	STAT_DEAD,
	STAT_DETACHED,
	STAT_FORBIDDEN, /* it happens only in the kernel, which may not be counted */
};

struct stat_row {
	char *event;
	char *unit;
	const char *cgroup; /* "" for none; NULL if no row has one */
	bool fractional; /* a raw count of 1 is no whole number of the unit */
	char *refusal; /* why it is not supported, or NULL */
	size_t event_index;
	struct perf_event_attr attr;
	struct lm_cpu_place place;
	size_t cpu_count;
	struct lm_thread thread; /* its tid is 0 unless rows are by thread */
	enum lm_count_status status;
	enum stat_fault fault; /* in any run */
	bool user_only; /* for want of permission */
	bool hidden_in_kernel; /* it was asked for in user space, where it never happens */
	bool of_one_kind; /* of core, so its thread ran for longer than it was enabled */

	double *values; /* in the unit, one for each run in which it was counted */
	size_t value_count;
	struct lm_reading sum; /* over those runs */

	/* stat_table_finish() works these out. */
	double value; /* the mean; NAN unless it was counted and has no fault */
	double read; /* the mean, whatever the fault */
	double deviation; /* the mean's standard error as a share of it; NAN for one run */
	double running; /* the share of its enabled time for which it ran */
	double metric; /* a rate or a ratio that helps to read it */
	const char *metric_unit; /* NULL when it has none */
};

struct stat_table {
	enum lm_aggregation aggregation;
	bool unscaled;
	struct stat_row *rows;
	size_t row_count;
	double *seconds; /* how long each run took */
	size_t run_count;
	bool has_usage; /* a command was counted, and these are its sums over the runs */
	double user_seconds;
	double system_seconds;
};

void stat_table_release(struct stat_table *table);

/* Where a run's counts come from. */
struct stat_source {
	const struct lm_counts *counts; /* NULL for a run that was only timed */
	struct lm_counters *counters; /* NULL for a recording */
	const struct lm_topology *topology;
	char *const *cgroups; /* as struct stat_scopes has them; they outlive the table */
	bool detached; /* the kernel took the counters from some of the target */
};

/* Adds a run that took @seconds. */
int stat_table_add(struct stat_table *table, const struct stat_source *source, double seconds,
		   struct lm_error *err);

/* After the last run: works out means and metrics, and puts the rows in perf's order. */
void stat_table_finish(struct stat_table *table);

#endif
