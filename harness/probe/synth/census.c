#include "probe/synth/census.h"

#include "base/escape.h"
#include "base/memory.h"

#include <inttypes.h>
#include <sys/mman.h>

json_t *census_text(const char *bytes)
{
	AUTOFREE char *escaped = escape_text(bytes);

	return json_string(escaped);
}

uint64_t census_address(const json_t *value)
{
	return strtoull(json_string_value(value) ?: "", NULL, 16);
}

const json_t *census_mapping_at(const json_t *mappings, uint64_t address)
{
	for (size_t i = json_array_size(mappings); i--;) {
		const json_t *mapping = json_array_get(mappings, i);

		if (address >= census_address(json_object_get(mapping, "start")) &&
		    address < census_address(json_object_get(mapping, "end")))
			return mapping;
	}
	return NULL;
}

static json_t *part(const struct census *census, const char *key)
{
	return json_object_get(census->document, key);
}

static void add_count(const struct census *census, const char *key, uint64_t count)
{
	json_integer_set(part(census, key), json_integer_value(part(census, key)) + count);
}

static json_t *get_thread(const struct census *census, pid_t tid)
{
	AUTOFREE char *key = xasprintf("%d", tid);
	json_t *threads = part(census, "threads");

	if (!json_object_get(threads, key))
		json_object_set_new(threads, key, json_object());
	return json_object_get(threads, key);
}

static void add_fork(const struct census *census, const struct lm_task_record *task)
{
	json_t *thread = get_thread(census, task->tid);

	if (task->parent_pid == task->pid)
		json_object_set(thread, "name",
				json_object_get(get_thread(census, task->parent_tid), "name"));
}

/* A leader that has exited stays in /proc until the last thread has. */
static void add_exit(const struct census *census, const struct lm_task_record *task)
{
	AUTOFREE char *key = xasprintf("%d", task->tid);

	if (task->tid != task->pid)
		json_object_del(part(census, "threads"), key);
}

static void add_namespaces(const struct census *census, const struct lm_namespaces_record *record)
{
	json_t *list = json_array();

	for (size_t i = 0; i < MIN(record->count, NR_NAMESPACES); i++)
		json_array_append_new(list, json_sprintf("%" PRIu64 ":%" PRIu64,
							 (uint64_t)record->links[i].dev,
							 (uint64_t)record->links[i].ino));
	json_object_set_new(get_thread(census, record->tid), "namespaces", list);
}

static void add_mapping(const struct census *census, const struct lm_record *record)
{
	const struct lm_mmap_record *mapping = &record->mmap;
	bool kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;

	if (!kernel && mapping->pid != census->pid)
		return;
	add_count(census, "truncated", !!(record->misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT));
	json_array_append_new(
		part(census, kernel ? "kernel" : "mappings"),
		json_pack("{so so so si sb so so}", "start", json_address(mapping->start), "end",
			  json_address(mapping->start + mapping->length), "offset",
			  json_address(mapping->file_offset), "protection",
			  (int)mapping->protection, "shared", (int)(mapping->flags & MAP_SHARED),
			  "inode", json_address(mapping->inode), "path",
			  census_text(mapping->path)));
}

static int add_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	const struct census *census = user;
	uint32_t type = record->type;

	(void)err;
	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		add_mapping(census, record);
	else if (type == PERF_RECORD_FORK && record->task.pid == census->pid)
		add_fork(census, &record->task);
	else if (type == PERF_RECORD_EXIT && record->task.pid == census->pid)
		add_exit(census, &record->task);
	else if (type == PERF_RECORD_COMM && record->comm.pid == census->pid)
		json_object_set_new(get_thread(census, record->comm.tid), "name",
				    census_text(record->comm.name));
	else if (type == PERF_RECORD_NAMESPACES && record->namespaces.pid == census->pid)
		add_namespaces(census, &record->namespaces);
	else if (type == PERF_RECORD_LOST)
		add_count(census, "lost", record->lost.count);
	else if (type == PERF_RECORD_SAMPLE &&
		 (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL)
		json_array_append_new(part(census, "samples"), json_address(record->sample.ip));
	return 0;
}

struct lm_sink census_start(struct census *census, pid_t pid, json_t *readings, const char *key)
{
	census->pid = pid;
	census->document = json_pack("{s{} s[] s[] s[] si si}", "threads", "mappings", "kernel",
				     "samples", "truncated", 0, "lost", 0);
	json_object_set_new(readings, key, census->document);
	return (struct lm_sink){ add_record, census };
}
