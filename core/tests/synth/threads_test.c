/* Processes with enough threads for the BPF iterator, on the running kernel. */
#include "language.h"
#include "support/run.h"
#include "support/scratch.h"
#include "synth/task_iterator.h"
#include "synth/task_table.h"

#include <linesman/synth.h>

#include <criterion/criterion.h>
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

DEFINE_AUTO(lm_context);
DEFINE_AUTO(lm_thread_map);

#define RESIDENTS 900

static struct lm_error err;
static pid_t tids[RESIDENTS];
static sem_t settled;

/* Root's first threads each take a namespace of their own. */
static void *reside(void *argument)
{
	static const int kinds[] = { CLONE_NEWNET, CLONE_NEWUTS, CLONE_NEWIPC, CLONE_NEWNS,
				     CLONE_NEWCGROUP };
	size_t index = (pid_t *)argument - tids;
	char name[32];

	snprintf(name, sizeof(name), "r\n%zu%.*s", index, (int)(index % 16), "\xff) a longer name");
	prctl(PR_SET_NAME, name);
	if (index < sizeof(kinds) / sizeof(*kinds))
		unshare(kinds[index]);
	tids[index] = (pid_t)syscall(SYS_gettid);
	sem_post(&settled);
	for (;;)
		pause();
	return NULL;
}

static pthread_t start(void *(*run)(void *argument), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 << 10);
	if (pthread_create(&thread, &attributes, run, argument))
		cr_skip_test("this needs %d threads", RESIDENTS);
	pthread_attr_destroy(&attributes);
	return thread;
}

static void start_residents(size_t from, size_t to)
{
	sem_init(&settled, 0, 0);
	for (size_t i = from; i < to; i++) {
		start(reside, &tids[i]);
		sem_wait(&settled);
	}
}

static int describe_thread(void *stream, const struct lm_record *record, struct lm_error *error)
{
	char line[1024];

	(void)error;
	if (record->type == PERF_RECORD_MMAP2)
		return 0;
	lm_record_describe(record, line, sizeof(line));
	fprintf(stream, "%s\n", line);
	if (record->type == PERF_RECORD_NAMESPACES)
		for (size_t i = 0; i < record->namespaces.count; i++)
			fprintf(stream, "%llu:%llu\n",
				(unsigned long long)record->namespaces.links[i].dev,
				(unsigned long long)record->namespaces.links[i].ino);
	return 0;
}

static pid_t children[3];

static int describe_child(void *stream, const struct lm_record *record, struct lm_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		if (children[i] > 0 && record->sample_id.pid == children[i])
			return describe_thread(stream, record, error);
	return 0;
}

/* Our own process, unless it says otherwise. */
struct scope {
	const struct lm_thread_map *map;
	bool children; /* as a synthesis of the whole machine has them */
	bool no_namespaces;
};

/* A context that replaces /proc, if only by another name for it, uses no iterator. */
static char *records_from(const char *procfs, struct scope scope)
{
	LM_OPTIONS(lm_context_options, place, .procfs = procfs);
	LM_OPTIONS(lm_synth_options, options, .no_namespaces = scope.no_namespaces);
	AUTO(lm_context) *context = NULL;
	char *text;
	size_t size;
	struct lm_sink sink = { scope.children ? describe_child : describe_thread,
				open_memstream(&text, &size) };

	assert_ok(lm_context_new(&place, &context, &err));
	if (scope.children)
		assert_ok(lm_synth_machine(context, &options, sink, &err));
	else if (scope.map)
		assert_ok(lm_synth_threads(context, scope.map, &options, sink, &err));
	else
		assert_ok(lm_synth_process(context, getpid(), &options, sink, &err));
	fclose(sink.user);
	return text;
}

static void assert_as_in_proc(struct scope scope)
{
	AUTOFREE char *quick = records_from(NULL, scope);
	AUTOFREE char *slow = records_from("/proc/.", scope);

	cr_assert(strlen(slow) > RESIDENTS * strlen("COMM") && !strcmp(quick, slow));
}

Test(synth_threads, a_crowd_has_the_records_that_proc_gives)
{
	AUTO(lm_thread_map) *most = NULL;

	start_residents(0, RESIDENTS);
	assert_as_in_proc((struct scope){ 0 });
	assert_as_in_proc((struct scope){ .no_namespaces = true });
	assert_ok(lm_thread_map_new(&most, &err));
	for (size_t i = 0; i < RESIDENTS; i++)
		if (i % 7 != 6)
			assert_ok(lm_thread_map_add_thread(most, live_context(), tids[i], &err));
	assert_as_in_proc((struct scope){ .map = most });
}

