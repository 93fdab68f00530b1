#include <linesman/target.h>

#include "base/error.h"
#include "base/options.h"
#include "clock.h"
#include "machine/cpu_map.h"
#include "machine/status.h"
#include "target/exit_watch.h"
#include "target/launch.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* For a command whose status cannot be had, which must not pass for a success. */
#define STATUS_LOST 255

struct lm_target {
	const struct lm_context *context;
	struct lm_thread_map *threads;
	struct lm_cpu_map *cpus;
	pid_t *processes;
	size_t process_count;
	struct lm_exit_watch watch;
	bool ended;

	char *program;
	struct lm_launch launch;
	bool measures_command;
	bool own_group;
	int wait_status;
	struct rusage usage;
};

DEFINE_AUTO(lm_target);

static int choose_cpus(struct lm_target *target, const struct lm_cpu_map *wanted,
		       struct lm_error *err)
{
	int ret = lm_cpu_map_online(target->context, &target->cpus, err);

	if (ret || !wanted)
		return ret;
	if (!lm_cpu_map_count(wanted))
		return LM_FAIL(err, -EINVAL, "the list of CPUs is empty");
	for (size_t i = 0; i < lm_cpu_map_count(wanted); i++) {
		struct lm_cpu cpu = lm_cpu_map_at(wanted, i);
		char online[256];

		if (lm_cpu_map_index(target->cpus, cpu) >= 0)
			continue;
		lm_cpu_map_format(target->cpus, online, sizeof(online));
		return LM_FAIL(err, -EINVAL, "CPU %d is not online; choose from %s", cpu.number,
			       online);
	}
	lm_cpu_map_intersect(target->cpus, wanted);
	return 0;
}

/* @id may be that of any of its threads. */
static int attach_process(struct lm_target *target, pid_t id, struct lm_error *err)
{
	pid_t pid = lm_process_of_thread(target->context, id);

	if (pid < 0)
		return LM_FAIL(err, -ESRCH, "there is no process %d", id);
	for (size_t i = 0; i < target->process_count; i++)
		if (target->processes[i] == pid)
			return 0;
	target->processes[target->process_count++] = pid;
	return lm_thread_map_add_process(target->threads, target->context, pid, err);
}

static int attach(struct lm_target *target, const struct lm_target_options *options,
		  struct lm_error *err)
{
	int ret = lm_context_check_pids(target->context, err)
			  ?: lm_thread_map_new(&target->threads, err);

	target->processes = calloc(options->process_count + 1, sizeof(*target->processes));
	if (!target->processes)
		return LM_FAIL_MEMORY(err);
	for (size_t i = 0; !ret && i < options->process_count; i++)
		ret = attach_process(target, options->processes[i], err);
	for (size_t i = 0; !ret && i < options->thread_count; i++)
		ret = lm_thread_map_add_thread(target->threads, target->context,
					       options->threads[i], err);
	return ret;
}

static int watch_attached(struct lm_target *target, const struct lm_target_options *options,
			  struct lm_error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < target->process_count; i++)
		ret = lm_exit_watch_add(&target->watch, target->processes[i], false, err);
	for (size_t i = 0; !ret && i < options->thread_count; i++)
		ret = lm_exit_watch_add(&target->watch, options->threads[i], true, err);
	return ret;
}

static int launch(struct lm_target *target, const struct lm_target_options *options,
		  struct lm_error *err)
{
	const char *slash;
	pid_t pid;
	int ret;

	target->program = strdup(options->command[0]);
	if (!target->program)
		return LM_FAIL_MEMORY(err);
	target->own_group = options->own_group;
	ret = lm_launch_hold(options, &target->launch, err);
	if (ret)
		return ret;
	pid = target->launch.pid;
	ret = lm_exit_watch_add(&target->watch, pid, false, err);
	if (ret || target->threads || target->cpus)
		return ret;

	target->measures_command = true;
	slash = strrchr(target->program, '/');
	ret = lm_thread_map_new(&target->threads, err);
	if (ret)
		return ret;
	return lm_thread_map_add(target->threads, pid, pid, slash ? slash + 1 : target->program,
				 err);
}

int lm_target_open(const struct lm_context *context, const struct lm_target_options *given,
		   struct lm_target **opened, struct lm_error *err)
{
	AUTO(lm_target) *target = NULL;
	struct lm_target_options options;
	bool has_tasks, has_cpus;
	int ret = lm_options_copy(&options, sizeof(options), given, err);

	if (ret)
		return ret;
	if (options.command && !options.command[0])
		options.command = NULL;
	has_tasks = options.process_count || options.thread_count;
	has_cpus = options.all_cpus || options.cpus;
	if (!options.command && !has_tasks && !has_cpus)
		return LM_FAIL(err, -EINVAL,
			       "nothing to measure; name a command, a process, a thread or CPUs");
	if (has_tasks && options.all_cpus)
		return LM_FAIL(err, -EINVAL,
			       "measure either the whole machine or chosen processes, not both");

