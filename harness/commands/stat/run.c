#include "commands/stat/run.h"

#include "base/command_line.h"
#include "base/memory.h"
#include "clock.h"
#include "commands/stat/time_events.h"
#include "commands/stat/trust.h"
#include "commands/stat/verbose.h"

#include <linesman/tracepoint.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>

#define MILLISECOND 1000000ULL
#define SECOND 1000000000ULL
#define NEVER UINT64_MAX

DEFINE_AUTO(lm_thread_map);

/* One run. Times are nanoseconds. */
struct run {
	const struct lm_context *context;
	const struct stat_plan *plan;
	const struct settings *settings;
	struct stat_printer *printer;
	struct foreground foreground;
	struct lm_counters *counters; /* NULL when the run is only timed */
	struct lm_recording *recording;
	struct lm_writer *writer;
	struct lm_stat_round round; /* the latest */
	uint64_t start; /* of counting, on the monotonic clock */
	uint64_t previous_round; /* when the round before the latest was, since the start */
	bool over; /* before counting could start */
};

/* Returns true at @deadline, or false as soon as the run is over. */
static bool last_until(struct run *run, uint64_t deadline)
{
	for (uint64_t current; (current = monotonic_nanoseconds()) < deadline;) {
		uint64_t left = (deadline - current - 1) / MILLISECOND + 1;

		if (!foreground_wait(&run->foreground, -1, MIN(left, INT_MAX)))
			return false;
	}
	return true;
}

static void release_run(struct run *run)
{
	lm_writer_free(run->writer);
	lm_recording_free(run->recording);
	lm_counters_free(run->counters);
	foreground_close(&run->foreground);
}

static int list_every_thread(const struct lm_context *context, struct lm_thread_map **threads,
			     struct lm_error *err)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *folder;
	int ret = lm_context_check_pids(context, err) ?: lm_thread_map_new(threads, err);

	if (ret)
		return ret;
	folder = lm_context_path(context, path, sizeof(path), "/proc") ? NULL : opendir(path);
	if (!folder)
		return LM_FAIL_SYSTEM(err, errno, "cannot list /proc");
	while ((entry = readdir(folder))) {
		pid_t pid = strtol(entry->d_name, NULL, 10);

		if (pid > 0)
			lm_thread_map_add_process(*threads, context, pid, NULL);
	}
	closedir(folder);
	return 0;
}

static int open_counters(struct run *run, struct lm_error *err)
{
	LM_OPTIONS(lm_counters_options, options,
		   .threads = lm_target_threads(run->foreground.target),
		   .cpus = lm_target_cpus(run->foreground.target), .keep_unsupported = true,
		   .enable_on_exec = lm_target_awaits_exec(run->foreground.target) &&
				     !run->settings->delay_ms);
	AUTO(lm_thread_map) *everyone = NULL;

	options.inherit = options.threads && !run->settings->no_inherit;
	if (run->plan->every_thread) {
		int ret = list_every_thread(run->context, &everyone, err);

		if (ret)
			return ret;
		options.threads = everyone;
		options.cpus = run->plan->target.cpus ? options.cpus : NULL;
	}
	return lm_counters_open(run->context, run->plan->events, &options, &run->counters, err);
}

static int filter_tracepoints(struct run *run, struct lm_error *err)
{
	const struct lm_event *event;
	int ret = 0;

	for (size_t i = 0; !ret && (event = lm_event_list_at(run->plan->events, i)); i++)
		if (event->attr->type == PERF_TYPE_TRACEPOINT)
			ret = lm_counters_filter(run->counters, i, run->settings->filter, err);
	return ret;
}

/* @usage is NULL unless a command has ended. */
static int read_counters(struct run *run, const struct rusage *usage, struct lm_error *err)
{
	int ret = time_events_supply(run->counters, run->plan->events, run->round.time_ns, usage,
				     err);

	return ret ?: lm_counters_read(run->counters, &run->round.counts, err);
}

static int start_recording(struct run *run, struct lm_error *err)
{
	int ret = lm_recording_new(&run->recording, err);

	if (!ret)
		ret = read_counters(run, NULL, err);
	if (!ret)
		ret = lm_counts_describe(run->round.counts, run->recording, err);
	if (!ret)
		ret = lm_recording_describe_machine(run->recording, run->context, 0, err);
	if (!ret)
		ret = lm_recording_describe_tracepoints(run->recording, run->context, err);
	if (!ret)
		ret = lm_recording_set_command_line(run->recording, command_line(), err);
	if (!ret)
		ret = lm_writer_open(run->settings->recording, run->recording, NULL, &run->writer,
				     err);
	return ret ?: lm_stat_write_start(&run->round, lm_writer_sink(run->writer), err);
}