static int count_resident(void *count, const struct lm_record *record, struct lm_error *error)
{
	(void)error;
	*(size_t *)count +=
		record->type == PERF_RECORD_COMM && starts_with(record->comm.name, "r\n");
	return 0;
}

/* "kworker/0:1-events" is what /proc makes of the task's own "kworker/0:1". */
static int count_worker(void *count, const struct lm_record *record, struct lm_error *error)
{
	(void)error;
	*(size_t *)count += record->type == PERF_RECORD_COMM &&
			    !fnmatch("kworker/*:*[-+]*", record->comm.name, 0) &&
			    !strchr(record->comm.name, '\n');
	return 0;
}

static size_t workers_with_work(const char *procfs)
{
	LM_OPTIONS(lm_context_options, place, .procfs = procfs);
	AUTO(lm_context) *context = NULL;
	size_t count = 0;

	assert_ok(lm_context_new(&place, &context, &err));
	assert_ok(lm_synth_machine(context, NULL, (struct lm_sink){ count_worker, &count }, &err));
	return count;
}

Test(synth_threads, a_kernel_worker_is_named_with_its_work)
{
	if (!workers_with_work("/proc/."))
		cr_skip_test("no kernel worker can be seen here");
	start_residents(0, RESIDENTS);
	cr_assert_gt(workers_with_work(NULL), 0);
}

static void *pass_by(void *delay)
{
	usleep(*(useconds_t *)delay);
	return NULL;
}

Test(synth_threads, those_that_exit_meanwhile_hide_no_others)
{
	const size_t first = RESIDENTS / 2, step = 10;
	useconds_t delays[64];
	pthread_t passers[64];

	start_residents(0, first);
	for (size_t living = first + step; living <= RESIDENTS; living += step) {
		size_t count = 0;

		for (size_t i = 0; i < 64; i++) {
			delays[i] = 2000 + 100 * i;
			passers[i] = start(pass_by, &delays[i]);
		}
		start_residents(living - step, living);
		assert_ok(lm_synth_process(live_context(), getpid(), NULL,
					   (struct lm_sink){ count_resident, &count }, &err));
		cr_assert_eq(count, living);
		for (size_t i = 0; i < 64; i++)
			pthread_join(passers[i], NULL);
	}
}

/* The others would pass if the iterator never ran. */
Test(synth_threads, the_table_is_there_where_it_can_be)
{
	struct lm_snapshot_reader reader;
	AUTOFREE struct lm_iterated_thread *threads = NULL;
	size_t count;
	int result = lm_iterate_tasks(&threads, &count);

	if (result == -ENOTSUP || result == -EPERM || result == -ENOSYS)
		cr_skip_test("this needs root, BPF and Linux 6.16 with BTF, outside a container");
	cr_assert_eq(result, 0, "%s", strerror(-result));
	start_residents(0, RESIDENTS);
	assert_ok(lm_snapshot_reader_init(&reader, live_context(), NULL, &err));
	lm_task_table_load(&reader, 64);
	cr_assert_null(reader.table);
	lm_task_table_load(&reader, SIZE_MAX);
	cr_assert_not_null(reader.table);
	lm_snapshot_reader_release(&reader);
}

/* One has exited, one is plain, and one has namespaces of its own where that is allowed. */
Test(synth_threads, the_machine_has_the_processes_that_proc_gives)
{
	const unsigned long kinds[] = { 0, 0, CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET };
	AUTOFREE char *quick = NULL;
	AUTOFREE char *slow = NULL;
	siginfo_t exit;

	for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = (pid_t)syscall(SYS_clone, SIGCHLD | kinds[i], 0, 0, 0, 0);
		if (!children[i] && i && !prctl(PR_SET_PDEATHSIG, SIGKILL))
			pause();
		if (!children[i])
			_exit(0);
	}
	cr_assert_eq(waitid(P_PID, children[0], &exit, WEXITED | WNOWAIT), 0);
	start_residents(0, RESIDENTS);
	quick = records_from(NULL, (struct scope){ .children = true });
	slow = records_from("/proc/.", (struct scope){ .children = true });
	assert_contains(slow, "NAMESPACES");
	cr_assert_str_eq(quick, slow);
}