	target = malloc(sizeof(*target));
	if (!target)
		return LM_FAIL_MEMORY(err);
	*target = (struct lm_target){ .context = context,
				      .watch = LM_EXIT_WATCH_EMPTY,
				      .launch.gate = -1 };
	ret = lm_exit_watch_open(&target->watch, err);
	if (!ret && has_cpus)
		ret = choose_cpus(target, options.cpus, err);
	if (!ret && has_tasks)
		ret = attach(target, &options, err);
	if (!ret)
		ret = options.command ? launch(target, &options, err)
				      : watch_attached(target, &options, err);
	if (!ret)
		*opened = TAKE(target);
	return ret;
}

static void reap(struct lm_target *target, int flags)
{
	pid_t pid = (pid_t)TEMP_FAILURE_RETRY(
		wait4(target->launch.pid, &target->wait_status, flags, &target->usage));

	if (pid < 0) {
		target->wait_status = W_EXITCODE(STATUS_LOST, 0);
		lm_context_warn(target->context,
				"the exit status of %s is lost, as when SIGCHLD is ignored",
				target->program);
	}
	target->ended = pid != 0;
}

static void kill_command(struct lm_target *target)
{
	if (!target->launch.pid || target->ended)
		return;
	lm_target_signal(target, SIGKILL);
	reap(target, 0);
}

void lm_target_free(struct lm_target *target)
{
	if (!target)
		return;
	kill_command(target);
	close_cleanup(&target->launch.gate);
	lm_exit_watch_release(&target->watch);
	lm_thread_map_free(target->threads);
	lm_cpu_map_free(target->cpus);
	free(target->processes);
	free(target->program);
	free(target);
}

const struct lm_thread_map *lm_target_threads(const struct lm_target *target)
{
	return target->threads;
}

const struct lm_cpu_map *lm_target_cpus(const struct lm_target *target)
{
	return target->cpus;
}

pid_t lm_target_process_at(const struct lm_target *target, size_t index)
{
	return index < target->process_count ? target->processes[index] : 0;
}

bool lm_target_awaits_exec(const struct lm_target *target)
{
	return target->measures_command && target->launch.gate >= 0;
}

void lm_target_preload(struct lm_target *target, const struct lm_preload *preload)
{
	target->launch.preload = *preload;
}

pid_t lm_target_command_pid(const struct lm_target *target)
{
	return target->launch.pid;
}

int lm_target_start(struct lm_target *target, struct lm_error *err)
{
	int ret;

	if (target->launch.gate < 0)
		return 0;
	ret = lm_launch_release(&target->launch, target->program, err);
	if (ret)
		reap(target, 0);
	return ret;
}

int lm_target_fd(const struct lm_target *target)
{
	return target->watch.fd;
}

static bool has_ended(struct lm_target *target)
{
	if (target->ended)
		return true;
	lm_exit_watch_acknowledge(&target->watch);
	if (target->launch.pid)
		reap(target, WNOHANG);
	else
		target->ended = lm_exit_watch_all_gone(&target->watch, target->context);
	return target->ended;
}

bool lm_target_wait(struct lm_target *target, int timeout_ms)
{
	uint64_t deadline = deadline_after(timeout_ms);
	struct pollfd change = { .fd = target->watch.fd, .events = POLLIN };

	while (!has_ended(target)) {
		int left = milliseconds_until(deadline);

		if (!left || poll(&change, 1, left) < 0)
			break;
	}
	return target->ended;
}

int lm_target_status(const struct lm_target *target)
{
	int number = lm_target_fatal_signal(target);

	return number ? 128 + number : WEXITSTATUS(target->wait_status);
}

int lm_target_fatal_signal(const struct lm_target *target)
{
	return WIFSIGNALED(target->wait_status) ? WTERMSIG(target->wait_status) : 0;
}

const struct rusage *lm_target_usage(const struct lm_target *target)
{
	return &target->usage;
}

void lm_target_signal(struct lm_target *target, int number)
{
	pid_t pid = target->launch.pid;

	if (!pid || target->ended)
		return;
	/* The command may have moved to another group since. */
	if (target->own_group)
		kill(-pid, number);
	if (!target->own_group || getpgid(pid) != pid)
		kill(pid, number);
}

void lm_target_stop(struct lm_target *target, int number, int grace_ms)
{
	uint64_t deadline = deadline_after(grace_ms);

	if (!target->launch.pid)
		return;
	lm_target_signal(target, number);
	while (!lm_target_wait(target, milliseconds_until(deadline)))
		if (monotonic_nanoseconds() >= deadline)
			kill_command(target);
}

bool lm_raise_open_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}