static struct stat_source source_of(const struct run *run, const struct lm_counts *counts)
{
	return (struct stat_source){ .counts = counts,
				     .counters = run->counters,
				     .topology = run->plan->topology,
				     .detached = run->foreground.detached };
}

static int show_interval(const struct run *run, struct lm_error *err)
{
	uint64_t length = run->round.time_ns - run->previous_round;
	__attribute__((cleanup(stat_table_release))) struct stat_table table = {
		.aggregation = run->round.aggregation,
		.unscaled = run->round.unscaled,
	};
	struct stat_source source = source_of(run, lm_counters_interval(run->counters));
	int ret = stat_table_add(&table, &source, (double)length / SECOND, err);

	stat_table_finish(&table);
	if (!ret && !run->settings->quiet)
		stat_print_interval(run->printer, &table, (double)run->round.time_ns / SECOND);
	return ret;
}

static void time_round(struct run *run)
{
	run->previous_round = run->round.time_ns;
	run->round.time_ns = monotonic_nanoseconds() - run->start;
}

static int take_round(struct run *run, const struct rusage *usage, struct lm_error *err)
{
	int ret = read_counters(run, usage, err);

	if (!ret && run->round.interval_ms)
		ret = show_interval(run, err);
	return ret;
}

static int record_round(struct run *run, struct lm_error *err)
{
	if (!run->writer)
		return 0;
	return lm_stat_write_round(&run->round, lm_writer_sink(run->writer), err)
		       ?: lm_writer_flush(run->writer, err);
}

