/* The processes of a check. They all descend from its supervisor, which adopts the orphans. */
#ifndef LINESMAN_RECORDER_DESCENDANTS_H
#define LINESMAN_RECORDER_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

struct descendant {
	pid_t pid;
	pid_t parent;
	char name[16];
	bool stopped; /* by a signal */
	bool zombie;
};

/* Reads /proc/@pid/stat. Returns whether there is such a process. */
bool read_process(pid_t pid, struct descendant *process);

/*
 * The living descendants of the caller's parent, but for the caller itself and for @spared (0 for
 * none) with its own descendants. Free the array with free().
 */
struct descendant *list_descendants(pid_t spared, size_t *count);

#endif
