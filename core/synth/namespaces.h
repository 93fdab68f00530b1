/* The namespaces of a thread, from its links in /proc. */
#ifndef LM_SYNTH_NAMESPACES_H
#define LM_SYNTH_NAMESPACES_H

#include "synth/snapshot.h"

/*
 * Fills in those of @thread, unless it is hidden or has exited. Its folder is @prefix, "" or
 * "TID/", in the folder @fd. Its process's @leader has been read already or is @thread.
 */
void lm_snapshot_read_namespaces(struct lm_snapshot_reader *reader, int fd, const char *prefix,
				 struct lm_snapshot_thread *thread,
				 const struct lm_snapshot_thread *leader);

/* That of the process whose folder is open as @fd. False if it is hidden or has exited. */
bool lm_snapshot_read_pid_namespace(struct lm_snapshot_reader *reader, int fd,
				    struct perf_ns_link_info *info);

#endif
