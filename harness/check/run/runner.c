#include "check/run/runner.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/known.h"
#include "check/results/results.h"
#include "check/run/needs.h"
#include "check/run/supervisor.h"
#include "check/write/writers.h"
#include "clock.h"
#include "input/json_fields.h"
#include "input/words.h"
#include "machine/description.h"
#include "output/cpu_list.h"

#include <string.h>

#define NAME_WIDTH_LIMIT 50
/* Thousands of variants make the files so large that to write them takes longer than a check. */
#define SLOW_SAVE_SECONDS 0.5

struct progress {
	const struct runner *runner;
	double start;
	int name_width;
	bool slow_to_save;
	const struct check *saved_during; /* the check that the files show as running */
};

static const char *planned_evidence(const struct check *check)
{
	return evidence_name(check->evidence ?: check->probe->evidence ?: EVIDENCE_KERNEL);
}

static json_t *json_words(char *const *words)
{
	json_t *array = json_array();

	for (size_t i = 0; words && words[i]; i++)
		json_array_append_new(array, json_text(words[i]));
	return array;
}

static char *rerun_command(const struct runner *runner, const struct step *step)
{
	const struct suite *suite = step->check->suite;
	AUTOFREE char *name = xasprintf("%s/%s", suite->name, step->name);
	AUTOFREE char *glob = xcalloc(strlen(name) + 1, 2);
	AUTOWORDS char **words = NULL;

	for (char *from = name, *to = glob; *from; *to++ = *from++) {
		if (strchr("*?[\\", *from))
			*to++ = '\\';
	}
	for (size_t i = 0; runner->rerun[i]; i++)
		words_add(&words, runner->rerun[i]);
	words_add(&words, suite->bundled ? suite->name : suite->path);
	words_add(&words, "--filter");
	words_add(&words, glob);
	return words_quote(words);
}

static char *readings_folder(const struct plan *plan, const struct step *step)
{
	const struct step *first = plan->steps;
	AUTOFREE char *name = safe_file_name(step->name, step - plan->steps);
	AUTOFREE char *suite = NULL;

	while (first->check->suite != step->check->suite)
		first++;
	suite = safe_file_name(step->check->suite->name, first - plan->steps);
	return xasprintf(READINGS_FOLDER "/%s/%s", suite, name);
}

/* The entry as the files must show it should the machine die during the check. */
static json_t *running_entry(const struct runner *runner, const struct step *step)
{
	const struct check *check = step->check;
	json_t *entry = entry_new(check->suite->name, step->name, planned_evidence(check));
	AUTOFREE char *rerun = rerun_command(runner, step);
	AUTOFREE char *cpus = step->cpus ? cpu_list_text(step->cpus) : NULL;
	AUTOFREE char *folder = NULL;

	if (!step->saved && !step->missing)
		folder = readings_folder(runner->plan, step);
	json_object_set_new(entry, "check", json_text(check->name));
	json_object_set_new(entry, "description", json_text(check->description));
	json_object_set_new(entry, "probe", json_text(check->probe->name));
	json_object_set_new(entry, "needs", json_words(check->needs));
	json_object_set_new(entry, "causes", json_words(check->causes));
	json_object_set_new(entry, "try", json_words(check->advice));
	json_object_set_new(entry, "cpus", json_text(cpus ?: string_at(step->saved, "cpus")));
	json_object_set_new(entry, "folder", json_text(folder));
	json_object_set_new(entry, "rerun", json_text(rerun));
	json_object_set_new(entry, "running", json_true());
	entry_set_status(entry, STATUS_ERROR,
			 "the run stopped during this check: linesman was killed, or the machine "
			 "went down");
	return entry;
}

