#include "check/run/runner.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/privacy/mask.h"
#include "check/results/entry.h"
#include "check/results/known.h"
#include "check/results/results.h"
#include "check/run/needs.h"
#include "check/run/shelf.h"
#include "check/run/supervisor.h"
#include "check/run/wave.h"
#include "clock.h"
#include "input/json_fields.h"
#include "input/words.h"
#include "output/cpu_list.h"

#include <malloc.h>
#include <string.h>

struct progress {
	const struct runner *runner;
	double start;
	struct console console;
	struct shelf finished;
	bool ended_in_error; /* the latest one did */
	size_t reached; /* steps that have their entry */
	size_t suite_start; /* the first step of the latest one's suite */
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

static char *readings_folder(const struct progress *progress, const struct step *step)
{
	AUTOFREE char *name = safe_file_name(step->name, progress->reached);
	AUTOFREE char *suite = safe_file_name(step->check->suite->name, progress->suite_start);

	return xasprintf(READINGS_FOLDER "/%s/%s", suite, name);
}

/* The entry as the files must show it should the machine die during the check. */
static json_t *running_entry(const struct progress *progress, const struct step *step)
{
	static const char *const prose[] = { "description", "causes", "try" };
	const struct runner *runner = progress->runner;
	const struct check *check = step->check;
	json_t *entry = entry_new(check->suite->name, step->name, planned_evidence(check));
	AUTOFREE char *rerun = rerun_command(runner, step);
	AUTOFREE char *cpus = step->cpus ? cpu_list_text(step->cpus) : NULL;
	AUTOFREE char *folder = NULL;

	if (!step->saved && !step->missing)
		folder = readings_folder(progress, step);
	json_object_set_new(entry, "check", json_text(check->name));
	json_object_set_new(entry, "description", json_text(check->description));
	json_object_set_new(entry, "probe", json_text(check->probe->name));
	json_object_set_new(entry, "perf_events", json_boolean(check_uses_perf_events(check)));
	json_object_set_new(entry, "needs", json_words(check->needs));
	json_object_set_new(entry, "causes", json_words(check->causes));
	json_object_set_new(entry, "try", json_words(check->advice));
	json_object_set_new(entry, "cpus", json_text(cpus ?: string_at(step->saved, "cpus")));
	json_object_set_new(entry, "folder", json_text(folder));
	json_object_set_new(entry, "rerun", json_text(rerun));
	json_object_set_new(entry, "running", json_true());
	for (size_t i = 0; i < ARRAY_SIZE(prose); i++)
		mask_member(runner->execution.secrets, entry, prose[i]);
	entry_set_status(entry, STATUS_ERROR,
			 "the run stopped during this check: linesman was killed, or the machine "
			 "went down");
	return entry;
}

/* The entries of the next @count steps. */
static json_t *start_entries(struct progress *progress, size_t count)
{
	const struct runner *runner = progress->runner;
	const struct step *steps = runner->plan->steps;
	json_t *entries = json_array();

	for (; count--; progress->reached++) {
		const struct step *step = &steps[progress->reached];

		if (step->check->suite != steps[progress->suite_start].check->suite)
			progress->suite_start = progress->reached;
		json_array_append_new(entries, running_entry(progress, step));
	}
	return entries;
}

static void finish_entry(struct progress *progress, json_t *entry)
{
	const struct runner *runner = progress->runner;
	const json_t *machine = json_object_get(runner->results, "machine");

	json_object_del(entry, "running");
	if (!entry_is_known(entry))
		json_object_set_new(entry, "known",
				    json_text(known_reason(runner->known, machine, entry)));
	if (json_object_get(entry, "generated") && !string_is(runner->results, "origin", "staged"))
		json_object_set_new(runner->results, "origin", json_string("generated"));
	console_finished(&progress->console, entry);
	results_folder_add(runner->folder, runner->results, entry);
	shelf_put(&progress->finished, entry);
	progress->ended_in_error = entry_status(entry) == STATUS_ERROR;
}

static int run_wave(struct progress *progress, struct lm_error *err)
{
	const struct runner *runner = progress->runner;
	size_t first = progress->reached;
	const struct step *step = &runner->plan->steps[first];
	json_auto_t *entries = start_entries(progress, plan_wave_size(runner->plan, first));
	int ret = 0;

	set_seconds(runner->results, monotonic_seconds() - progress->start);
	/* A skip or a replay cannot bring the machine down, and so need not wait for the disk. */
	if (!first || (!step->missing && !step->saved))
		ret = results_folder_update(runner->folder, runner->results, entries, err);
	if (ret)
		return ret;
	if (!step->missing)
		console_running(&progress->console, json_array_get(entries, 0));
	execute_wave(&runner->execution, step, entries);
	for (size_t i = 0; i < json_array_size(entries); i++)
		finish_entry(progress, json_array_get(entries, i));
	return 0;
}

static void list_pending(const struct runner *runner, size_t first)
{
	for (size_t i = first; i < runner->plan->count; i++) {
		const struct step *step = &runner->plan->steps[i];

		json_array_append_new(json_object_get(runner->results, "pending"),
				      json_pack("{s:o, s:o, s:s}", "suite",
						json_text(step->check->suite->name), "name",
						json_text(step->name), "evidence",
						planned_evidence(step->check)));
	}
}

/* Until the last has run, the results list neither the finished checks nor the pending ones. */
static int run_steps(struct progress *progress, struct lm_error *err)
{
	const struct runner *runner = progress->runner;
	int ret = 0;

	/* What the heap holds is copied for every check. */
	json_array_clear(json_object_get(runner->results, "pending"));
	malloc_trim(0);
	/* An interruption ends the run only on a check in error, so that no format shows it green.
	 */
	while (!ret && progress->reached < runner->plan->count &&
	       !(interruption() && progress->ended_in_error))
		ret = run_wave(progress, err);
	shelf_empty(&progress->finished, json_object_get(runner->results, "checks"));
	list_pending(runner, progress->reached);
	return ret;
}

int run_plan(const struct runner *runner, struct lm_error *err)
{
	struct progress progress = { .runner = runner, .start = monotonic_seconds() };
	int ret;

	json_object_set_new(runner->results, "capabilities",
			    capabilities_to_json(runner->execution.capabilities));
	list_pending(runner, 0);
	results_conclude(runner->results);
	ret = results_folder_begin(runner->folder, runner->results, err);
	if (ret)
		return ret;
	progress.console = console_begin(runner->style, runner->results);
	ret = run_steps(&progress, err);
	json_object_set_new(runner->results, "complete",
			    json_boolean(!ret && !interruption() && !runner->partial));
	set_seconds(runner->results, monotonic_seconds() - progress.start);
	results_conclude(runner->results);
	if (ret)
		return ret;
	ret = results_folder_save(runner->folder, runner->results, err);
	if (ret) {
		json_object_set_new(runner->results, "complete", json_false());
		results_conclude(runner->results);
	}
	console_end(&progress.console, runner->results);
	return ret;
}
