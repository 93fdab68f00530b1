/* All that it takes to stand in for a machine with a PMU: its files, and its kernel's answers. */
#ifndef LINESMAN_MACHINE_SNAPSHOT_H
#define LINESMAN_MACHINE_SNAPSHOT_H

#include <linesman/machine.h>

#define SNAPSHOT_FILE "machine.json"

/* From here on, snapshot_note_open() keeps what it hears in this process and its children. */
void snapshot_begin(void);

/* For lm_context_options.opened. */
void snapshot_note_open(void *user, const struct perf_event_attr *attr, pid_t pid, int group_fd,
			int result);

/* Writes or replaces SNAPSHOT_FILE in @folder, unless the machine has no PMU for its cores. */
int snapshot_save(const struct lm_context *context, const char *folder, struct lm_error *err);

#endif
