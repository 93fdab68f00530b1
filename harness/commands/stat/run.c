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
	struct stat_control *control;
	struct foreground foreground;
	struct lm_counters *counters; /* NULL when the run is only timed */
	struct lm_recording *recording;
	struct lm_writer *writer;
	struct lm_stat_round round; /* the latest */
	uint64_t start; /* of counting, on the monotonic clock */
	uint64_t previous_round; /* when the round before the latest was, since the start */
	bool over; /* before counting could start */
	bool has_counted; /* the counters have been enabled */
	int dead_status; /* of the intervals */
	int status; /* of an order that failed */
};

static int switch_counters(struct run *run, bool on, struct lm_error *err)
{
	run->has_counted |= on;
	if (!run->counters)
		return 0;
	return on ? lm_counters_enable(run->counters, err)
		  : lm_counters_disable(run->counters, err);
}

/* Carries out an order of --control, if one has come. Returns whether the run goes on. */
static bool obey(struct run *run)
{
	enum stat_order order = stat_control_next(run->control);
	struct lm_error err;

	if (order && order != ORDER_PING && switch_counters(run, order == ORDER_ENABLE, &err))
		run->status = FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	if (order)
		stat_control_answer(run->control);
	run->foreground.timed_out = order == ORDER_STOP;
	return !run->status && order != ORDER_STOP;
}

/* Returns true at @deadline, or false as soon as the run is over. */
static bool last_until(struct run *run, uint64_t deadline)
{
	for (uint64_t current; (current = monotonic_nanoseconds()) < deadline;) {
		uint64_t left = (deadline - current - 1) / MILLISECOND + 1;

		if (!foreground_wait(&run->foreground, run->control->orders, MIN(left, INT_MAX)) ||
		    !obey(run))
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
		   .cgroups = run->plan->scopes.cgroup_fds,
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
	const struct stat_scopes *scopes = &run->plan->scopes;
	int ret = 0;

	for (size_t i = 0; !ret && i < scopes->count; i++)
		if (scopes->filters[i])
			ret = lm_counters_filter(run->counters, i, scopes->filters[i], err);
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
				     .cgroups = run->plan->scopes.cgroups,
				     .detached = run->foreground.detached };
}

static int show_interval(struct run *run, struct lm_error *err)
{
	uint64_t length = run->round.time_ns - run->previous_round;
	__attribute__((cleanup(stat_table_release))) struct stat_table table = {
		.aggregation = run->round.aggregation,
		.unscaled = run->round.unscaled,
	};
	struct stat_source source = source_of(run, lm_counters_interval(run->counters));
	int ret = stat_table_add(&table, &source, (double)length / SECOND, err);

	stat_table_finish(&table);
	/* The totals cannot show a counter that dies on the way. */
	if (!ret && run->settings->events.count && !run->dead_status)
		run->dead_status = stat_judge_dead(&table);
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
	if (filter_tracepoints(run, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	if (run->settings->recording && start_recording(run, &err))
		return run->writer ? FAIL(EXIT_NOT_MEASURED, "%s", err.message) : fail_output(&err);
	return EXIT_FINE;
}

static int start_counting(struct run *run)
{
	long delay = run->settings->delay_ms;
	int status = delay ? foreground_start(&run->foreground) : EXIT_FINE;
	struct lm_error err;

	run->has_counted = lm_target_awaits_exec(run->foreground.target) && !delay;
	run->over = delay > 0 && !status &&
		    !last_until(run, monotonic_nanoseconds() + delay * MILLISECOND);
	/* Enabling may take long, and no counter may run for longer than the time elapsed. */
	run->start = monotonic_nanoseconds();
	if (!status && !run->has_counted && !run->over && delay >= 0 &&
	    switch_counters(run, true, &err))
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
	ret = ret ?: switch_counters(run, false, err);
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

int stat_run_once(struct stat_series *series)
{
	const struct stat_plan *plan = series->plan;
	__attribute__((cleanup(release_run))) struct run run = {
		.context = series->context,
		.plan = plan,
		.settings = plan->settings,
		.printer = series->printer,
		.control = &series->control,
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
	if (run.status)
		return run.status;
	series->has_counted |= run.has_counted;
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
	series->dead_status = run.dead_status;
	return EXIT_FINE;
}
