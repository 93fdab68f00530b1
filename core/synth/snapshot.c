#include "synth/snapshot.h"

#include "base/array.h"
#include "base/options.h"
#include "language.h"
#include "old_headers.h"
#include "synth/proc_text.h"
#include "synth/threads.h"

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
		if (ret && !lm_task_has_gone(ret))
			return ret;
	}
	return 0;
}

static int read_process(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
			int process_fd, const pid_t *tids, size_t tid_count)
{
	AUTOCLOSE int tasks_fd = -1;
	struct lm_task_status status;
	char text[4096];
	int ret = (int)lm_read_start(process_fd, "status", text, sizeof(text));

	if (ret < 0)
		return ret;
	if (!lm_parse_status(text, &status) || !status.pid)
		return -ESRCH;
	snapshot->pid = status.pid;
	snapshot->parent = status.parent;
	/* Most processes have one thread, and need no look into their task folder. */
	if (status.thread_count == 1 && status.name.data) {
		ret = lm_snapshot_add_lone_thread(snapshot, reader, process_fd, status.name);
	} else {
		tasks_fd = openat(process_fd, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		ret = tasks_fd < 0 ? -errno
				   : lm_snapshot_add_threads(snapshot, reader, tasks_fd,
							     status.thread_count, tids, tid_count);
	}
	if (ret)
		return ret;
	ret = status.has_memory ? lm_snapshot_read_mappings(snapshot, process_fd, &reader->options)
				: add_mappings_of_survivor(snapshot, &reader->options, tasks_fd);
	snapshot->hidden = ret == -EACCES || ret == -EPERM;
	return snapshot->hidden || lm_task_has_gone(ret) ? 0 : ret;
}

int lm_snapshot_reader_init(struct lm_snapshot_reader *reader, const struct lm_context *context,
			    const struct lm_synth_options *options, struct lm_error *err)
{
	*reader = (struct lm_snapshot_reader){ .context = context,
					       .lock = PTHREAD_MUTEX_INITIALIZER,
					       .iterator = -1 };
	return lm_options_copy(&reader->options, sizeof(reader->options), options, err)
		       ?: lm_context_check_pids(context, err);
}

void lm_snapshot_reader_release(struct lm_snapshot_reader *reader)
{
	if (reader->iterator >= 0)
		close(reader->iterator);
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
	ret = fd < 0 ? -errno : read_process(snapshot, reader, fd, tids, tid_count);
	return lm_task_has_gone(ret) ? -ESRCH : ret;
}

void lm_snapshot_release(struct lm_snapshot *snapshot)
{
	free(snapshot->threads);
	free(snapshot->mappings);
	free(snapshot->paths);
	*snapshot = (struct lm_snapshot){};
}
