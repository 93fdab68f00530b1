#include "synth/threads.h"

#include "base/array.h"
#include "language.h"
#include "synth/namespaces.h"
#include "synth/proc_text.h"
#include "synth/task_iterator.h"

#include <stdio.h>

/* /proc takes longer for so many threads than the iterator takes to load. */
#define THREADS_WORTH_LOADING 400
/* For fewer of a process's threads, or a smaller share of them, /proc is as quick. */
#define THREADS_WORTH_ITERATING 4
#define SHARE_WORTH_ITERATING 16

static struct lm_snapshot_thread *append_thread(struct lm_snapshot *snapshot, pid_t tid,
						struct lm_bytes name)
{
	struct lm_snapshot_thread *thread =
		lm_array_append(&snapshot->threads, &snapshot->thread_count,
				&snapshot->thread_capacity, sizeof(*thread));

	if (!thread)
		return NULL;
	thread->tid = tid;
	/* /proc gives kernel threads longer names than their records have. */
	memcpy(thread->name, name.data, MIN(name.size, sizeof(thread->name) - 1));
	return thread;
}

/* The thread's folder is @prefix in the folder @fd. */
static int add_named_thread(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader, int fd,
			    const char *prefix, pid_t tid, struct lm_bytes name)
{
	struct lm_snapshot_thread *thread = append_thread(snapshot, tid, name);

	if (!thread)
		return -ENOMEM;
	if (!reader->options.no_namespaces)
		lm_snapshot_read_namespaces(reader, fd, prefix, thread, &snapshot->threads[0]);
	return 0;
}

int lm_snapshot_add_lone_thread(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
				int process_fd, struct lm_bytes name)
{
	return add_named_thread(snapshot, reader, process_fd, "", snapshot->pid, name);
}

static int add_thread(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader, int tasks_fd,
		      pid_t tid)
{
	char path[32], text[80];
	int prefix_length = snprintf(path, sizeof(path), "%d/comm", tid) - (int)strlen("comm");
	ssize_t length = lm_read_start(tasks_fd, path, text, sizeof(text));

	if (length < 0)
		return (int)length;
	if (length && text[length - 1] == '\n')
		length--;
	path[prefix_length] = '\0';
	return add_named_thread(snapshot, reader, tasks_fd, path, tid,
				(struct lm_bytes){ text, length });
}

static int add_follower(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
			int tasks_fd, pid_t tid)
{
	int ret = tid == snapshot->pid ? 0 : add_thread(snapshot, reader, tasks_fd, tid);

	return lm_task_has_gone(ret) ? 0 : ret;
}

/* -1 unless there is one, and it is the quicker way to @wanted of @all threads. */
static int iterator_for(struct lm_snapshot_reader *reader, size_t wanted, size_t all)
{
	int iterator;

	if (wanted < THREADS_WORTH_ITERATING || wanted < all / SHARE_WORTH_ITERATING ||
	    lm_context_is_fixture(reader->context))
		return -1;
	pthread_mutex_lock(&reader->lock);
	if (reader->threads_met < THREADS_WORTH_LOADING) {
		reader->threads_met += wanted;
		if (reader->threads_met >= THREADS_WORTH_LOADING)
			reader->iterator = lm_task_iterator_load();
	}
	iterator = reader->iterator;
	pthread_mutex_unlock(&reader->lock);
	return iterator;
}

static struct lm_bytes name_of(const struct lm_iterated_thread *thread)
{
	return (struct lm_bytes){ thread->name, strnlen(thread->name, sizeof(thread->name)) };
}

/* The program knows the kernel's structs only by names, so /proc must bear it out. */
static bool agrees(const struct lm_iterated_thread *thread, const struct lm_snapshot_thread *leader)
{
	for (int i = 0; leader->has_namespaces && i < NR_NAMESPACES; i++)
		if (lm_namespace_is_per_thread(i) &&
		    thread->namespaces[i] != leader->namespaces[i].ino)
			return false;
	return thread->tid == leader->tid &&
	       !strncmp(thread->name, leader->name, sizeof(leader->name) - 1);
}

static int add_iterated(struct lm_snapshot *snapshot, const struct lm_iterated_thread *iterated)
{
	struct lm_snapshot_thread *thread =
		append_thread(snapshot, iterated->tid, name_of(iterated));

	if (!thread)
		return -ENOMEM;
	thread->has_namespaces = snapshot->threads[0].has_namespaces;
	for (int i = 0; thread->has_namespaces && i < NR_NAMESPACES; i++) {
		thread->namespaces[i] = snapshot->threads[0].namespaces[i];
		if (lm_namespace_is_per_thread(i))
			thread->namespaces[i].ino = iterated->namespaces[i];
	}
	return 0;
}

static int compare_iterated(const void *left, const void *right)
{
	const struct lm_iterated_thread *a = left, *b = right;

	return COMPARE(a->tid, b->tid);
}

/*
 * The threads that follow the leader, by tid; NULL when it is for /proc to tell. That includes a
 * process whose namespaces /proc does not show.
 */
static struct lm_iterated_thread *iterate(const struct lm_snapshot *snapshot,
					  struct lm_snapshot_reader *reader, size_t wanted,
					  size_t all)
{
	const struct lm_snapshot_thread *leader = &snapshot->threads[0];
	AUTOFREE struct lm_iterated_thread *threads = NULL;
	int iterator = leader->has_namespaces || reader->options.no_namespaces
			       ? iterator_for(reader, wanted, all)
			       : -1;

	threads = iterator < 0 ? NULL : lm_task_iterator_read(iterator, snapshot->pid, all);
	if (!threads || !agrees(&threads[0], leader))
		return NULL;
	sort_array(threads + 1, all - 1, sizeof(*threads), compare_iterated);
	return TAKE(threads);
}

int lm_snapshot_add_threads(struct lm_snapshot *snapshot, struct lm_snapshot_reader *reader,
			    int tasks_fd, size_t thread_count, const pid_t *tids, size_t count)
{
	AUTOFREE struct lm_iterated_thread *iterated = NULL;
	AUTOFREE pid_t *listed = NULL;
	int ret = add_thread(snapshot, reader, tasks_fd, snapshot->pid);

	if (ret)
		return ret;
	iterated = iterate(snapshot, reader, tids ? MIN(count, thread_count) : thread_count,
			   thread_count);
	for (size_t i = 1; iterated && !ret && i < thread_count; i++) {
		if (tids &&
		    !bsearch(&iterated[i].tid, tids, count, sizeof(*tids), lm_compare_task_ids))
			continue;
		ret = iterated[i].namespaces[MNT_NS_INDEX]
			      ? add_iterated(snapshot, &iterated[i])
			      : add_follower(snapshot, reader, tasks_fd, iterated[i].tid);
	}
	if (iterated)
		return ret;
	ret = tids ? 0 : lm_list_task_ids(tasks_fd, &listed, &count);
	for (size_t i = 0; !ret && i < count; i++)
		ret = add_follower(snapshot, reader, tasks_fd, (tids ?: listed)[i]);
	return ret;
}
