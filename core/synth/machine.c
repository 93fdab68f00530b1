/* Every process. Workers take snapshots in any order, and the caller delivers them by pid. */
#include "synth/snapshot.h"

#include "base/error.h"
#include "helper_thread.h"
#include "language.h"
#include "synth/task_table.h"

#include <fcntl.h>
#include <limits.h>

#define WORKER_LIMIT 256
/* How many snapshots may wait for a slow sink. */
#define WINDOW 1024

struct slot {
	struct lm_snapshot snapshot;
	int result;
	bool ready;
};

struct survey {
	struct lm_snapshot_reader reader;
	pid_t *pids;
	struct slot *slots; /* process i has slot i % WINDOW */
	pthread_mutex_t lock; /* guards the fields below, and each slot's @ready */
	pthread_cond_t changed;
	size_t count; /* lowered to stop the workers */
	size_t claimed;
	size_t delivered;
};

/* Reads the next process, or else waits for a change. Called with the lock held. */
static void work_or_wait(struct survey *survey)
{
	size_t index = survey->claimed;
	struct slot *slot = &survey->slots[index % WINDOW];

	if (index >= survey->count || index - survey->delivered >= WINDOW) {
		pthread_cond_wait(&survey->changed, &survey->lock);
		return;
	}
	survey->claimed++;
	pthread_mutex_unlock(&survey->lock);
	slot->result =
		lm_snapshot_take(&survey->reader, survey->pids[index], NULL, 0, &slot->snapshot);
	pthread_mutex_lock(&survey->lock);
	slot->ready = true;
	pthread_cond_broadcast(&survey->changed);
}

static void *run_worker(void *user)
{
	struct survey *survey = user;

	pthread_mutex_lock(&survey->lock);
	while (survey->claimed < survey->count)
		work_or_wait(survey);
	pthread_mutex_unlock(&survey->lock);
	return NULL;
}

static int deliver_slot(const struct survey *survey, const struct slot *slot, size_t *hidden,
			struct lm_sink sink, struct lm_error *err)
{
	/* With hidepid=1, other users' folders are listed but cannot be entered. */
	bool closed = slot->result == -EACCES || slot->result == -EPERM;

	*hidden += closed || slot->snapshot.hidden;
	if (closed || slot->result == -ESRCH)
		return 0;
	if (slot->result)
		return LM_FAIL_SYSTEM(err, -slot->result, "cannot read /proc/%d",
				      slot->snapshot.pid);
	return lm_snapshot_deliver(&slot->snapshot, survey->reader.context, sink, err);
}

/* The caller is a worker too, whenever the next snapshot is not ready. */
static int deliver_all(struct survey *survey, struct lm_sink sink, struct lm_error *err)
{
	size_t hidden = 0;
	int ret = 0;

	pthread_mutex_lock(&survey->lock);
	while (survey->delivered < survey->count) {
		struct slot *slot = &survey->slots[survey->delivered % WINDOW];

		if (!slot->ready) {
			work_or_wait(survey);
			continue;
		}
		pthread_mutex_unlock(&survey->lock);
		ret = deliver_slot(survey, slot, &hidden, sink, err);
		lm_snapshot_release(&slot->snapshot);
		pthread_mutex_lock(&survey->lock);
		slot->ready = false;
		survey->delivered++;
		if (ret)
			survey->count = 0;
		pthread_cond_broadcast(&survey->changed);
	}
	pthread_mutex_unlock(&survey->lock);
	if (!ret && hidden)
		lm_context_warn(
			survey->reader.context,
			"may not read the mappings of %zu process%s; run as root to have them",
			hidden, hidden == 1 ? "" : "es");
	return ret;
}

static int list_processes(const struct lm_context *context, pid_t **pids, size_t *count,
			  struct lm_error *err)
{
	AUTOCLOSE int fd = -1;
	char path[PATH_MAX];
	int ret = lm_context_path(context, path, sizeof(path), "/proc");

	if (!ret) {
		fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		ret = fd < 0 ? -errno : lm_list_task_ids(fd, pids, count);
	}
	if (ret)
		return LM_FAIL_SYSTEM(err, -ret, "cannot list the processes in /proc");
	return *count ? 0 : LM_FAIL(err, -ENOENT, "/proc lists no process; mount procfs there");
}

int lm_synth_machine(const struct lm_context *context, const struct lm_synth_options *options,
		     struct lm_sink sink, struct lm_error *err)
{
	AUTOFREE struct slot *slots = NULL;
	AUTOFREE pid_t *pids = NULL;
	struct survey survey = {
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	pthread_t workers[WORKER_LIMIT];
	size_t slot_count, started = 0;
	int ret = lm_snapshot_reader_init(&survey.reader, context, options, err)
			  ?: list_processes(context, &pids, &survey.count, err);

	if (ret)
		return ret;
	slot_count = MIN(survey.count + 1, WINDOW);
	survey.pids = pids;
	survey.slots = slots = calloc(slot_count, sizeof(*slots));
	if (!slots)
		return LM_FAIL_MEMORY(err);
	lm_task_table_load(&survey.reader, SIZE_MAX);
	while (started + 1 < MIN(survey.reader.options.workers, WORKER_LIMIT) &&
	       start_helper_thread(&workers[started], run_worker, &survey))
		started++;
	ret = deliver_all(&survey, sink, err);
	while (started)
		pthread_join(workers[--started], NULL);
	for (size_t i = 0; i < slot_count; i++)
		lm_snapshot_release(&slots[i].snapshot);
	lm_snapshot_reader_release(&survey.reader);
	return ret;
}
