/* Runs a check in processes of its own, and reports on it. Not for the checks themselves. */
#ifndef LINESMAN_ABI_RUNNER_H
#define LINESMAN_ABI_RUNNER_H

#include "rig/machine.h"
#include "rig/source.h"
#include "rig/stage.h"

#include <limits.h>

enum verdict {
	UNDECIDED,
	PASSED,
	FAILED,
	KNOWN_FAILURE,
	SKIPPED,
};

/* A file to write @text back to; without text, a folder to remove. */
struct undo {
	char path[512];
	char text[24];
};

/* What the tasks of a check share with each other and with the runner, even across exec. */
struct shared {
	enum verdict verdict;
	char reason[512];
	enum kind kind;
	uint64_t others_cpu_time; /* of the tasks from spawn(), up to their last job */
	size_t task_count;
	struct task tasks[64];
	size_t undo_count;
	struct undo undo[8];
	size_t log_length;
	char log[12 * 1024];
};

extern struct shared *shared;
extern int shared_fd;
extern cpu_set_t allowed_cpus[CPU_LIMIT / CPU_SETSIZE];
extern struct check *all_checks;
extern const struct check *running_check;

/* Comes first in main(). Does not return in a task that exec_in() started. */
void rig_start(int argc, char **argv);

/* Prints the verdict, and for a failure all that is known of it. Only in @contexts, unless 0. */
enum verdict run_check(const struct check *check, enum kind chosen, unsigned int contexts);

/* "reset.tracepoint", or the bare name for a check of one kind. Valid until the next call. */
const char *result_name(const struct check *check, enum kind chosen);
const char *authority_name(enum authority authority);

/* Between the parts of the rig. */
bool map_work_area(char *address);
void map_trapped_function(void);
_Noreturn void serve_after_exec(size_t index);
void choose_cpus(void);
void open_cgroups(void);
void undo_changes(void);
unsigned int contexts_of_kind(enum kind which);
void leave_stage(void);

#endif
