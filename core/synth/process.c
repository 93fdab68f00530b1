/* The records of a process, and of the processes of a thread map. */
#include "synth/snapshot.h"

#include "base/error.h"
#include "language.h"
#include "synth/task_table.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static int deliver_thread(const struct lm_snapshot *snapshot,
			  const struct lm_snapshot_thread *thread, struct lm_sink sink,
			  struct lm_error *err)
{
	pid_t pid = snapshot->pid, tid = thread->tid;
	/* /proc does not say which thread started another, so the leader stands for it. */
	pid_t parent = tid == pid ? snapshot->parent : pid;
	struct lm_record record = {
		.type = PERF_RECORD_FORK,
		.misc = PERF_RECORD_MISC_FORK_EXEC,
		.sample_id = { .pid = pid, .tid = tid },
		.task = { .pid = pid, .parent_pid = parent, .tid = tid, .parent_tid = parent },
	};
	int ret = lm_sink_deliver(sink, &record, err);

	record.misc = 0;
	if (!ret && thread->has_namespaces) {
		record.type = PERF_RECORD_NAMESPACES;
		record.namespaces = (struct lm_namespaces_record){ pid, tid, NR_NAMESPACES,
								   thread->namespaces };
		ret = lm_sink_deliver(sink, &record, err);
	}
	record.type = PERF_RECORD_COMM;
	record.comm = (struct lm_comm_record){ pid, tid, thread->name };
	return ret ?: lm_sink_deliver(sink, &record, err);
}

int lm_snapshot_deliver(const struct lm_snapshot *snapshot, const struct lm_context *context,
			struct lm_sink sink, struct lm_error *err)
{
	struct lm_record record = {
		.type = PERF_RECORD_MMAP2,
		.sample_id = { .pid = snapshot->pid, .tid = snapshot->pid },
	};
	const char *path = snapshot->paths;
	int ret = 0;

	for (size_t i = 0; !ret && i < snapshot->thread_count; i++)
		ret = deliver_thread(snapshot, &snapshot->threads[i], sink, err);
	for (size_t i = 0; !ret && i < snapshot->mapping_count; i++) {
		record.mmap = snapshot->mappings[i];
		record.mmap.path = path;
		path += strlen(path) + 1;
		record.misc = PERF_RECORD_MISC_USER;
		if (!(record.mmap.protection & PROT_EXEC))
			record.misc |= PERF_RECORD_MISC_MMAP_DATA;
		if (snapshot->cut_short && i + 1 == snapshot->mapping_count)
			record.misc |= PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT;
		ret = lm_sink_deliver(sink, &record, err);
	}
	if (!ret && snapshot->cut_short)
		lm_context_warn(context,
				"process %d: the time limit left out its mappings after the first "
				"%zu; raise the limit or drop it",
				snapshot->pid, snapshot->mapping_count);
	return ret;
}

#define HIDDEN_MAPPINGS \
	"may not read the mappings of process %d; run as its user, or with CAP_SYS_PTRACE"

/* A task folder has a link for each thread, beside its own two. */
static size_t count_threads(const struct lm_context *context, pid_t pid)
{
	char path[PATH_MAX];
	struct stat status;

	if (lm_context_path(context, path, sizeof(path), "/proc/%d/task", pid) ||
	    stat(path, &status))
		return 0;
	return MAX(status.st_nlink, 2) - 2;
}

int lm_synth_process(const struct lm_context *context, pid_t pid,
		     const struct lm_synth_options *options, struct lm_sink sink,
		     struct lm_error *err)
{
	__attribute__((cleanup(lm_snapshot_release))) struct lm_snapshot snapshot = {};
	__attribute__((cleanup(lm_snapshot_reader_release))) struct lm_snapshot_reader reader;
	int ret = lm_snapshot_reader_init(&reader, context, options, err);

	if (ret)
		return ret;
	lm_task_table_load(&reader, count_threads(context, pid));
	ret = lm_snapshot_take(&reader, pid, NULL, 0, &snapshot);
	if (ret == -ESRCH)
		return LM_FAIL(err, ret, "there is no process %d", pid);
	if (ret)
		return LM_FAIL_SYSTEM(err, -ret, "cannot read /proc/%d", pid);
	if (snapshot.hidden)
		return LM_FAIL(err, -EACCES, HIDDEN_MAPPINGS, pid);
	return lm_snapshot_deliver(&snapshot, context, sink, err);
}

static int synthesize_some_threads(struct lm_snapshot_reader *reader, pid_t pid, const pid_t *tids,
				   size_t count, struct lm_sink sink, struct lm_error *err)
{
	__attribute__((cleanup(lm_snapshot_release))) struct lm_snapshot snapshot;
	int ret = lm_snapshot_take(reader, pid, tids, count, &snapshot);

	if (ret == -ESRCH)
		return 0;
	if (ret)
		return LM_FAIL_SYSTEM(err, -ret, "cannot read /proc/%d", pid);
	if (snapshot.hidden)
		lm_context_warn(reader->context, HIDDEN_MAPPINGS, pid);
	return lm_snapshot_deliver(&snapshot, reader->context, sink, err);
}

static int compare_threads(const void *left, const void *right)
{
	const struct lm_thread *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

int lm_synth_threads(const struct lm_context *context, const struct lm_thread_map *threads,
		     const struct lm_synth_options *options, struct lm_sink sink,
		     struct lm_error *err)
{
	size_t count = lm_thread_map_count(threads), gathered = 0;
	AUTOFREE struct lm_thread *sorted = calloc(count + 1, sizeof(*sorted));
	AUTOFREE pid_t *tids = calloc(count + 1, sizeof(*tids));
	__attribute__((cleanup(lm_snapshot_reader_release))) struct lm_snapshot_reader reader;
	int ret = lm_snapshot_reader_init(&reader, context, options, err);

	if (!sorted || !tids)
		return LM_FAIL_MEMORY(err);
	for (size_t i = 0; i < count; i++)
		sorted[i] = *lm_thread_map_at(threads, i);
	qsort(sorted, count, sizeof(*sorted), compare_threads);
	if (!ret)
		lm_task_table_load(&reader, count);
	for (size_t i = 0; !ret && i < count; i++) {
		tids[gathered++] = sorted[i].tid;
		if (i + 1 < count && sorted[i + 1].pid == sorted[i].pid)
			continue;
		ret = synthesize_some_threads(&reader, sorted[i].pid, tids, gathered, sink, err);
		gathered = 0;
	}
	return ret;
}
