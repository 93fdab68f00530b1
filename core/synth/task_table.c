#include "synth/task_table.h"

#include "clock.h"
#include "language.h"
#include "synth/namespaces.h"
#include "synth/task_iterator.h"

#include <string.h>

/* /proc takes as long for so many threads as the iterator takes to load. */
#define THREADS_WORTH_LOADING 128
#define THREADS_WORTH_LOADING_WITHOUT_NAMESPACES 384
/* And for one as it takes to pass so many. */
#define THREADS_PASSED_FOR_ONE 16
/* Behind a slow sink, the table's pids could come to be other processes'. */
#define LIFETIME (1000 * NS_PER_MS)

struct lm_task_table {
	struct lm_iterated_thread *threads; /* by pid; the leader first, and then by tid */
	size_t count;
	uint64_t expires;
};

DEFINE_AUTO(lm_task_table);

void lm_task_table_free(struct lm_task_table *table)
{
	if (table)
		free(table->threads);
	free(table);
}

static int compare_threads(const void *left, const void *right)
{
	const struct lm_iterated_thread *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid != a->pid, b->tid != b->pid) ?:
	       COMPARE(a->tid, b->tid);
}

static const struct lm_iterated_thread *find_leader(const struct lm_task_table *table, pid_t pid)
{
	const struct lm_iterated_thread key = { .pid = pid, .tid = pid };

	return bsearch(&key, table->threads, table->count, sizeof(key), compare_threads);
}

/* The program knows the kernel's structs only by names, so /proc must bear it out. */
static bool agrees_about_us(const struct lm_context *context, const struct lm_task_table *table)
{
	__attribute__((cleanup(lm_snapshot_release))) struct lm_snapshot ours = {};
	const struct lm_iterated_thread *leader = find_leader(table, getpid());
	struct lm_snapshot_reader reader = { .context = context };

	if (!leader || lm_snapshot_take(&reader, leader->pid, &leader->pid, 1, &ours))
		return false;
	for (int i = 0; i < NR_NAMESPACES; i++)
		if (i != PID_NS_INDEX && leader->namespaces[i] != ours.threads->namespaces[i].ino)
			return false;
	return leader->has_memory && leader->parent == ours.parent &&
	       !strncmp(leader->name, ours.threads->name, sizeof(leader->name) - 1);
}

/* The fourth field of /proc/loadavg is "running/all". */
static size_t count_threads(const struct lm_context *context)
{
	AUTOFREE char *text = NULL;
	const char *slash =
		lm_context_read(context, &text, NULL, "/proc/loadavg") ? NULL : strchr(text, '/');

	return slash ? strtoul(slash + 1, NULL, 10) : 0;
}

void lm_task_table_load(struct lm_snapshot_reader *reader, size_t wanted)
{
	size_t least = reader->options.no_namespaces ? THREADS_WORTH_LOADING_WITHOUT_NAMESPACES
						     : THREADS_WORTH_LOADING;
	AUTO(lm_task_table) *table = NULL;
	size_t all;

	if (wanted < least || lm_context_is_fixture(reader->context))
		return;
	all = count_threads(reader->context);
	if (all < least || wanted < all / THREADS_PASSED_FOR_ONE)
		return;
	table = calloc(1, sizeof(*table));
	if (!table || lm_iterate_tasks(&table->threads, &table->count))
		return;
	table->expires = monotonic_nanoseconds() + LIFETIME;
	sort_array(table->threads, table->count, sizeof(*table->threads), compare_threads);
	if (agrees_about_us(reader->context, table))
		reader->table = TAKE(table);
}

/* How many threads the process has; 0 if one was exiting or changing its namespaces. */
static size_t count_sound_threads(const struct lm_task_table *table,
				  const struct lm_iterated_thread *leader)
{
	const struct lm_iterated_thread *next = leader;

	for (; next < table->threads + table->count && next->pid == leader->pid; next++)
		if (!next->namespaces[MNT_NS_INDEX] || next->has_memory != leader->has_memory)
			return 0;
	return next - leader;
}

/* @pid_namespace is NULL for a thread that is to have none. */
static void describe(const struct lm_iterated_thread *iterated,
		     const struct perf_ns_link_info *pid_namespace,
		     struct lm_snapshot_thread *thread)
{
	thread->tid = iterated->tid;
	memcpy(thread->name, iterated->name, strnlen(iterated->name, sizeof(thread->name) - 1));
	thread->has_namespaces = pid_namespace;
	for (int i = 0; pid_namespace && i < NR_NAMESPACES; i++) {
		thread->namespaces[i] = *pid_namespace;
		if (i != PID_NS_INDEX)
			thread->namespaces[i].ino = iterated->namespaces[i];
	}
}

int lm_task_table_fill(struct lm_snapshot_reader *reader, int process_fd, const pid_t *tids,
		       size_t tid_count, struct lm_snapshot *snapshot, bool *has_memory)
{
	const struct lm_task_table *table = reader->table;
	const struct lm_iterated_thread *leader = table && monotonic_nanoseconds() < table->expires
							  ? find_leader(table, snapshot->pid)
							  : NULL;
	size_t count = leader ? count_sound_threads(table, leader) : 0;
	bool with_namespaces = !reader->options.no_namespaces;
	struct perf_ns_link_info pid_namespace;

	/* /proc decides whose namespaces we may see. */
	if (!count || (with_namespaces &&
		       !lm_snapshot_read_pid_namespace(reader, process_fd, &pid_namespace)))
		return LM_NOT_IN_TABLE;
	snapshot->threads = calloc(count, sizeof(*snapshot->threads));
	if (!snapshot->threads)
		return -ENOMEM;
	snapshot->thread_capacity = count;
	snapshot->parent = leader->parent;
	*has_memory = leader->has_memory;
	for (const struct lm_iterated_thread *next = leader; next < leader + count; next++)
		if (next == leader || !tids ||
		    bsearch(&next->tid, tids, tid_count, sizeof(*tids), lm_compare_task_ids))
			describe(next, with_namespaces ? &pid_namespace : NULL,
				 &snapshot->threads[snapshot->thread_count++]);
	return 0;
}
