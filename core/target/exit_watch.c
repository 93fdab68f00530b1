#include "target/exit_watch.h"

#include "base/array.h"
#include "base/error.h"
#include "language.h"
#include "machine/status.h"
#include "old_headers.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#ifndef PIDFD_THREAD
#define PIDFD_THREAD O_EXCL /* Linux 6.9 */
#endif

#define TIMER_PERIOD_NS 10000000

int lm_exit_watch_open(struct lm_exit_watch *watch, struct lm_error *err)
{
	watch->fd = epoll_create1(EPOLL_CLOEXEC);
	return watch->fd < 0 ? LM_FAIL_SYSTEM(err, errno, "cannot create an epoll set") : 0;
}

void lm_exit_watch_release(struct lm_exit_watch *watch)
{
	for (size_t i = 0; i < watch->count; i++)
		close_cleanup(&watch->tasks[i].pidfd);
	close_cleanup(&watch->timer);
	close_cleanup(&watch->fd);
	free(watch->tasks);
}

static int listen_to(const struct lm_exit_watch *watch, int fd, struct lm_error *err)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_ctl(watch->fd, EPOLL_CTL_ADD, fd, &event))
		return LM_FAIL_SYSTEM(err, errno, "cannot watch for the target's end");
	return 0;
}

static int start_timer(struct lm_exit_watch *watch, struct lm_error *err)
{
	struct itimerspec period = { .it_interval.tv_nsec = TIMER_PERIOD_NS,
				     .it_value.tv_nsec = TIMER_PERIOD_NS };

	if (watch->timer >= 0)
		return 0;
	watch->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (watch->timer < 0 || timerfd_settime(watch->timer, 0, &period, NULL))
		return LM_FAIL_SYSTEM(err, errno, "cannot watch for the target's end");
	return listen_to(watch, watch->timer, err);
}

int lm_exit_watch_add(struct lm_exit_watch *watch, pid_t id, bool is_thread, struct lm_error *err)
{
	struct lm_watched_task *task =
		lm_array_append(&watch->tasks, &watch->count, &watch->capacity, sizeof(*task));

	if (!task)
		return LM_FAIL_MEMORY(err);
	task->id = id;
	task->is_thread = is_thread;
	task->pidfd = (int)syscall(SYS_pidfd_open, id, is_thread ? PIDFD_THREAD : 0);
	return task->pidfd >= 0 ? listen_to(watch, task->pidfd, err) : start_timer(watch, err);
}

void lm_exit_watch_acknowledge(const struct lm_exit_watch *watch)
{
	uint64_t ticks;

	while (watch->timer >= 0 && read(watch->timer, &ticks, sizeof(ticks)) > 0)
		continue;
}

/* A process whose first thread has exited shows as a zombie while its other threads run. */
static bool is_gone_from_proc(const struct lm_watched_task *task, const struct lm_context *context)
{
	AUTOFREE char *status = NULL;
	int ret = lm_context_read(context, &status, NULL, "/proc/%d/status", task->id);

	if (ret)
		return ret == -ENOENT || ret == -ESRCH;
	return starts_with(lm_status_find(status, "State") ?: "", "Z") &&
	       (task->is_thread || starts_with(lm_status_find(status, "Threads") ?: "", "1\n"));
}

static bool is_gone(const struct lm_watched_task *task, const struct lm_context *context)
{
	struct pollfd exited = { .fd = task->pidfd, .events = POLLIN };

	return task->pidfd >= 0 ? poll(&exited, 1, 0) > 0 : is_gone_from_proc(task, context);
}

bool lm_exit_watch_all_gone(struct lm_exit_watch *watch, const struct lm_context *context)
{
	for (size_t i = watch->count; i-- > 0;) {
		struct lm_watched_task *task = &watch->tasks[i];

		if (!is_gone(task, context))
			continue;
		/* The last one keeps the descriptor readable. */
		if (watch->count == 1)
			return true;
		if (task->pidfd >= 0)
			epoll_ctl(watch->fd, EPOLL_CTL_DEL, task->pidfd, NULL);
		close_cleanup(&task->pidfd);
		*task = watch->tasks[--watch->count];
	}
	return false;
}