static int prepare_counters(struct run *run)
{
	struct lm_error err;

	if (!lm_event_list_count(run->plan->events))
		return EXIT_FINE;
	if (open_counters(run, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	if (run->settings->filter && filter_tracepoints(run, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	if (run->settings->recording && start_recording(run, &err))
		return run->writer ? FAIL(EXIT_NOT_MEASURED, "%s", err.message) : fail_output(&err);
	return EXIT_FINE;
}

static int start_counting(struct run *run)
{
	uint64_t delay = run->settings->delay_ms * MILLISECOND;
	bool on_exec = lm_target_awaits_exec(run->foreground.target) && !delay;
	int status = delay ? foreground_start(&run->foreground) : EXIT_FINE;
	struct lm_error err;

	run->over = delay && !status && !last_until(run, monotonic_nanoseconds() + delay);
	/* Enabling may take long, and no counter may run for longer than the time elapsed. */
	run->start = monotonic_nanoseconds();
	if (!status && !on_exec && !run->over && run->counters &&
	    lm_counters_enable(run->counters, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return delay ? status : foreground_start(&run->foreground);
}

/* Ticks keep to their times: a late one does not delay the next, and missed ones are dropped. */
static uint64_t next_tick(const struct run *run)
{
	uint64_t interval = run->round.interval_ms * MILLISECOND;

	return interval ? run->start + (run->round.time_ns / interval + 1) * interval : NEVER;
}

static int count_to_the_end(struct run *run, struct lm_error *err)
{
	long intervals = 0;
	int ret = 0;

	while (!ret && !run->over && last_until(run, next_tick(run))) {
		/* Enough intervals, or a reader that has left, end the run as a time limit does. */
		if (++intervals == run->settings->interval_count || ferror(run->printer->out)) {
			run->foreground.timed_out = true;
			break;
		}
		time_round(run);
		ret = take_round(run, NULL, err) ?: record_round(run, err);
	}
	if (!ret && run->counters)
		ret = lm_counters_disable(run->counters, err);
	time_round(run);
	return ret;
}

/* A command's CPU time is known only once it has ended, and so belongs to no one interval. */
static int take_last_round(struct run *run, struct lm_error *err)
{
	const struct lm_target *target = run->foreground.target;
	bool has_usage = lm_target_command_pid(target) && !run->round.interval_ms;

	return take_round(run, has_usage ? lm_target_usage(target) : NULL, err);
}

static int finish_recording(struct run *run, struct lm_error *err)
{
	struct stat_source source = source_of(run, run->round.counts);

	stat_discard_faulty(&source);
	return record_round(run, err) ?: lm_writer_finish(run->writer, err);
}

static double seconds_of(struct timeval time)
{
	return time.tv_sec + time.tv_usec / 1e6;
}

static int add_to_totals(const struct run *run, struct stat_table *totals, struct lm_error *err)
{
	const struct rusage *usage = lm_target_usage(run->foreground.target);
	struct stat_source source = source_of(run, run->round.counts);
	int verbosity = run->counters ? run->settings->verbosity : 0;

	if (verbosity && !totals->run_count)
		stat_explain_events(run->counters, run->round.counts);
	if (verbosity)
		stat_explain_readings(run->round.counts, verbosity > 1);
	totals->user_seconds += seconds_of(usage->ru_utime);
	totals->system_seconds += seconds_of(usage->ru_stime);
	return stat_table_add(totals, &source, (double)run->round.time_ns / SECOND, err);
}

/* The runs so far. */
struct series {
	const struct lm_context *context;
	const struct stat_plan *plan;
	struct stat_printer *printer;
	struct stat_table totals;
	int outcome; /* the command's latest status other than 0 */
	bool interrupted;
	bool detached;
};

static void release_series(struct series *series)
{
	stat_table_release(&series->totals);
}

/* Returns our own status, after a message if it is not EXIT_FINE. */
static int run_once(struct series *series)
{
	const struct stat_plan *plan = series->plan;
	__attribute__((cleanup(release_run))) struct run run = {
		.context = series->context,
		.plan = plan,
		.settings = plan->settings,
		.printer = series->printer,
		.foreground.signals = -1,
		.round = { .size = sizeof(run.round),
			   .interval_ms = plan->settings->interval_ms,
			   .aggregation = plan->aggregation,
			   .unscaled = plan->settings->no_scale },
	};
	int status = foreground_open(&run.foreground, series->context, &plan->target);
	struct lm_error err;

	status = status ?: prepare_counters(&run);
	if (status)
		return status;
	series->totals.has_usage = lm_target_awaits_exec(run.foreground.target);
	status = start_counting(&run);
	if (status)
		return status;
	if (count_to_the_end(&run, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	series->outcome = foreground_conclude(&run.foreground) ?: series->outcome;
	series->interrupted = run.foreground.interruption;
	series->detached = run.foreground.detached;
	/* Part of a run would spoil the mean of whole ones. */
	if (series->interrupted && series->totals.run_count)
		return EXIT_FINE;
	if ((run.counters && take_last_round(&run, &err)) ||
	    add_to_totals(&run, &series->totals, &err) ||
	    (run.writer && finish_recording(&run, &err)))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return EXIT_FINE;
}

static int run_hook(struct series *series, const struct stat_hook *hook)
{
	return stat_hook_run(hook, series->context, series->plan->target.stdout_is_ours,
			     &series->interrupted);
}

static bool wants_another_run(const struct series *series)
{
	long repeat = series->plan->settings->repeat;

	return !series->interrupted && !series->detached &&
	       (!repeat || (long)series->totals.run_count < repeat);
}

/* One of the usual events that is dead is only marked, as is one that the machine lacks. */
static int judge(const struct series *series)
{
	int status =
		series->plan->settings->events.count ? stat_judge_dead(&series->totals) : EXIT_FINE;

	if (series->detached)
		return EXIT_NOT_MEASURED;
	return status ?: stat_judge_empty(&series->totals) ?: series->outcome;
}

int stat_run(const struct lm_context *context, const struct stat_plan *plan,
	     struct stat_printer *printer)
{
	const struct settings *settings = plan->settings;
	__attribute__((cleanup(release_series))) struct series series = {
		.context = context,
		.plan = plan,
		.printer = printer,
		.totals = { .aggregation = plan->aggregation, .unscaled = settings->no_scale },
	};
	int status, hook_status = EXIT_FINE;
	struct lm_error err;

	/* A hook that fails ends the series, and the runs that are complete are still shown. */
	while (!hook_status && wants_another_run(&series)) {
		hook_status = run_hook(&series, &plan->before);
		if (hook_status || series.interrupted)
			break;
		if (settings->sync)
			sync();
		status = run_once(&series);
		if (status)
			return status;
		hook_status = run_hook(&series, &plan->after);
	}
	if (!series.totals.run_count)
		return hook_status ?: FAIL(EXIT_NOT_MEASURED, "interrupted before the first run");
	stat_table_finish(&series.totals);
	if (!settings->quiet)
		stat_print_totals(printer, &series.totals, plan->subject, settings->summary);
	if (stat_printer_commit(printer, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return hook_status ?: judge(&series);
}
