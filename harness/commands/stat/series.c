#include "commands/stat/series.h"

#include "commands/stat/run.h"
#include "commands/stat/trust.h"

#include <unistd.h>

static void release_series(struct stat_series *series)
{
	stat_table_release(&series->totals);
	stat_control_close(&series->control);
}

static int run_hook(struct stat_series *series, const struct stat_hook *hook)
{
	return stat_hook_run(hook, series->context, series->plan->target.stdout_is_ours,
			     &series->interrupted);
}

static bool wants_another_run(const struct stat_series *series)
{
	long repeat = series->plan->settings->repeat;

	return !series->interrupted && !series->detached &&
	       (!repeat || (long)series->totals.run_count < repeat);
}

/* One of the usual events that is dead is only marked, as is one that the machine lacks. */
static int judge(const struct stat_series *series)
{
	int status = series->dead_status;

	if (!status && series->plan->settings->events.count)
		status = stat_judge_dead(&series->totals);
	if (series->detached)
		return EXIT_NOT_MEASURED;
	if (series->control.misunderstood)
		return EXIT_BAD_INPUT;
	if (!series->has_counted)
		return FAIL(EXIT_NOT_MEASURED, "the run ended before %s",
			    series->plan->settings->delay_ms < 0 ? "--control said enable"
								 : "the delay of -D did");
	return status ?: stat_judge_empty(&series->totals) ?: series->outcome;
}

int stat_run(const struct lm_context *context, const struct stat_plan *plan,
	     struct stat_printer *printer)
{
	const struct settings *settings = plan->settings;
	__attribute__((cleanup(release_series))) struct stat_series series = {
		.context = context,
		.plan = plan,
		.printer = printer,
		.control = STAT_NO_CONTROL,
		.totals = { .aggregation = plan->aggregation, .unscaled = settings->no_scale },
	};
	int status = stat_control_open(&series.control, settings->control), hook_status = EXIT_FINE;
	struct lm_error err;

	if (status)
		return status;
	/* A hook that fails ends the series, and the runs that are complete are still shown. */
	while (!hook_status && wants_another_run(&series)) {
		hook_status = run_hook(&series, &plan->before);
		if (hook_status || series.interrupted)
			break;
		if (settings->sync)
			sync();
		status = stat_run_once(&series);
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
