/*
 * The folder of --out. It belongs to one run at a time. What an earlier run left is set aside in
 * previous-run/ until this one has reached its end, so a run that is killed loses nothing.
 */
#ifndef LINESMAN_CHECK_RUN_FOLDER_H
#define LINESMAN_CHECK_RUN_FOLDER_H

#include <linesman/base.h>

#include <jansson.h>

struct results_folder {
	char *path; /* absolute */
	int lock;
	json_t *texts; /* by file name, what put_entry() keeps from one save to the next */
	bool temporary; /* holds only readings, and goes when it is closed */
};

#define RESULTS_FOLDER_CLOSED ((struct results_folder){ .lock = -1 })

/* Creates and locks the folder; a temporary one if @path is NULL. -EBUSY if a run has it. */
int results_folder_open(struct results_folder *folder, const char *path, struct lm_error *err);
void results_folder_close(struct results_folder *folder);

/* Sets an earlier run's files aside, once it is clear that there is room for @results. */
int results_folder_begin(struct results_folder *folder, const json_t *results,
			 struct lm_error *err);

enum saving {
	/* All but the page. Only results.json is synced: the others can be made again from it. */
	SAVE_PROGRESS,
	SAVE_ALL, /* once @results are complete, the earlier run goes */
};

/* Replaces each file atomically. */
int results_folder_save(struct results_folder *folder, const json_t *results, enum saving saving,
			struct lm_error *err);

/* @name as a file name that is safe anywhere; if that changes it, @number keeps it unique. */
char *safe_file_name(const char *name, size_t number);

#endif
