#include "commands/stat/plan.h"

#include "base/memory.h"
#include "commands/stat/time_events.h"
#include "input/words.h"
#include "output/file.h"

#include <errno.h>
#include <string.h>

#define USUAL_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

static bool attaches(const struct stat_plan *plan)
{
	return plan->target.processes || plan->target.threads;
}

static bool counts_whole_cpus(const struct stat_plan *plan)
{
	return (plan->target.all_cpus || plan->target.cpus) && !attaches(plan);
}

/* A recording or a JSON document must not be mixed with what the command prints. */
static bool needs_standard_output(const struct settings *settings)
{
	if (settings->recording && names_standard_output(settings->recording))
		return true;
	return settings->json && settings->log_fd <= STDOUT_FILENO &&
	       strcmp(settings->output ?: "-", "-") == 0;
}

/* Given nothing to count, perf counts the machine. With -e alone, a command was more likely lost.
 */
static bool means_the_machine(const struct settings *settings)
{
	bool by_place = false;

	for (size_t i = LM_AGGREGATE_CPU; i <= LM_AGGREGATE_NODE; i++)
		by_place |= settings->by[i];
	return by_place || settings->interval_ms || settings->timeout_ms ||
	       stat_names_cgroups(settings);
}

static int plan_target(const struct settings *settings, const struct word_list *command,
		       struct stat_plan *plan)
{
	plan->target = (struct foreground_request){
		.command = command->words,
		.processes = settings->processes,
		.threads = settings->threads,
		.cpus = settings->cpus,
		.all_cpus = settings->all_cpus && !settings->cpus,
		.no_inherit = settings->no_inherit,
		.stdout_is_ours = needs_standard_output(settings),
		.seconds = settings->timeout_ms / 1e3,
	};
	if (settings->all_cpus && attaches(plan))
		return FAIL(EXIT_BAD_INPUT, "-a counts everything; give either that or -p and -t");
	if (!command->count && !attaches(plan) && !counts_whole_cpus(plan)) {
		if (!means_the_machine(settings))
			return FAIL(EXIT_BAD_INPUT, "name a command, or give -p, -t, -a or -C; see "
						    "'linesman stat --help'");
		plan->target.all_cpus = true;
	}
	if (stat_names_cgroups(settings) && !counts_whole_cpus(plan))
		return FAIL(EXIT_BAD_INPUT,
			    "a cgroup is counted on CPUs: give -a or -C, and no -p or -t");
	return EXIT_FINE;
}

/* The plan's events while they are being named. */
struct naming_so_far {
	struct lm_event_list *events;
	struct stat_naming *namings;
	size_t count;
};

static int name_events(struct naming_so_far *so_far, const char *text, struct stat_naming naming,
		       struct lm_error *err)
{
	int ret = lm_event_list_parse(so_far->events, text, err);

	while (so_far->count < lm_event_list_count(so_far->events))
		*APPEND(so_far->namings, so_far->count) = naming;
	return ret;
}

static int parse_events(const struct stat_plan *plan, const char *cgroup,
			struct naming_so_far *so_far, struct lm_error *err)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
		 "iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	const char *usual =
		counts_whole_cpus(plan) ? "cpu-clock," USUAL_EVENTS : "task-clock," USUAL_EVENTS;
	const struct settings *settings = plan->settings;
	const struct stat_naming implied = { settings->events.count, cgroup };
	int ret = 0;

	if (!settings->events.count && !settings->no_usual_events)
		ret = name_events(so_far, usual, implied, err);
	for (size_t i = 0; !ret && i < settings->events.count; i++)
		ret = name_events(so_far, settings->events.words[i],
				  (struct stat_naming){ i, cgroup }, err);
	for (size_t i = 0; !ret && i < MIN((size_t)settings->detail, ARRAY_SIZE(details)); i++)
		ret = name_events(so_far, details[i], implied, err);
	return ret;
}

/* --for-each-cgroup names all the events again for each. */
static int list_events(const struct lm_context *context, struct stat_plan *plan)
{
	const struct settings *settings = plan->settings;
	AUTOFREE char *cgroups = xstrdup(settings->each_cgroup ?: "");
	struct lm_error err;
	int ret = lm_event_list_new(context, &plan->events, &err)
			  ?: time_events_define(plan->events, &err);
	struct naming_so_far so_far = { .events = plan->events };
	int status;

	for (char *rest = cgroups, *cgroup; !ret && (cgroup = strsep(&rest, ","));)
		ret = parse_events(plan, *cgroup ? cgroup : NULL, &so_far, &err);
	if (!ret && (settings->all_user || settings->all_kernel))
		ret = lm_event_list_set_privilege(plan->events, settings->all_user ? "u" : "k",
						  &err);
	if (ret)
		status = FAIL(ret == -EACCES ? EXIT_NOT_MEASURED : EXIT_BAD_INPUT, "%s",
			      err.message);
	else
		status = stat_scopes_make(context, settings, plan->events, so_far.namings,
					  &plan->scopes);
	free(so_far.namings);
	return status;
}

