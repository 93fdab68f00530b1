/*
 * The folder of --out. It belongs to one run at a time. What an earlier run left is set aside in
 * previous-run/ until this one has reached its end, so a run that is killed loses nothing.
 */
#ifndef LINESMAN_CHECK_RUN_FOLDER_H
#define LINESMAN_CHECK_RUN_FOLDER_H

#include <linesman/base.h>

#include <jansson.h>

#define DRAFT_COUNT 4

struct results_folder {
	char *path; /* absolute; NULL without --out, and then the functions below do nothing */
	int lock;
	struct draft_file *drafts[DRAFT_COUNT];
};

#define RESULTS_FOLDER_CLOSED ((struct results_folder){ .lock = -1 })

/*
 * Creates and locks the folder, unless @path is NULL. -EBUSY if a run has it, and -EEXIST if a
 * name that a run needs is taken by something that no run made.
 */
int results_folder_open(struct results_folder *folder, const char *path, struct lm_error *err);
void results_folder_close(struct results_folder *folder);

/* Sets an earlier run's files aside, also on a full disk: none may pass for this run's. */
int results_folder_clear(struct results_folder *folder, struct lm_error *err);

/* Starts the files for @results, in which every check is pending. */
int results_folder_begin(struct results_folder *folder, const json_t *results,
			 struct lm_error *err);

/* Adds a finished check, which the next update writes. */
void results_folder_add(struct results_folder *folder, const json_t *results, const json_t *entry);

/* Brings all but the page up to date, with the array of entries that are @running. */
int results_folder_update(struct results_folder *folder, const json_t *results,
			  const json_t *running, struct lm_error *err);

/* Replaces each file atomically. Once @results are complete, the earlier run goes. */
int results_folder_save(struct results_folder *folder, const json_t *results, struct lm_error *err);

/* Whether a run into the folder @out removes the run in @other. Both are real paths. */
bool results_folder_would_replace(const char *out, const char *other);

/* @name as a file name that is safe anywhere; if that changes it, @number keeps it unique. */
char *safe_file_name(const char *name, size_t number);

#endif
