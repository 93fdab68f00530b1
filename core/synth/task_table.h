/* The threads of the machine by process, as a short cut past each one's files in /proc. */
#ifndef LM_SYNTH_TASK_TABLE_H
#define LM_SYNTH_TASK_TABLE_H

#include "synth/snapshot.h"

/*
 * Gives @reader a table, if that is possible and is the quicker way to @wanted threads; SIZE_MAX
 * is all. Call it before any snapshot is taken.
 */
void lm_task_table_load(struct lm_snapshot_reader *reader, size_t wanted);
void lm_task_table_free(struct lm_task_table *table);

/* What lm_task_table_fill() returns when it is for /proc to tell. */
#define LM_NOT_IN_TABLE 1

/*
 * Gives an empty snapshot its parent and threads, as lm_snapshot_take() is asked to, and says
 * whether the process @has_memory. Its folder is open as @process_fd.
 */
int lm_task_table_fill(struct lm_snapshot_reader *reader, int process_fd, const pid_t *tids,
		       size_t tid_count, struct lm_snapshot *snapshot, bool *has_memory);

#endif
