#include "base/escape.h"
#include "base/resources.h"
#include "clock.h"
#include "commands/bench/report.h"
#include "commands/bench/rounds.h"
#include "commands/bench/summary.h"
#include "comparison/comparison.h"
#include "comparison/results_file.h"
#include "comparison/view.h"
#include "input/json_fields.h"
#include "input/words.h"
#include "output/file.h"
#include "output/folder_lock.h"
#include "output/template.h"

#include <errno.h>
#include <string.h>

struct settings {
	const char *out;
	struct word_list filters;
	struct word_list profilers;
	struct word_list workloads;
	const char *baseline;
	const char *peer_mode;
	double threshold;
	double confidence;
	long rounds;
	double timeout;
	const char *cases;
	const char *replay;
	bool list;
	bool json;
};

static const struct command_option options[] = {
	OPTION(0, "out", "DIR", STRING, out, "write bench.json, bench.html and bench.md there"),
	OPTION(0, "filter", "GLOB", LIST, filters,
	       "only the cases, workloads or modes that match; may be repeated"),
	OPTION(0, "profiler", "NAME=PATH", LIST, profilers,
	       "a perf or linesman, or a template with {out} and {cmd}; may be repeated"),
	OPTION(0, "baseline", "NAME", STRING, baseline,
	       "judge the other profilers against this one"),
	OPTION(0, "peer-mode", "MODE", STRING, peer_mode,
	       "what perf and linesman do beside a template (default " DEFAULT_PEER_MODE ")"),
	OPTION(0, "workload", "NAME=COMMAND", LIST, workloads, "add a workload; may be repeated"),
	OPTION(0, "threshold", "PERCENT", NUMBER, threshold,
	       "the smallest regression that counts (default 5)", .minimum = 0, .maximum = 1000),
	OPTION(0, "confidence", "PERCENT", NUMBER, confidence, "of that judgement (default 99)",
	       .minimum = 50, .maximum = 99.999),
	OPTION(0, "rounds", "N", INTEGER, rounds, "exactly N rounds of each case", .minimum = 1,
	       .maximum = 10000),
	OPTION(0, "timeout", "SECONDS", NUMBER, timeout, "for one run of one command (default 300)",
	       .minimum = 0.01, .maximum = 1e6),
	OPTION(0, "cases", "DIR", STRING, cases, "read the cases from there, not the bundled ones"),
	OPTION(0, "replay", "FILE", STRING, replay,
	       "time nothing, and report on a saved bench.json"),
	OPTION(0, "list", NULL, FLAG, list, "list the cases and their commands"),
	OPTION(0, "json", NULL, FLAG, json, "print JSON"),
	{ 0 },
};

static void list_cases(const struct plan *plan)
{
	for (size_t i = 0; i < plan->case_count; i++) {
		put_text(stdout, plan->cases[i].name);
		for (size_t j = 0; j < plan->cases[i].contender_count; j++) {
			fputs("\n  ", stdout);
			put_text(stdout, plan->cases[i].contenders[j].name);
			fputs(": ", stdout);
			put_text(stdout, plan->cases[i].contenders[j].shown);
		}
		fputc('\n', stdout);
	}
}

static int check_baseline(const char *baseline, char *const *names, struct lm_error *err)
{
	AUTOFREE char *listed = words_quote(names);

	if (!baseline)
		return 0;
	if (words_count(names) < 2)
		return LM_FAIL(err, -EINVAL, "--baseline needs a second --profiler to judge");
	for (; names && *names; names++)
		if (strcmp(*names, baseline) == 0)
			return 0;
	return LM_FAIL(err, -EINVAL, "--baseline %s is none of the profilers: %s", baseline,
		       listed);
}

/* So that a folder which cannot be written is not found out after minutes of work. */
static int claim_folder(const struct settings *settings, int *lock, struct lm_error *err)
{
	if (!settings->out)
		return 0;
	return lock_folder(settings->out, lock, err) ||
	       check_result_files(settings->out, "bench", err) ||
	       (settings->baseline && check_result_files(settings->out, "compare", err));
}

