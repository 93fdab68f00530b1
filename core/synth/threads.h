/* The threads of a snapshot, whose pid is set. */
#ifndef LM_SYNTH_THREADS_H
#define LM_SYNTH_THREADS_H

#include "synth/snapshot.h"

/* For a process of one thread, whose folder in /proc is open as @process_fd. */
int lm_snapshot_add_lone_thread(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
				int process_fd, struct lm_bytes name);

/*
 * For one that has just had @thread_count, and whose task folder is open as @tasks_fd: the leader,
 * and then the @count of @tids or, without those, all others.
 */
int lm_snapshot_add_threads(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
			    int tasks_fd, size_t thread_count, const pid_t *tids, size_t count);

#endif
