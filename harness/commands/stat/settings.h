/* The options of `stat`, `stat record` and `stat report`. */
#ifndef LINESMAN_COMMANDS_STAT_SETTINGS_H
#define LINESMAN_COMMANDS_STAT_SETTINGS_H

#include "cli/command.h"
#include "commands/stat/printer.h"

struct settings {
	struct word_list events;
	int detail;
	bool no_usual_events;
	struct qualifiers filters;
	struct qualifiers cgroups;
	const char *each_cgroup;
	bool all_user;
	bool all_kernel;
	const char *processes;
	const char *threads;
	bool all_cpus;
	const char *cpus;
	bool no_inherit;
	long repeat; /* 0 for until interrupted */
	long interval_ms;
	long interval_count;
	long delay_ms; /* -1 for until it is enabled */
	const char *control;
	long timeout_ms;
	const char *before; /* commands around each run */
	const char *after;
	bool sync;

	bool by[LM_AGGREGATE_THREAD + 1];
	bool no_scale;
	bool scale;
	bool json;
	const char *separator;
	bool plain_numbers;
	bool grouped_numbers;
	long log_fd; /* 0 for none */
	bool summary;
	bool no_csv_summary;
	bool interval_clear;
	bool table;
	bool no_merge; /* nothing is ever merged */
	int verbosity;
	const char *output; /* of the counts */
	bool append;
	const char *recording; /* what `record` writes or `report` reads */
	bool quiet;
};

/* clang-format off */
#define COUNTING_OPTIONS \
	OPTION('e', "event", "EVENTS", LIST, events, "count these; `linesman events` lists them"), \
	OPTION('d', "detailed", NULL, COUNT, detail, "add data cache events; twice, TLBs too"), \
	OPTION('n', "null", NULL, FLAG, no_usual_events, "without -e, only time the run"), \
	OPTION(0, "filter", "EXPRESSION", QUALIFIER, filters, \
	       "count only the hits that match, such as 'fd == 3', of the tracepoints in the -e " \
	       "before it", .qualifies = offsetof(struct settings, events)), \
	OPTION('G', "cgroup", "NAMES", QUALIFIER, cgroups, \
	       "count the events before it only in this cgroup, or each in its own", \
	       .qualifies = offsetof(struct settings, events)), \
	OPTION(0, "for-each-cgroup", "NAMES", STRING, each_cgroup, \
	       "count every event in each of these cgroups"), \
	OPTION(0, "all-user", NULL, FLAG, all_user, "count user space only, as :u does"), \
	OPTION(0, "all-kernel", NULL, FLAG, all_kernel, "count the kernel only, as :k does"), \
	OPTION('p', "pid", "PIDS", STRING, processes, "count running processes"), \
	OPTION('t', "tid", "TIDS", STRING, threads, "count running threads"), \
	OPTION('a', "all-cpus", NULL, FLAG, all_cpus, "count everything on every CPU"), \
	OPTION('C', "cpu", "LIST", STRING, cpus, "count everything on these CPUs"), \
	OPTION('i', "no-inherit", NULL, FLAG, no_inherit, "leave out new threads and children"), \
	OPTION('I', "interval-print", "MS", INTEGER, interval_ms, "show counts at this interval", \
	       .minimum = 1, .maximum = 86400000), \
	OPTION(0, "interval-count", "N", INTEGER, interval_count, "stop after N intervals", \
	       .minimum = 1, .maximum = 1e9), \
	OPTION('D', "delay", "MS", INTEGER, delay_ms, \
	       "start counting after this long; with -1, when --control says so", \
	       .minimum = -1, .maximum = 86400000), \
	OPTION(0, "control", "CHANNEL", STRING, control, \
	       "take enable and disable from fd:N[,ACK] or fifo:PATH[,ACK]"), \
	OPTION(0, "timeout", "MS", INTEGER, timeout_ms, "stop after this long", \
	       .minimum = 1, .maximum = 1e9), \
	OPTION(0, "pre", "COMMAND", STRING, before, "run this before each run, without a shell"), \
	OPTION(0, "post", "COMMAND", STRING, after, "run this after each run, likewise"), \
	OPTION('S', "sync", NULL, FLAG, sync, "write dirty pages out before each run"), \
	OPTION(0, "interval-clear", NULL, FLAG, interval_clear, "clear the screen at each interval"), \
	OPTION('v', "verbose", NULL, COUNT, verbosity, \
	       "show encodings, refusals and raw readings; twice, those of each counter")

#define DISPLAY_OPTIONS \
	OPTION('A', "no-aggr", NULL, FLAG, by[LM_AGGREGATE_CPU], "a count for each CPU"), \
	OPTION(0, "per-core", NULL, FLAG, by[LM_AGGREGATE_CORE], "a count for each core"), \
	OPTION(0, "per-die", NULL, FLAG, by[LM_AGGREGATE_DIE], "a count for each die"), \
	OPTION(0, "per-socket", NULL, FLAG, by[LM_AGGREGATE_SOCKET], "a count for each socket"), \
	OPTION(0, "per-node", NULL, FLAG, by[LM_AGGREGATE_NODE], "a count for each NUMA node"), \
	OPTION(0, "per-thread", NULL, FLAG, by[LM_AGGREGATE_THREAD], "a count for each thread"), \
	OPTION(0, "global", NULL, FLAG, by[LM_AGGREGATE_GLOBAL], "one count for each event"), \
	OPTION(0, "no-scale", NULL, FLAG, no_scale, "show multiplexed counts as they were read"), \
	OPTION(0, "scale", NULL, FLAG, scale, "scale them up to the whole time"), \
	OPTION(0, "summary", NULL, FLAG, summary, "show totals after the intervals"), \
	OPTION(0, "no-csv-summary", NULL, FLAG, no_csv_summary, \
	       "with -x, do not start those totals with 'summary'"), \
	OPTION(0, "no-merge", NULL, FLAG, no_merge, "a line for each instance of a PMU, as always"), \
	OPTION('x', "field-separator", "TEXT", STRING, separator, "write separated values"), \
	OPTION('j', "json", NULL, FLAG, json, "write one JSON document"), \
	OPTION(0, "json-output", NULL, FLAG, json, "the same as --json"), \
	OPTION(0, "log-fd", "N", INTEGER, log_fd, "write the counts to this descriptor", \
	       .minimum = 1, .maximum = 1e6), \
	OPTION('B', "big-num", NULL, FLAG, grouped_numbers, "put commas between thousands, as usual"), \
	OPTION(0, "no-big-num", NULL, FLAG, plain_numbers, "put no commas between thousands")
/* clang-format on */

/* The options of `perf stat` that these commands lack. */
extern const struct absent_option stat_absent_options[];

static inline bool stat_names_cgroups(const struct settings *settings)
{
	return settings->cgroups.count || settings->each_cgroup;
}

/* These print what is wrong and return an exit status. */

/* Leaves @aggregation as it is unless an option names one. */
int stat_choose_aggregation(const struct settings *settings, enum lm_aggregation *aggregation);

/* Text goes to @usual and JSON to standard output, unless the settings name a file. */
int stat_prepare_printer(const struct settings *settings, FILE *usual,
			 struct stat_printer *printer);

#endif