static int plan_events(const struct lm_context *context, const struct settings *settings,
		       struct stat_plan *plan)
{
	size_t counted = 0, uncore = 0;
	const struct lm_event *event;
	int status = list_events(context, plan);

	if (status)
		return status;
	if (!lm_event_list_count(plan->events) && (settings->recording || settings->interval_ms))
		return FAIL(EXIT_BAD_INPUT,
			    "-n leaves nothing to record or to show at intervals; add -e");
	for (size_t i = 0; (event = lm_event_list_at(plan->events, i)); i++) {
		counted += !is_time_event(event);
		uncore += event->uncore;
	}
	plan->target.unmeasured = !counted;
	/* Memory controllers and the like know nothing of threads: a command only sets the time. */
	plan->target.all_cpus |=
		uncore && uncore == counted && !plan->target.cpus && !attaches(plan);
	return EXIT_FINE;
}

static int plan_aggregation(const struct lm_context *context, struct stat_plan *plan)
{
	struct lm_error err;

	if (stat_choose_aggregation(plan->settings, &plan->aggregation))
		return EXIT_BAD_INPUT;
	if (plan->aggregation == LM_AGGREGATE_GLOBAL)
		return EXIT_FINE;
	if (plan->aggregation == LM_AGGREGATE_THREAD) {
		plan->every_thread = counts_whole_cpus(plan);
		if (!plan->every_thread && !attaches(plan))
			return FAIL(
				EXIT_BAD_INPUT,
				"--per-thread needs threads that exist already: give -p, -t or -a");
		return EXIT_FINE;
	}
	if (!plan->target.all_cpus && !plan->target.cpus)
		return FAIL(EXIT_BAD_INPUT,
			    "counts by CPU, core, die, socket or node need -a or -C");
	if (lm_topology_load(context, 0, &plan->topology, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return EXIT_FINE;
}

static char *describe_subject(const struct stat_plan *plan)
{
	const struct foreground_request *target = &plan->target;

	if (counts_whole_cpus(plan))
		return target->cpus ? xasprintf("CPU(s) %s", target->cpus) : xstrdup("system wide");
	if (target->processes && target->threads)
		return xasprintf("process %s and thread %s", target->processes, target->threads);
	if (attaches(plan))
		return xasprintf("%s %s", target->processes ? "process" : "thread",
				 target->processes ?: target->threads);
	return words_quote(target->command);
}

static const char *misuse(const struct settings *settings, const struct word_list *command)
{
	bool repeats = settings->repeat != 1;

	if (settings->all_user && settings->all_kernel)
		return "give either --all-user or --all-kernel";
	if (settings->cgroups.count && settings->each_cgroup)
		return "give either -G or --for-each-cgroup";
	if (stat_names_cgroups(settings) && settings->recording)
		return "a recording has no place for the cgroups of -G; use stat --json";
	if (stat_names_cgroups(settings) && settings->by[LM_AGGREGATE_THREAD])
		return "a cgroup is counted on CPUs, and so not --per-thread";
	if (settings->delay_ms < 0 && !settings->control)
		return "-D -1 needs --control, or nothing would start the counting";
	if (settings->interval_count && !settings->interval_ms)
		return "--interval-count needs -I MS";
	if (settings->interval_clear && !settings->interval_ms)
		return "--interval-clear needs -I MS";
	if (repeats && settings->interval_ms)
		return "give either -r or -I";
	if (repeats && !command->count && !settings->timeout_ms)
		return "-r needs a command or --timeout to end each run";
	if (settings->table && (!repeats || settings->separator))
		return "--table lists the runs of -r N, and does not go with -x";
	if (settings->json && settings->recording && names_standard_output(settings->recording))
		return "-o - and --json both want standard output; drop one";
	return NULL;
}

int stat_plan_make(const struct lm_context *context, const struct settings *settings,
		   const struct word_list *command, struct stat_plan *plan)
{
	int status;

	plan->settings = settings;
	if (misuse(settings, command))
		return FAIL(EXIT_BAD_INPUT, "%s", misuse(settings, command));
	status = plan_target(settings, command, plan);
	status = status ?: plan_events(context, settings, plan);
	status = status ?: plan_aggregation(context, plan);
	status = status ?: stat_hook_parse(&plan->before, "--pre", settings->before);
	status = status ?: stat_hook_parse(&plan->after, "--post", settings->after);
	if (!status)
		plan->subject = describe_subject(plan);
	return status;
}

void stat_plan_release(struct stat_plan *plan)
{
	lm_event_list_free(plan->events);
	stat_scopes_release(&plan->scopes);
	lm_topology_free(plan->topology);
	stat_hook_release(&plan->before);
	stat_hook_release(&plan->after);
	free(plan->subject);
}
