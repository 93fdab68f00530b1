#include "synth/snapshot.h"

#include "base/array.h"
#include "base/options.h"
#include "language.h"
#include "old_headers.h"
#include "synth/namespaces.h"
#include "synth/proc_text.h"
#include "synth/task_table.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

int lm_compare_task_ids(const void *a, const void *b)
{
	return COMPARE(*(const pid_t *)a, *(const pid_t *)b);
}

int lm_list_task_ids(int fd, pid_t **ids, size_t *count)
{
	AUTOFREE pid_t *found = NULL;
	size_t found_count = 0, capacity = 0;
	_Alignas(struct dirent64) char buffer[32768];
	ssize_t size;

	while ((size = getdents64(fd, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (const void *)(buffer + at);
			char *end;
			long id = strtol(entry->d_name, &end, 10);

			at += entry->d_reclen;
			if (*end || id <= 0 || id > INT32_MAX)
				continue;
			if (lm_array_reserve(&found, &capacity, found_count + 1, sizeof(*found)))
				return -ENOMEM;
			found[found_count++] = (pid_t)id;
		}
	}
	if (size < 0)
		return -errno;
	sort_array(found, found_count, sizeof(*found), lm_compare_task_ids);
	*ids = TAKE(found);
	*count = found_count;
	return 0;
}

/* Reads the start of a file as a string. Returns its length or a negative errno. */
static ssize_t read_start(int folder_fd, const char *name, char *text, size_t size)
{
	AUTOCLOSE int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : TEMP_FAILURE_RETRY(read(fd, text, size - 1));

	if (length < 0)
		return errno ? -errno : -EIO;
	text[length] = '\0';
	return length;
}

static bool has_gone(int code)
{
	return code == -ENOENT || code == -ESRCH;
}

/* The thread's folder is @prefix in the folder @fd. */
static int add_named_thread(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader, int fd,
			    const char *prefix, pid_t tid, struct lm_bytes name)
{
	struct lm_snapshot_thread *thread =
		lm_array_append(&snapshot->threads, &snapshot->thread_count,
				&snapshot->thread_capacity, sizeof(*thread));

	if (!thread)
		return -ENOMEM;
	thread->tid = tid;
	/* /proc gives kernel threads longer names than their records have. */
	memcpy(thread->name, name.data, MIN(name.size, sizeof(thread->name) - 1));
	if (!reader->options.no_namespaces)
		lm_snapshot_read_namespaces(reader, fd, prefix, thread, &snapshot->threads[0]);
	return 0;
}

/* Returns the name's length or a negative errno. */
static ssize_t read_name(int fd, const char *path, char *text, size_t size)
{
	ssize_t length = read_start(fd, path, text, size);

	if (length > 0 && text[length - 1] == '\n')
		text[--length] = '\0';
	return length;
}

static int add_thread(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader, int tasks_fd,
		      pid_t tid)
{
	char path[32], text[80];
	int prefix_length = snprintf(path, sizeof(path), "%d/comm", tid) - (int)strlen("comm");
	ssize_t length = read_name(tasks_fd, path, text, sizeof(text));

	if (length < 0)
		return (int)length;
	path[prefix_length] = '\0';
	return add_named_thread(snapshot, reader, tasks_fd, path, tid,
				(struct lm_bytes){ text, length });
}

static int add_threads(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
		       int tasks_fd, const pid_t *tids, size_t count)
{
	AUTOFREE pid_t *listed = NULL;
	int ret = tids ? 0 : lm_list_task_ids(tasks_fd, &listed, &count);

	tids = tids ?: listed;
	ret = ret ?: add_thread(snapshot, reader, tasks_fd, snapshot->pid);
	for (size_t i = 0; !ret && tids && i < count; i++) {
		if (tids[i] != snapshot->pid)
			ret = add_thread(snapshot, reader, tasks_fd, tids[i]);
		if (has_gone(ret))
			ret = 0;
	}
	return ret;
}

/* A leader that has exited shows no mappings, but the threads that outlive it do. */
static int add_mappings_of_survivor(struct lm_snapshot *snapshot,
				    const struct lm_synth_options *options, int tasks_fd)
{
	for (size_t i = 1; i < snapshot->thread_count && !snapshot->mapping_count; i++) {
		AUTOCLOSE int fd = -1;
		char name[16];
		int ret;

		snprintf(name, sizeof(name), "%d", snapshot->threads[i].tid);
		fd = openat(tasks_fd, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
		ret = fd < 0 ? -errno : lm_snapshot_read_mappings(snapshot, fd, options);
		if (ret && !has_gone(ret))
			return ret;
	}
	return 0;
}

/* A process stays in the records without its mappings. */
static int take_mappings_result(struct lm_snapshot *snapshot, int result)
{
	snapshot->hidden = result == -EACCES || result == -EPERM;
	return snapshot->hidden || has_gone(result) ? 0 : result;
}

static int read_process(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
			int process_fd, const pid_t *tids, size_t tid_count)
{
	AUTOCLOSE int tasks_fd = -1;
	struct lm_task_status status;
	char text[4096];
	int ret = (int)read_start(process_fd, "status", text, sizeof(text));

	if (ret < 0)
		return ret;
	if (!lm_parse_status(text, &status) || !status.pid)
		return -ESRCH;
	snapshot->pid = status.pid;
	snapshot->parent = status.parent;
	/* Most processes have one thread, and need no look into their task folder. */
	if (status.thread_count == 1 && status.name.data) {
		ret = add_named_thread(snapshot, reader, process_fd, "", status.pid, status.name);
	} else {
		tasks_fd = openat(process_fd, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		ret = tasks_fd < 0 ? -errno
				   : add_threads(snapshot, reader, tasks_fd, tids, tid_count);
	}
	if (ret)
		return ret;
	ret = status.has_memory ? lm_snapshot_read_mappings(snapshot, process_fd, &reader->options)
				: add_mappings_of_survivor(snapshot, &reader->options, tasks_fd);
	return take_mappings_result(snapshot, ret);
}

static int take_process(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
			int process_fd, const pid_t *tids, size_t tid_count)
{
	bool has_memory = false;
	int ret = lm_task_table_fill(reader, process_fd, tids, tid_count, snapshot, &has_memory);

	if (ret == LM_NOT_IN_TABLE)
		return read_process(snapshot, reader, process_fd, tids, tid_count);
	if (ret)
		return ret;
	/* /proc adds its work to a worker's name. */
	if (!has_memory && starts_with(snapshot->threads->name, "kworker/"))
		ret = (int)read_name(process_fd, "comm", snapshot->threads->name,
				     sizeof(snapshot->threads->name));
	if (!has_memory)
		return MIN(ret, 0);
	return take_mappings_result(
		snapshot, lm_snapshot_read_mappings(snapshot, process_fd, &reader->options));
}

int lm_snapshot_reader_init(struct lm_snapshot_reader *reader, const struct lm_context *context,
			    const struct lm_synth_options *options, struct lm_error *err)
{
	*reader = (struct lm_snapshot_reader){ .context = context };
	return lm_options_copy(&reader->options, sizeof(reader->options), options, err)
		       ?: lm_context_check_pids(context, err);
}

void lm_snapshot_reader_release(struct lm_snapshot_reader *reader)
{
	lm_task_table_free(TAKE(reader->table));
}

int lm_snapshot_take(struct lm_snapshot_reader *reader, pid_t pid, const pid_t *tids,
		     size_t tid_count, struct lm_snapshot *snapshot)
{
	AUTOCLOSE int fd = -1;
	char path[PATH_MAX];
	int ret = lm_context_path(reader->context, path, sizeof(path), "/proc/%d", pid);

	*snapshot = (struct lm_snapshot){ .pid = pid };
	if (ret)
		return ret;
	/* Through this descriptor, a process that takes over the pid cannot be mixed in. */
	fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	ret = fd < 0 ? -errno : take_process(snapshot, reader, fd, tids, tid_count);
	return has_gone(ret) ? -ESRCH : ret;
}

void lm_snapshot_release(struct lm_snapshot *snapshot)
{
	free(snapshot->threads);
	free(snapshot->mappings);
	free(snapshot->paths);
	*snapshot = (struct lm_snapshot){};
}
