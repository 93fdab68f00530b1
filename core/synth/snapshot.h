/* One process as /proc shows it. Any thread may take one; the caller's turns it into records. */
#ifndef LM_SYNTH_SNAPSHOT_H
#define LM_SYNTH_SNAPSHOT_H

#include <linesman/synth.h>

struct lm_snapshot_thread {
	pid_t tid;
	char name[16];
	bool has_namespaces;
	struct perf_ns_link_info namespaces[NR_NAMESPACES];
};

struct lm_snapshot {
	pid_t pid;
	pid_t parent;
	struct lm_snapshot_thread *threads; /* the leader first */
	size_t thread_count;
	size_t thread_capacity;
	struct lm_mmap_record *mappings; /* their paths are unset */
	size_t mapping_count;
	size_t mapping_capacity;
	char *paths; /* those of the mappings, one after another, each terminated */
	size_t paths_size;
	size_t paths_capacity;
	bool hidden; /* we may not see its mappings */
	bool cut_short; /* by the time limit */
};

/* What the snapshots of one synthesis share. Threads may share one. */
struct lm_snapshot_reader {
	const struct lm_context *context;
	struct lm_synth_options options;
	_Atomic uint64_t namespace_device; /* 0 until it is known */
	struct lm_task_table *table; /* may be NULL */
};

/* @options are the caller's, and may be NULL. */
int lm_snapshot_reader_init(struct lm_snapshot_reader *reader, const struct lm_context *context,
			    const struct lm_synth_options *options, struct lm_error *err);
void lm_snapshot_reader_release(struct lm_snapshot_reader *reader);

/*
 * Reads the process that @pid is, or is a thread of. With @tids, which ascend, reads only those
 * threads and the leader. Returns -ESRCH when it has gone. Release @snapshot whatever the result.
 */
int lm_snapshot_take(struct lm_snapshot_reader *reader, pid_t pid, const pid_t *tids,
		     size_t tid_count, struct lm_snapshot *snapshot);
void lm_snapshot_release(struct lm_snapshot *snapshot);

/* Adds the mappings of the task whose folder in /proc is open as @task_fd. */
int lm_snapshot_read_mappings(struct lm_snapshot *snapshot, int task_fd,
			      const struct lm_synth_options *options);

/* Delivers the records, and warns if the mappings were cut short. */
int lm_snapshot_deliver(const struct lm_snapshot *snapshot, const struct lm_context *context,
			struct lm_sink sink, struct lm_error *err);

/* Lists the entries of the open folder @fd that are numbers, in ascending order. */
int lm_list_task_ids(int fd, pid_t **ids, size_t *count);
int lm_compare_task_ids(const void *a, const void *b);

#endif
