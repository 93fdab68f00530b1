/*
 * Every thread from one run of a BPF iterator. In /proc each costs eight system calls or more. It
 * takes root, Linux 6.16 with BTF, and the first pid namespace.
 */
#ifndef LM_SYNTH_TASK_ITERATOR_H
#define LM_SYNTH_TASK_ITERATOR_H

#include <linesman/record.h>

/* What the program writes of a thread. */
struct lm_iterated_thread {
	char name[16];
	pid_t tid;
	pid_t pid;
	pid_t parent;
	uint32_t has_memory;
	/* Inode numbers, but for the pid namespace. That for mounts is 0 if any may be wrong. */
	uint32_t namespaces[NR_NAMESPACES];
	uint32_t unused;
};

/*
 * Loads the program, which takes 2 to 5 ms, runs it and unloads it. Returns 0 or a negative errno,
 * -ENOTSUP where there is no use in trying. Free @threads with free().
 */
int lm_iterate_tasks(struct lm_iterated_thread **threads, size_t *count);

#endif
