#include "recorder/server.h"

#include "base/memory.h"
#include "clock.h"
#include "recorder/descendants.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#define READY_RETRY_SECONDS 0.05
#define STOP_GRACE_SECONDS 2
/* A load that tells its server to quit ends a moment after it. */
#define QUIT_SECONDS 0.05
#define LEAST_SHARE_SERVED 0.9

struct server {
	struct run *run;
	const struct launch *launch;
	struct account *account;
	double start;
	struct stat earlier_file; /* what was at ready_file before the start */
	struct lm_target *helper; /* the readiness command, then the load */
	double helper_start;
	bool load_unfinished;
};

static void server_release(struct server *server)
{
	lm_target_free(server->helper);
}

static int start_helper(struct server *server, char *const *argv, struct lm_error *err)
{
	lm_target_free(TAKE(server->helper));
	server->helper_start = monotonic_seconds();
	return run_open_command(server->run, argv, -1, &server->helper, err)
		       ?: lm_target_start(server->helper, err);
}

static bool find_ready_file(const struct launch *launch, struct stat *status)
{
	AUTOCLOSE int folder = open(launch->directory ?: ".", O_PATH | O_CLOEXEC);

	return fstatat(folder, launch->ready_file, status, 0) == 0;
}

static bool has_written_ready_file(const struct server *server)
{
	const struct stat *earlier = &server->earlier_file;
	struct stat now;

	return find_ready_file(server->launch, &now) &&
	       (now.st_ino != earlier->st_ino || now.st_ctim.tv_sec != earlier->st_ctim.tv_sec ||
		now.st_ctim.tv_nsec != earlier->st_ctim.tv_nsec);
}

/* Returns 1 when the server is ready, 0 when it is not yet, or a negative errno. */
static int is_ready(struct server *server, struct lm_error *err)
{
	const struct launch *launch = server->launch;

	if (server->run->output.awaited ||
	    monotonic_seconds() < server->start + launch->ready_seconds ||
	    (launch->ready_file && !has_written_ready_file(server)))
		return 0;
	if (!launch->ready_command)
		return 1;
	if (server->helper && !lm_target_wait(server->helper, 0))
		return 0;
	if (server->helper && lm_target_status(server->helper) == 0)
		return 1;
	if (monotonic_seconds() < server->helper_start + READY_RETRY_SECONDS)
		return 0;
	return start_helper(server, launch->ready_command, err);
}

static int start_and_await_readiness(struct server *server, struct lm_error *err)
{
	const struct launch *launch = server->launch;
	struct run *run = server->run;
	int ret;

	/* This is shown with the timeout, should the server leave the file as it is. */
	if (launch->ready_file && find_ready_file(launch, &server->earlier_file))
		dprintf(run->output.writer,
			"linesman: %s is from before the start, and counts once it is written "
			"anew\n",
			launch->ready_file);
	server->start = monotonic_seconds();
	ret = lm_target_start(run->target, err);
	while (!ret) {
		ret = run_step(run, err) ?: is_ready(server, err);
		if (!ret && run->ended)
			return check_ending(run->target, launch->argv[0], err)
				       ?: LM_FAIL(err, -ECHILD, "%s ended before it was ready",
						  launch->argv[0]);
	}
	lm_target_free(TAKE(server->helper));
	return MIN(ret, 0);
}

/* Whether any process of the server lives. Notes one that a signal has stopped. */
static bool look_at_processes(const struct server *server)
{
	pid_t load = server->helper ? lm_target_command_pid(server->helper) : 0;
	size_t count;
	AUTOFREE struct descendant *found = list_descendants(load, &count);

	for (size_t i = 0; i < count; i++)
		if (found[i].stopped)
			ACCOUNT_NOTE(server->account->frozen, found[i].name);
	return count > 0;
}

/* What the load leaves in the background stays in its process group, and is part of it. */
static bool is_load_over(struct server *server)
{
	return server->helper && lm_target_wait(server->helper, 0) &&
	       kill(-lm_target_command_pid(server->helper), 0) != 0;
}

/* Steps until the load or the time is over. The server's first process may leave a daemon. */
static int serve(struct server *server, struct lm_error *err)
{
	const struct launch *launch = server->launch;
	struct run *run = server->run;
	double start = monotonic_seconds(), passed = 0, served = 0;
	int ret = launch->load ? start_helper(server, launch->load, err) : 0;
	bool gone = false;

	while (!ret && !is_load_over(server) && (!launch->duration || passed < launch->duration)) {
		bool had_ended = run->ended && passed > 0;

		ret = run_step(run, err) ?: check_ending(run->target, launch->argv[0], err);
		passed = monotonic_seconds() - start;
		if (had_ended)
			continue;
		served = passed;
		gone = run->ended && !look_at_processes(server);
		if (gone && !launch->load)
			passed = launch->duration;
	}
	if (ret)
		return ret;
	server->load_unfinished = launch->load && !is_load_over(server);
	if (launch->load && check_ending(server->helper, launch->load[0], err)) {
		lm_error_prefix(err, "the load failed");
		return -ECHILD;
	}
	if ((gone || !look_at_processes(server)) &&
	    served + QUIT_SECONDS < LEAST_SHARE_SERVED * passed)
		server->account->seconds_missed += passed - served;
	return 0;
}

static int stop(struct server *server, struct lm_error *err)
{
	struct run *run = server->run;
	double deadline = monotonic_seconds() + STOP_GRACE_SECONDS;
	struct lm_error ending;
	int ret = 0;

	lm_target_free(TAKE(server->helper));
	lm_target_signal(run->target, SIGTERM);
	while (!ret && !run->ended && !server->account->frozen[0] && monotonic_seconds() < deadline)
		ret = run_step(run, err);
	if (!run->ended) {
		server->account->hung |= server->load_unfinished;
		lm_target_stop(run->target, SIGKILL, 0);
	} else if (lm_target_status(run->target) != 128 + SIGTERM &&
		   check_ending(run->target, server->launch->argv[0], &ending)) {
		ACCOUNT_NOTE(server->account->bad_ending, ending.message);
	}
	return ret;
}

static int mark(struct run *run, bool begins, struct lm_error *err)
{
	return ground_truth_add(run->recorder->truth, err, begins ? "begin" : "end")
		       ?: run_set_region(run, begins, err);
}

int run_server(struct run *run, struct lm_error *err)
{
	const struct launch *launch = run->recorder->launch;
	__attribute__((cleanup(server_release))) struct server server = {
		.run = run, .launch = launch, .account = &run->recorder->account
	};
	int ret = start_and_await_readiness(&server, err) ?: mark(run, true, err);

	if (!launch->load && !launch->duration)
		return ret ?: run_to_end(run, err) ?: mark(run, false, err);
	return ret ?: serve(&server, err) ?: mark(run, false, err) ?: stop(&server, err);
}