static int make_plan(struct plan *plan, const struct workbench *bench,
		     const struct settings *settings, char **workloads, struct lm_error *err)
{
	AUTOFREE char *bundled = data_path("cases", "");
	AUTOWORDS char **names = NULL;

	if (catalogue_load(settings->cases ?: bundled, &plan->catalogue, err) ||
	    profilers_find(bench, plan->catalogue, &settings->profilers, &plan->profilers, err) ||
	    plan_choose_peer_mode(plan, settings->peer_mode, err))
		return -EINVAL;
	for (; workloads && *workloads; workloads++)
		if (plan_add_workload(plan, *workloads, err))
			return -EINVAL;
	for (size_t i = 0; i < plan->profilers.count; i++)
		words_add(&names, plan->profilers.items[i].name);
	return check_baseline(settings->baseline, names, err)
		       ?: plan_cases(plan, bench, &settings->filters, err);
}

/* An interrupted run shows what it has, and leaves the files of an earlier one alone. */
static void print_so_far(const json_t *document)
{
	json_auto_t *view = bench_view(document, NULL);

	print_bench(stdout, view);
	fflush(stdout);
}

/* Returns an exit status. There is a @document unless that is bad, or cases were only listed. */
static int measure(struct lm_context *context, const struct settings *settings, int *lock,
		   json_t **document)
{
	__attribute__((cleanup(workbench_close))) struct workbench bench = {
		.context = context,
		.timeout = settings->timeout,
	};
	AUTOWORDS char **workloads = NULL;
	__attribute__((cleanup(plan_free))) struct plan plan = { 0 };
	struct schedule schedule = {
		.rounds = settings->rounds,
		.baseline = settings->baseline,
		.threshold = settings->threshold / 100,
		.confidence = settings->confidence / 100,
	};
	double clock_at_start = monotonic_seconds();
	time_t started = time(NULL);
	json_auto_t *summary = NULL;
	struct lm_error err;
	bool failed;

	for (size_t i = 0; i < settings->workloads.count; i++)
		words_add(&workloads, settings->workloads.words[i]);
	if (workbench_open(&bench, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	if (make_plan(&plan, &bench, settings, workloads, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	if (settings->list) {
		list_cases(&plan);
		return EXIT_FINE;
	}
	if (claim_folder(settings, lock, &err))
		return fail_output(&err);
	failed = run_cases(&plan, &bench, &schedule, &err);
	summary = summarize_plan(&plan, context, started, monotonic_seconds() - clock_at_start);
	if (failed && plan.case_count && plan.cases[0].finished && !settings->json)
		print_so_far(summary);
	if (failed)
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	*document = TAKE(summary);
	return EXIT_FINE;
}

static int load_saved(const struct settings *settings, int *lock, json_t **document)
{
	json_auto_t *saved = NULL;
	enum result_kind kind;
	struct lm_error err;

	if (settings->filters.count || settings->profilers.count || settings->workloads.count)
		return FAIL(EXIT_BAD_INPUT, "--replay takes no --filter, --profiler or --workload");
	if (results_file_load(settings->replay, &saved, &kind, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	if (kind != RESULTS_OF_BENCH)
		return FAIL(EXIT_BAD_INPUT, "%s is from 'check', not from 'bench'",
			    settings->replay);
	if (!json_is_array(json_object_get(saved, "cases")))
		return FAIL(EXIT_BAD_INPUT, "%s has no list of \"cases\"", settings->replay);
	if (claim_folder(settings, lock, &err))
		return fail_output(&err);
	*document = with_integers(saved);
	return EXIT_FINE;
}

static int judge_against_baseline(const struct settings *settings, json_t *document,
				  json_t **outcome, struct lm_error *err)
{
	json_auto_t *baseline = json_text(settings->baseline);
	AUTO(result_table) *table = NULL;
	AUTOWORDS char **ordered = NULL;
	AUTOWORDS char **names = NULL;
	const json_t *profiler;
	size_t i;

	words_add(&ordered, json_string_value(baseline));
	json_array_foreach(json_object_get(document, "profilers"), i, profiler) {
		words_add(&names, string_at(profiler, "name"));
		if (!string_is(profiler, "name", ordered[0]))
			words_add(&ordered, string_at(profiler, "name"));
	}
	if (check_baseline(ordered[0], names, err) ||
	    result_table_of_profilers(document, ordered, &table, err))
		return -EINVAL;
	*outcome = compare_sets(&(struct comparison){ .table = table,
						      .mode = COMPARE_BASELINE,
						      .threshold = settings->threshold / 100,
						      .confidence = settings->confidence / 100 });
	return 0;
}

static int write_reports(const char *folder, const json_t *document, const json_t *comparison,
			 const json_t *view, struct lm_error *err)
{
	AUTOFREE char *json = xasprintf("%s/bench.json", folder);
	AUTOFREE char *html = xasprintf("%s/bench.html", folder);
	AUTOFREE char *markdown = xasprintf("%s/bench.md", folder);

	/* First, so that whatever fails later, no old verdict stands beside new times. */
	remove_baseline_comparison(folder);
	return write_json_file(json, document, err) ||
	       template_write(html, "bench.html", view, err) ||
	       template_write(markdown, "bench.md", view, err) ||
	       (comparison &&
		write_comparison(folder, comparison, json_object_get(view, "comparison"), err));
}

static int run(struct lm_context *context, const void *parsed, const struct word_list *operands)
{
	const struct settings *settings = parsed;
	json_auto_t *document = NULL;
	json_auto_t *comparison = NULL;
	json_auto_t *view = NULL;
	AUTOCLOSE int lock = -1;
	struct lm_error err;
	int status = settings->replay ? load_saved(settings, &lock, &document)
				      : measure(context, settings, &lock, &document);

	(void)operands;
	if (!document)
		return status;
	if (settings->baseline && judge_against_baseline(settings, document, &comparison, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	view = bench_view(document, comparison);
	status = bench_exit_status(view);
	/* Minutes of measurements are still printed when they cannot be saved. */
	if (settings->out && write_reports(settings->out, document, comparison, view, &err))
		status = fail_output(&err);
	if (settings->json)
		put_json(stdout, document);
	else
		print_bench(stdout, view);
	return status;
}

static const struct command bench = {
	.name = "bench",
	.summary = "measure what profilers cost, and compare their releases",
	.usage = "[OPTIONS]",
	.description =
		"Times each workload bare and under each mode of each profiler, with hyperfine,\n"
		"in interleaved rounds. Reports slowdown by the workload's own clock, start-up\n"
		"cost warm and cold, peak memory, bytes written, samples lost, and whether\n"
		"linesman meets its speed goals.\n"
		"\n"
		"The default is this linesman and the perf in PATH.\n"
		"\n"
		"Exits 1 on a regression against --baseline, and 3 if a profiler failed or\n"
		"collected nothing, or a figure looks much worse and cannot be decided.",
	.examples =
		"linesman bench --out results/latest\n"
		"linesman bench --profiler old=/opt/perf-6.1 --profiler new=./perf --baseline old\n"
		"linesman bench --workload gzip='gzip -tq big.gz' --filter gzip\n"
		"linesman bench --profiler strace='strace -f -o {out} {cmd}' --filter compute",
	.options = options,
	.defaults = &(const struct settings){ .threshold = DEFAULT_THRESHOLD,
					      .confidence = DEFAULT_CONFIDENCE,
					      .timeout = 300 },
	.settings_size = sizeof(struct settings),
	.operands = OPERANDS_NONE,
	.run = run,
};
REGISTER(command, bench);
