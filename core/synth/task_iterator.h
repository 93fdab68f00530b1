/*
 * The threads of a process from one read of a BPF iterator. In /proc each costs eight system
 * calls. It takes root, Linux 6.16 with BTF, and the first pid namespace.
 */
#ifndef LM_SYNTH_TASK_ITERATOR_H
#define LM_SYNTH_TASK_ITERATOR_H

#include <linesman/record.h>

/* What the program writes of a thread. */
struct lm_iterated_thread {
	char name[16];
	pid_t tid;
	/* Inode numbers, but for pid and user. That for mounts is 0 if they could not be read. */
	uint32_t namespaces[NR_NAMESPACES];
};

/* Returns the program's descriptor, or -1 where it cannot run. That takes 2 to 5 ms. */
int lm_task_iterator_load(void);

/*
 * The threads of process @pid, which had @count just before, from the oldest on; more may have
 * begun. NULL unless they are certain to include all of those that still live. Free it with free().
 */
struct lm_iterated_thread *lm_task_iterator_read(int program, pid_t pid, size_t count);

#endif