static int save(struct progress *progress, enum saving saving, struct lm_error *err)
{
	const struct runner *runner = progress->runner;
	double start = monotonic_seconds();
	int ret;

	set_seconds(runner->results, start - progress->start);
	json_object_set_new(runner->results, "capabilities",
			    capabilities_to_json(runner->execution.capabilities));
	results_conclude(runner->results);
	ret = results_folder_save(runner->folder, runner->results, saving, err);
	progress->slow_to_save = monotonic_seconds() - start > SLOW_SAVE_SECONDS;
	return ret;
}

static int save_before(struct progress *progress, const struct step *step, struct lm_error *err)
{
	if (step->missing || step->saved || progress->runner->folder->temporary ||
	    (progress->slow_to_save && progress->saved_during == step->check))
		return 0;
	progress->saved_during = step->check;
	return save(progress, SAVE_PROGRESS, err);
}

static int run_step(struct progress *progress, size_t index, struct lm_error *err)
{
	const struct runner *runner = progress->runner;
	const struct step *step = &runner->plan->steps[index];
	const json_t *machine = json_object_get(runner->results, "machine");
	json_t *entry = running_entry(runner, step);
	int ret;

	json_array_remove(json_object_get(runner->results, "pending"), 0);
	json_array_append_new(json_object_get(runner->results, "checks"), entry);
	ret = save_before(progress, step, err);
	if (ret)
		return ret;
	if (runner->ktap && !step->missing) {
		/* After a panic, this is the console's only word of which check it was. */
		fputs("# running ", stdout);
		put_text(stdout, step->name);
		fputc('\n', stdout);
	}
	execute_step(&runner->execution, step, entry);
	json_object_del(entry, "running");
	json_object_set_new(entry, "known", json_text(known_reason(runner->known, machine, entry)));
	if (json_object_get(entry, "generated"))
		json_object_set_new(runner->results, "origin", json_string("generated"));
	if (runner->ktap)
		write_ktap_result(stdout, entry, index + 1);
	else
		write_check_line(stdout, entry, progress->name_width);
	fflush(stdout);
	return 0;
}

static void announce(struct progress *progress)
{
	const struct runner *runner = progress->runner;

	for (size_t i = 0; i < runner->plan->count; i++) {
		const struct step *step = &runner->plan->steps[i];
		const char *suite = step->check->suite->name;
		size_t width = strlen(suite) + 1 + strlen(step->name);

		progress->name_width = MAX(progress->name_width, (int)MIN(width, NAME_WIDTH_LIMIT));
		json_array_append_new(json_object_get(runner->results, "pending"),
				      json_pack("{s:o, s:o, s:s}", "suite", json_text(suite),
						"name", json_text(step->name), "evidence",
						planned_evidence(step->check)));
	}
	if (runner->ktap)
		write_ktap_plan(stdout, runner->results);
	else
		write_heading(stdout, runner->results, "");
}

static void print_ending(const struct runner *runner, size_t reached)
{
	if (runner->ktap) {
		write_ktap_rest(stdout, runner->results, reached);
	} else {
		fputc('\n', stdout);
		write_summary(stdout, runner->results, "");
	}
}

/* An interruption ends the run only on a check in error, so that no format shows it green. */
static bool is_cut_short(const json_t *results)
{
	const json_t *checks = json_object_get(results, "checks");
	const json_t *last = json_array_get(checks, json_array_size(checks) - 1);

	return interruption() && last && entry_status(last) == STATUS_ERROR;
}

int run_plan(const struct runner *runner, struct lm_error *err)
{
	struct progress progress = { .runner = runner, .start = monotonic_seconds() };
	size_t reached = 0;
	/* The page is not kept up to date, so until the end it only says that there is none yet. */
	int ret = save(&progress, SAVE_ALL, err);

	if (ret)
		return ret;
	announce(&progress);
	while (!ret && reached < runner->plan->count && !is_cut_short(runner->results))
		ret = run_step(&progress, reached++, err);
	if (ret)
		return ret;
	json_object_set_new(runner->results, "complete",
			    json_boolean(!interruption() && !runner->partial));
	ret = save(&progress, SAVE_ALL, err);
	print_ending(runner, reached);
	return ret;
}
