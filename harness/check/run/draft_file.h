/* Keeps a draft of a result file on disk, and updates it in place. */
#ifndef LINESMAN_CHECK_RUN_DRAFT_FILE_H
#define LINESMAN_CHECK_RUN_DRAFT_FILE_H

#include "check/write/draft.h"

struct draft_file;

/*
 * For @results in which every check is pending. The file appears with the first update. If it is
 * @synced, each update waits for the disk.
 */
struct draft_file *draft_file_new(const char *path, const struct draft_format *format,
				  const json_t *results, bool synced);
void draft_file_free(struct draft_file *file);

/* Adds a finished check, which the next update writes. */
void draft_file_add(struct draft_file *file, const json_t *results, const json_t *entry);

/*
 * Shows the array @running after the finished checks. After a failure the file is as it was, and
 * takes no more updates.
 */
int draft_file_update(struct draft_file *file, const json_t *results, const json_t *running,
		      struct lm_error *err);

#endif
