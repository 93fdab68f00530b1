/* Other threads and processes. Each sleeps until it is given a job, and its caller waits. */
#ifndef LINESMAN_ABI_TASK_H
#define LINESMAN_ABI_TASK_H

#include "rig/check.h"

/*
 * The first two share their parent's memory, so starting them takes no page fault. All share its
 * descriptors, so closing one is the end of its event.
 */
#define THREAD (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD)
#define PROCESS (CLONE_VM | CLONE_FILES | SIGCHLD)
#define FORKED (CLONE_FILES | SIGCHLD)

typedef void job(long argument);

struct task {
	pid_t pid, tid; /* as its parent sees them */
	bool restless; /* it spins between jobs, and so stays on its CPU */
	bool thread;
	char *stack_end; /* nothing can be read from here on */
	uint32_t busy; /* a futex: 1 from when a job is given until it is done */
	intptr_t job; /* relative to the program, which exec moves */
	long argument;
};

/* @flags are those of clone(). Skips the check if they ask for a namespace that is refused. */
struct task *spawn(int flags);
/* As FORKED, and born in @cgroup. Moving a task there would wait for RCU. */
struct task *spawn_in(int cgroup);
struct task *youngest_task(void);
void run_in(struct task *task, job *what, long argument);
/* Does not wait. The job must use neither the log nor the C library's state. */
void start_in(struct task *task, job *what, long argument);
/* The task calls exec on this program, and then takes jobs as before. */
void exec_in(struct task *task);
/* Moves the task to other_cpu and has it spin there between jobs. */
void keep_running(struct task *task);
/* These return when the kernel is done with the task's events. The first leaves a zombie. */
void end_task(struct task *task);
void finish(struct task *task);

/* A task that lives for one job. Yields its tid. */
pid_t run_once(int flags, job *what, long argument);

/* A job: names the calling task by so many letters of the alphabet. */
void rename_to(long letters);

/* Takes every page fault that this process could take by accident, as after a fork(). */
void settle(void);

#endif
