/* The namespaces of a thread, from its links in /proc. */
#ifndef LM_SYNTH_NAMESPACES_H
#define LM_SYNTH_NAMESPACES_H

#include "synth/snapshot.h"

/* The kernel does not let the threads of a process differ in the other two. */
static inline bool lm_namespace_is_per_thread(int index)
{
	return index != PID_NS_INDEX && index != USER_NS_INDEX;
}

/*
 * Fills in those of @thread, unless it is hidden or has exited. Its folder is @prefix, "" or
 * "TID/", in the folder @fd. Its process's @leader has been read already or is @thread.
 */
void lm_snapshot_read_namespaces(struct lm_snapshot_reader *reader, int fd, const char *prefix,
				 struct lm_snapshot_thread *thread,
				 const struct lm_snapshot_thread *leader);

#endif
