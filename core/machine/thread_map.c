#include "base/error.h"
#include "base/table.h"
#include "language.h"
#include "machine/folder.h"
#include "machine/status.h"

#include <stdio.h>
#include <string.h>

struct entry {
	pid_t tid;
	struct lm_thread thread;
};

struct lm_thread_map {
	struct lm_table entries;
};

int lm_thread_map_new(struct lm_thread_map **map, struct lm_error *err)
{
	*map = malloc(sizeof(**map));
	if (!*map)
		return LM_FAIL_MEMORY(err);
	(*map)->entries = LM_TABLE(pid_t, struct entry);
	return 0;
}

void lm_thread_map_free(struct lm_thread_map *map)
{
	if (map)
		lm_table_release(&map->entries);
	free(map);
}

int lm_thread_map_add(struct lm_thread_map *map, pid_t pid, pid_t tid, const char *comm,
		      struct lm_error *err)
{
	struct entry *entry = lm_table_add(&map->entries, &tid);

	if (!entry)
		return LM_FAIL_MEMORY(err);
	entry->thread = (struct lm_thread){ .pid = pid, .tid = tid };
	if (comm)
		memcpy(entry->thread.comm, comm, strnlen(comm, sizeof(entry->thread.comm) - 1));
	return 0;
}

static int add_with_name(struct lm_thread_map *map, const struct lm_context *context, pid_t pid,
			 pid_t tid, struct lm_error *err)
{
	AUTOFREE char *comm = NULL;

	lm_context_read(context, &comm, NULL, "/proc/%d/task/%d/comm", pid, tid);
	return lm_thread_map_add(map, pid, tid, comm, err);
}

int lm_thread_map_add_thread(struct lm_thread_map *map, const struct lm_context *context, pid_t tid,
			     struct lm_error *err)
{
	pid_t pid = lm_process_of_thread(context, tid);

	if (pid < 0)
		return LM_FAIL(err, -ESRCH, "there is no thread %d", tid);
	return add_with_name(map, context, pid, tid, err);
}

int lm_thread_map_add_process(struct lm_thread_map *map, const struct lm_context *context,
			      pid_t pid, struct lm_error *err)
{
	pid_t process = lm_process_of_thread(context, pid);
	LM_AUTOFOLDER tasks = { 0 };
	int ret = 0;

	if (process < 0 || lm_folder_list(context, &tasks, "/proc/%d/task", process))
		return LM_FAIL(err, -ESRCH, "there is no process %d", pid);
	for (size_t i = 0; !ret && i < tasks.count; i++) {
		long tid = lm_folder_number(&tasks, i, "");

		if (tid > 0)
			ret = add_with_name(map, context, process, (pid_t)tid, err);
	}
	return ret;
}

size_t lm_thread_map_count(const struct lm_thread_map *map)
{
	return map->entries.count;
}

const struct lm_thread *lm_thread_map_at(const struct lm_thread_map *map, size_t index)
{
	if (index >= map->entries.count)
		return NULL;
	return &((const struct entry *)lm_table_at(&map->entries, index))->thread;
}
