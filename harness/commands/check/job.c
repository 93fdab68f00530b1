#include "commands/check/job.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "check/results/known.h"
#include "check/run/needs.h"
#include "check/run/replay.h"
#include "machine/kernel_log.h"
#include "machine/snapshot.h"
#include "output/cpu_list.h"
#include "output/removal.h"
#include "temporary.h"

#include <errno.h>
#include <string.h>

DEFINE_AUTO(lm_cpu_map);

void job_release(struct job *job)
{
	json_decref(job->results);
	secrets_free(job->secrets);
	if (job->workspace)
		remove_tree(job->workspace);
	free(job->workspace);
	results_folder_close(&job->folder);
	close_cleanup(&job->kernel_log);
	plan_release(&job->plan);
	lm_capabilities_free(job->capabilities);
	free(job->saved_folder);
	json_decref(job->saved);
	lm_cpu_map_free(job->cpus);
	tree_free(job->known);
	suite_set_release(&job->suites);
}

static int read_cpus(struct job *job)
{
	AUTO(lm_cpu_map) *allowed = NULL;
	AUTOFREE char *list = NULL;
	int ret = lm_cpu_map_allowed(job->context, &allowed, &job->err);
	size_t asked;

	if (ret || !job->settings->cpus) {
		job->cpus = TAKE(allowed);
		return ret;
	}
	ret = lm_cpu_map_parse(job->settings->cpus, &job->cpus, &job->err);
	if (ret) {
		lm_error_prefix(&job->err, "--cpus");
		return ret;
	}
	asked = lm_cpu_map_count(job->cpus);
	lm_cpu_map_intersect(job->cpus, allowed);
	if (asked && lm_cpu_map_count(job->cpus) == asked)
		return 0;
	list = cpu_list_text(allowed);
	return LM_FAIL(&job->err, -EINVAL,
		       "--cpus '%s': choose among the CPUs that may be used, %s",
		       job->settings->cpus, list);
}

static int read_replay(struct job *job)
{
	const struct settings *settings = job->settings;
	AUTOFREE char *out = settings->out ? realpath(settings->out, NULL) : NULL;
	int ret;

	if (settings->cpus || settings->each_cpu || settings->repeat > 1)
		return LM_FAIL(
			&job->err, -EINVAL,
			"--replay runs nothing, so it takes no --cpus, --each-cpu or --repeat");
	ret = replay_load(settings->replay, &job->saved, &job->err);
	if (ret)
		return ret;
	job->saved_folder = realpath(settings->replay, NULL) ?: xstrdup(settings->replay);
	if (out && results_folder_would_replace(out, job->saved_folder))
		return LM_FAIL(&job->err, -EINVAL,
			       "--out would replace the run that --replay reads in %s; choose "
			       "another folder",
			       job->saved_folder);
	return 0;
}

static int read_input(struct job *job, const struct word_list *operands)
{
	const struct settings *settings = job->settings;
	struct lm_error *err = &job->err;
	int ret = settings->replay ? read_replay(job) : read_cpus(job);

	for (size_t i = 0; !ret && i < settings->requirements.count; i++) {
		ret = lm_need_validate(settings->requirements.words[i], err);
		if (ret)
			lm_error_prefix(err, "--require");
	}
	if (!ret && settings->known)
		ret = known_load(settings->known, &job->known, err);
	for (size_t i = 0; !ret && i < operands->count; i++)
		ret = suite_set_add(&job->suites, operands->words[i], err);
	if (ret || operands->count)
		return ret;
	return job->saved ? replay_add_suites(settings->replay, job->saved, &job->suites, err)
			  : suite_set_add_bundled(&job->suites, err);
}

static int make_plan(struct job *job)
{
	LM_OPTIONS(lm_capabilities_options, options, .cpus = job->cpus);
	struct plan_request request = { .context = job->context,
					.cpus = job->cpus,
					.each_cpu = job->settings->each_cpu };
	int ret;

	if (job->saved) {
		ret = capabilities_from_json(json_object_get(job->saved, "capabilities"),
					     &job->capabilities, &job->err);
		if (ret)
			return ret;
		plan_replay(&job->suites, job->saved, job->capabilities, &job->plan);
		return 0;
	}
	/* Probing opens the events that the checks will, and would use up a WARN_ON_ONCE(). */
	job->kernel_log = kernel_log_open(job->context);
	snapshot_begin();
	ret = lm_capabilities_open(job->context, &options, &job->capabilities, &job->err);
	if (ret)
		return ret;
	capabilities_probe_all(job->capabilities);
	request.capabilities = job->capabilities;
	return plan_live(&job->suites, &request, &job->plan, &job->err);
}

/* A misspelt filter among good ones would otherwise drop its checks without a word. */
static int select_steps(struct job *job)
{
	const struct word_list *filters = &job->settings->filters;

	if (!job->plan.count)
		return LM_FAIL(&job->err, -ENOENT, "the run in %s has no check of these suites",
			       job->settings->replay);
	for (size_t i = 0; i < filters->count; i++) {
		struct nearest nearest = { .typed = filters->words[i] };
		size_t at = 0;

		while (at < job->plan.count && !step_matches(&job->plan.steps[at], nearest.typed))
			nearest_consider(&nearest, job->plan.steps[at++].name);
		if (at == job->plan.count)
			return LM_FAIL(
				&job->err, -ENOENT,
				"--filter '%s' matches no check; the nearest is '%s' (see --list)",
				nearest.typed, nearest.name);
	}
	plan_select(&job->plan, filters, &job->settings->excludes);
	return job->plan.count ? 0
			       : LM_FAIL(&job->err, -ENOENT, "--exclude leaves no check to run");
}

int job_prepare(struct job *job, const struct word_list *operands)
{
	if (read_input(job, operands))
		return EXIT_BAD_INPUT;
	if (make_plan(job))
		return EXIT_NOT_MEASURED;
	return select_steps(job) ? EXIT_BAD_INPUT : EXIT_FINE;
}

int job_open_workspace(struct job *job)
{
	AUTOFREE char *path = xasprintf("%s/linesman-XXXXXX", temporary_folder());

	if (job->saved)
		return 0;
	if (!mkdtemp(path))
		return LM_FAIL(&job->err, -EIO,
			       "cannot create %s: %s; set TMPDIR to another folder", path,
			       strerror(errno));
	job->workspace = realpath(path, NULL) ?: TAKE(path);
	return 0;
}
