#include "sample/detachment.h"

#include <errno.h>
#include <stdio.h>

static int note_exec(struct lm_detachment *detachment, const struct lm_record *record)
{
	struct lm_exec *exec = lm_table_add(&detachment->unmapped, &record->comm.tid);

	if (!exec)
		return -ENOMEM;
	exec->cpu = record->sample_id.cpu;
	snprintf(exec->name, sizeof(exec->name), "%s", record->comm.name);
	return 0;
}

static void note_exit(struct lm_detachment *detachment, const struct lm_record *record)
{
	const struct lm_exec *exec = lm_table_find(&detachment->unmapped, &record->task.tid);

	if (exec && !detachment->found.tid) {
		detachment->found = *exec;
		detachment->migrated = exec->cpu != record->sample_id.cpu;
	}
	lm_table_remove(&detachment->unmapped, &record->task.tid);
}

int lm_detachment_add(struct lm_detachment *detachment, const struct lm_record *record)
{
	switch (record->type) {
	case PERF_RECORD_COMM:
		return record->misc & PERF_RECORD_MISC_COMM_EXEC ? note_exec(detachment, record)
								 : 0;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		lm_table_remove(&detachment->unmapped, &record->mmap.tid);
		break;
	case PERF_RECORD_EXIT:
		note_exit(detachment, record);
		break;
	case PERF_RECORD_LOST: /* perhaps the missing mappings */
		lm_table_release(&detachment->unmapped);
		if (detachment->migrated)
			detachment->found.tid = 0;
		break;
	default:
		break;
	}
	return 0;
}

void lm_detachment_release(struct lm_detachment *detachment)
{
	lm_table_release(&detachment->unmapped);
}
