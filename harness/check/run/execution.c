#include "check/run/execution.h"

#include "base/memory.h"
#include "check/results/entry.h"
#include "check/run/folder.h"
#include "check/run/trial.h"
#include "check/run/verdict.h"
#include "clock.h"
#include "input/json_fields.h"
#include "machine/kernel_log.h"
#include "output/removal.h"

#include <math.h>

/* How much longer the bundled workloads may take on an emulated CPU. */
#define EMULATION_SLOWDOWN 5
/* A desk may be slower than the lab. */
#define REPLAY_TIMEOUT 300

static char *repeat_folder(const struct execution *execution, const char *folder, size_t repeat)
{
	if (!repeat)
		return xasprintf("%s/%s", execution->root, folder);
	return xasprintf("%s/%s/repeat-%zu", execution->root, folder, repeat + 1);
}

static json_t *run_trial(const struct execution *execution, const struct step *step,
			 const struct check_run *run, const char *folder)
{
	const struct check *check = step->check;
	struct trial trial = {
		.context = execution->context,
		.check = check,
		.run = run,
		.cpus = step->cpus,
		.core_pmu = step->core_pmu,
		.folder = folder,
		.timeout = check->timeout,
		.live = !step->saved,
	};

	if (step->saved)
		trial.timeout = fmax(trial.timeout, REPLAY_TIMEOUT);
	else if (execution->emulated && check->suite->bundled)
		trial.timeout *= EMULATION_SLOWDOWN;
	return trial_findings(&trial);
}

/* The control follows its run at once, so that the two meet the same machine. */
static json_t *run_pair(const struct execution *execution, const struct step *step,
			const char *folder)
{
	const struct check *check = step->check;
	AUTOFREE char *control_folder = xasprintf("%s/control", folder);
	json_auto_t *findings = run_trial(execution, step, &check->run, folder);
	json_auto_t *control = NULL;

	if (check->has_control && findings_are_usable(findings))
		control = run_trial(execution, step, &check->control, control_folder);
	return outcome_of_findings(check, execution->capabilities, findings, control);
}

static json_t *run_attempts(const struct execution *execution, const struct step *step,
			    const char *folder)
{
	for (long attempt = 1;; attempt++) {
		json_auto_t *outcome = run_pair(execution, step, folder);
		json_auto_t *warnings = kernel_log_warnings(execution->kernel_log);

		outcome_add_kernel_warnings(outcome, warnings);
		json_object_set_new(outcome, "attempts", json_integer(attempt));
		if (entry_status(outcome) != STATUS_INCONCLUSIVE || attempt > step->check->retries)
			return TAKE(outcome);
		remove_tree(folder);
	}
}

static void run_live(const struct execution *execution, const struct step *step, const char *folder,
		     json_t *outcomes)
{
	for (long repeat = 0; repeat < execution->repeats; repeat++) {
		AUTOFREE char *path = repeat_folder(execution, folder, repeat);
		json_t *outcome = run_attempts(execution, step, path);

		json_array_append_new(outcomes, outcome);
		if (entry_status(outcome) == STATUS_SKIP || entry_status(outcome) == STATUS_ERROR)
			return;
	}
}

static bool has_file(const char *folder, const char *name)
{
	AUTOFREE char *path = xasprintf("%s/%s", folder, name);

	return access(path, F_OK) == 0;
}

static bool can_be_judged_again(const struct step *step, const char *folder)
{
	bool control_broke = step->check->has_control &&
			     entry_status(step->saved) == STATUS_ERROR &&
			     !has_file(folder, "control/" READINGS_FILE);

	/* The machine may have died of a check whose readings were already saved. */
	return has_file(folder, READINGS_FILE) && !control_broke &&
	       !json_object_get(step->saved, "running");
}

/* A run that left no readings stays what it was, unless it claims a verdict. */
static json_t *outcome_as_saved(const json_t *saved, const char *folder)
{
	static const char *const keys[] = { "status", "reason",	   "missing",
					    "output", "timed_out", "kernel_warnings" };
	json_t *outcome = json_object();

	if (entry_status(saved) == STATUS_PASS ||
	    (entry_has_verdict(saved) && !json_object_get(saved, "kernel_warnings"))) {
		entry_set_status(outcome, STATUS_ERROR, "there is no " READINGS_FILE " in %s",
				 folder);
		return outcome;
	}
	entry_set_status(outcome, STATUS_ERROR, "the saved run did not say what became of it");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		copy_member(outcome, saved, keys[i]);
	return outcome;
}

static void run_saved(const struct execution *execution, const struct step *step, json_t *outcomes)
{
	const char *folder = string_at(step->saved, "folder");
	size_t repeats = MAX(json_array_size(json_object_get(step->saved, "repeats")), 1);

	for (size_t repeat = 0; repeat < repeats; repeat++) {
		AUTOFREE char *path = repeat_folder(execution, folder, repeat);
		json_t *outcome;

		if (!folder[0] || !can_be_judged_again(step, path)) {
			json_array_append_new(outcomes, outcome_as_saved(step->saved, path));
			return;
		}
		outcome = run_pair(execution, step, path);
		outcome_add_kernel_warnings(outcome,
					    json_object_get(step->saved, "kernel_warnings"));
		json_array_append_new(outcomes, outcome);
	}
}

void execute_step(const struct execution *execution, const struct step *step, json_t *entry)
{
	json_auto_t *outcomes = json_array();
	double start = monotonic_seconds();

	if (step->missing) {
		outcome_skip(entry, step->missing);
		return;
	}
	if (step->saved)
		run_saved(execution, step, outcomes);
	else
		run_live(execution, step, string_at(entry, "folder"), outcomes);
	entry_add_outcomes(entry, step->check, outcomes);
	set_seconds(entry, monotonic_seconds() - start);
}
