/*
 * Finds an exec at which the kernel took a task's events away, as it does when the program gains
 * privilege or may not be read. Its only trace is an EXIT record right after the exec's COMM,
 * where any other exec goes on to map its program.
 */
#ifndef LM_SAMPLE_DETACHMENT_H
#define LM_SAMPLE_DETACHMENT_H

#include "base/table.h"

#include <linesman/record.h>

struct lm_exec {
	pid_t tid;
	int cpu;
	char name[16];
};

struct lm_detachment {
	struct lm_table unmapped; /* of struct lm_exec: those that have mapped nothing yet */
	struct lm_exec found; /* the first that was detached; its tid is 0 until then */
	bool migrated; /* its two records are from different rings, so a loss may yet explain it */
};

#define LM_DETACHMENT_EMPTY ((struct lm_detachment){ .unmapped = LM_TABLE(pid_t, struct lm_exec) })

/* Takes, in time order, the records of events that follow tasks and their code. 0 or -ENOMEM. */
int lm_detachment_add(struct lm_detachment *detachment, const struct lm_record *record);
void lm_detachment_release(struct lm_detachment *detachment);

#endif
