/* What `linesman check` was asked for, read, found sound and planned before anything runs. */
#ifndef LINESMAN_COMMANDS_CHECK_JOB_H
#define LINESMAN_COMMANDS_CHECK_JOB_H

#include "check/privacy/secrets.h"
#include "check/run/folder.h"
#include "check/run/plan.h"

struct settings {
	const char *out;
	struct word_list filters;
	struct word_list excludes;
	struct word_list requirements;
	bool list;
	bool reference;
	const char *known;
	long repeat;
	const char *cpus;
	bool each_cpu;
	bool ktap;
	bool verbose;
	bool unmasked;
	bool bisect;
	bool disposable;
	const char *replay;
	const char *salvage;
	const char *console_log;
};

struct job {
	struct lm_context *context;
	const struct settings *settings;
	struct lm_error err;

	/* From job_prepare(). */
	struct suite_set suites;
	struct tree *known;
	struct lm_cpu_map *cpus; /* NULL in a replay */
	json_t *saved; /* the results that are replayed, or NULL */
	char *saved_folder;
	struct lm_capabilities *capabilities;
	struct plan plan;
	int kernel_log; /* -1 in a replay, and where this user may not read it */

	/* Once it runs. */
	struct results_folder folder;
	char *workspace; /* a private folder that goes with the job, or NULL */
	struct secrets *secrets; /* NULL with --unmasked */
	json_t *results;
};

#define JOB(name, ...)                                                                             \
	__attribute__((cleanup(job_release))) struct job name = { .kernel_log = -1,                \
								  .folder = RESULTS_FOLDER_CLOSED, \
								  __VA_ARGS__ }

/*
 * Reads the suites that @operands name, or else the bundled or the replayed ones, and plans them.
 * Changes no file. Returns an exit status, and unless that is 0, the reason in @job->err.
 */
int job_prepare(struct job *job, const struct word_list *operands);

/* Makes the workspace, unless this is a replay. */
int job_open_workspace(struct job *job);

void job_release(struct job *job);

#endif
