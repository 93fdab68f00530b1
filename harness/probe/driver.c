#include "probe/driver.h"

#include "base/memory.h"
#include "clock.h"
#include "input/words.h"
#include "recorder/command_output.h"
#include "recorder/launch.h"

#include <linesman/target.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

/* One digit, so that a shell script can write to it. */
#define TRUTH_FD 3
#define TICK_MILLISECONDS 10
#define READY_RETRY_SECONDS 0.05
#define STOP_GRACE_SECONDS 2

/* Where a server is. Other commands have no phases. */
enum phase {
	PHASE_STARTING,
	PHASE_MEASURED,
	PHASE_STOPPING,
};

struct drive {
	struct measurement *measurement;
	const struct launch *launch;
	struct driver_hooks hooks;
	struct lm_target *target;
	struct command_output output;
	int socket; /* our end; -1 once the command has closed its own */
	char line[16384];
	size_t line_length;

	enum phase phase;
	double phase_start;
	struct lm_target *helper; /* the readiness command, then the load */
	double helper_start;
};

static void drive_release(struct drive *drive)
{
	lm_target_free(drive->helper);
	lm_target_free(drive->target);
	command_output_close(&drive->output);
	close_cleanup(&drive->socket);
}

/* Forks @argv and holds it before exec. @truth_fd is -1 for a command that is not measured. */
static int open_command(struct drive *drive, char *const *argv, int truth_fd,
			struct lm_target **target, struct lm_error *err)
{
	const struct lm_redirection redirections[] = {
		{ drive->output.writer, STDOUT_FILENO },
		{ drive->output.writer, STDERR_FILENO },
		{ truth_fd, TRUTH_FD },
	};
	AUTOFREE char *variable = xasprintf("LINESMAN_FD=%d", TRUTH_FD);
	AUTOWORDS char **environment = NULL;
	LM_OPTIONS(lm_target_options, options, .command = argv,
		   .directory = drive->launch->directory, .redirections = redirections,
		   .redirection_count = truth_fd < 0 ? 2 : 3,
		   .own_group = drive->measurement->server);

	for (size_t i = 0; i < words_count(drive->launch->environment); i++)
		words_add(&environment, drive->launch->environment[i]);
	words_add(&environment, truth_fd < 0 ? "LINESMAN_FD" : variable);
	options.environment = environment;
	return lm_target_open(drive->measurement->context, &options, target, err);
}

static int check_status(const struct lm_target *target, const char *name, struct lm_error *err)
{
	int signal = lm_target_fatal_signal(target);

	if (signal)
		return LM_FAIL(err, -ECHILD, "%s was killed by signal %d (%s)", name, signal,
			       strsignal(signal));
	if (lm_target_status(target))
		return LM_FAIL(err, -ECHILD, "%s exited with status %d", name,
			       lm_target_status(target));
	return 0;
}

static int call(struct drive *drive, int (*hook)(void *, struct lm_target *, struct lm_error *),
		struct lm_error *err)
{
	return hook ? hook(drive->hooks.user, drive->target, err) : 0;
}

static int take_line(struct drive *drive, const char *line, struct lm_error *err)
{
	struct ground_truth *truth = drive->measurement->truth;
	size_t index = truth->line_count;
	int ret = ground_truth_add(truth, err, "%s", line);
	/* A blank line is not kept. */
	const char *kind = index < truth->line_count ? truth->lines[index].words[0] : "";
	bool begins = strcmp(kind, "begin") == 0;

	if (ret || (!begins && strcmp(kind, "end") != 0))
		return ret;
	if (!drive->measurement->server)
		ret = call(drive, begins ? drive->hooks.begin : drive->hooks.end, err);
	/* If the command has gone, its status tells. A newline lets a script `read` the reply. */
	if (!ret)
		send(drive->socket, "\n", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	return ret;
}

/* Returns 1 after taking in some ground truth, 0 when none is waiting, or a negative errno. */
static int serve_truth(struct drive *drive, struct lm_error *err)
{
	char *start = drive->line, *newline;
	ssize_t size;

	if (drive->socket < 0)
		return 0;
	size = recv(drive->socket, start + drive->line_length,
		    sizeof(drive->line) - drive->line_length, MSG_DONTWAIT);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	if (size <= 0) {
		close(drive->socket);
		drive->socket = -1;
		return ground_truth_add(drive->measurement->truth, err, "%.*s",
					(int)drive->line_length, drive->line);
	}
	drive->line_length += size;
	while ((newline = memchr(start, '\n', drive->line + drive->line_length - start))) {
		int ret;

		*newline = '\0';
		ret = take_line(drive, start, err);
		if (ret)
			return ret;
		start = newline + 1;
	}
	drive->line_length -= start - drive->line;
	memmove(drive->line, start, drive->line_length);
	if (drive->line_length == sizeof(drive->line))
		return LM_FAIL(err, -E2BIG, "a line of ground truth is longer than %zu bytes",
			       sizeof(drive->line));
	return 1;
}

static int start_helper(struct drive *drive, char *const *argv, struct lm_error *err)
{
	lm_target_free(TAKE(drive->helper));
	drive->helper_start = monotonic_seconds();
	return open_command(drive, argv, -1, &drive->helper, err)
		       ?: lm_target_start(drive->helper, err);
}

/* Returns 1 when the server is ready, 0 when it is not yet, or a negative errno. */
static int is_ready(struct drive *drive, struct lm_error *err)
{
	const struct launch *launch = drive->launch;

	if (drive->output.awaited ||
	    monotonic_seconds() < drive->phase_start + launch->ready_seconds)
		return 0;
	if (launch->ready_file) {
		AUTOCLOSE int folder = open(launch->directory ?: ".", O_PATH | O_CLOEXEC);

		if (faccessat(folder, launch->ready_file, F_OK, 0))
			return 0;
	}
	if (!launch->ready_command)
		return 1;
	if (drive->helper && !lm_target_wait(drive->helper, 0))
		return 0;
	if (drive->helper && lm_target_status(drive->helper) == 0)
		return 1;
	if (monotonic_seconds() < drive->helper_start + READY_RETRY_SECONDS)
		return 0;
	return start_helper(drive, launch->ready_command, err);
}

static void enter_phase(struct drive *drive, enum phase phase)
{
	drive->phase = phase;
	drive->phase_start = monotonic_seconds();
}

static int await_readiness(struct drive *drive, bool ended, struct lm_error *err)
{
	const char *name = drive->measurement->argv[0];
	int ret = is_ready(drive, err);

	if (ended && ret == 0)
		return check_status(drive->target, name, err)
			       ?: LM_FAIL(err, -ECHILD, "%s ended before it was ready", name);
	if (ret <= 0)
		return ret;
	lm_target_free(TAKE(drive->helper));
	ret = ground_truth_add(drive->measurement->truth, err, "begin")
		      ?: call(drive, drive->hooks.begin, err);
	enter_phase(drive, PHASE_MEASURED);
	return ret || !drive->launch->load ? ret : start_helper(drive, drive->launch->load, err);
}

static int await_end_of_load(struct drive *drive, bool ended, struct lm_error *err)
{
	const struct launch *launch = drive->launch;
	bool over = drive->helper ? lm_target_wait(drive->helper, 0) : ended;
	int ret = ended ? check_status(drive->target, drive->measurement->argv[0], err) : 0;

	if (!ret && over && drive->helper) {
		ret = check_status(drive->helper, launch->load[0], err);
		if (ret)
			lm_error_prefix(err, "the load failed");
	}
	over |= launch->duration && monotonic_seconds() >= drive->phase_start + launch->duration;
	if (ret || !over)
		return ret;
	ret = ground_truth_add(drive->measurement->truth, err, "end")
		      ?: call(drive, drive->hooks.end, err);
	lm_target_free(TAKE(drive->helper));
	lm_target_signal(drive->target, SIGTERM);
	enter_phase(drive, PHASE_STOPPING);
	return ret;
}

static int advance_server(struct drive *drive, bool ended, struct lm_error *err)
{
	if (drive->phase == PHASE_STARTING)
		return await_readiness(drive, ended, err);
	if (drive->phase == PHASE_MEASURED)
		return await_end_of_load(drive, ended, err);
	if (monotonic_seconds() > drive->phase_start + STOP_GRACE_SECONDS)
		lm_target_signal(drive->target, SIGKILL);
	return 0;
}

static void wait_for_news(struct drive *drive, bool ended)
{
	const struct driver_hooks *hooks = &drive->hooks;
	struct pollfd waits[] = {
		{ .fd = ended ? -1 : lm_target_fd(drive->target), .events = POLLIN },
		{ .fd = drive->socket, .events = POLLIN },
		{ .fd = drive->output.reader, .events = POLLIN },
		{ .fd = hooks->poll_fd && !ended ? hooks->poll_fd(hooks->user) : -1,
		  .events = POLLIN },
	};
	int timeout = hooks->poll ? hooks->poll_milliseconds ?: TICK_MILLISECONDS : -1;

	if (drive->measurement->server && (timeout < 0 || timeout > TICK_MILLISECONDS))
		timeout = TICK_MILLISECONDS;
	poll(waits, ARRAY_SIZE(waits), timeout);
}

static int run_to_end(struct drive *drive, struct lm_error *err)
{
	bool server = drive->measurement->server, ended = false;
	int ret = 0;

	enter_phase(drive, PHASE_STARTING);
	while (!ret && (!ended || (server && drive->phase != PHASE_STOPPING))) {
		wait_for_news(drive, ended);
		/* Looked at first, so that all it wrote before its end is read below. */
		ended = lm_target_wait(drive->target, 0);
		command_output_drain(&drive->output);
		do
			ret = serve_truth(drive, err);
		while (ret > 0 && ended);
		ret = MIN(ret, 0);
		if (!ret && drive->hooks.poll)
			ret = drive->hooks.poll(drive->hooks.user, err);
		if (!ret && server)
			ret = advance_server(drive, ended, err);
	}
	return ret || server ? ret : check_status(drive->target, drive->measurement->argv[0], err);
}

int drive_command(struct measurement *measurement, const struct driver_hooks *hooks,
		  struct lm_error *err)
{
	static const struct launch plain;
	__attribute__((cleanup(drive_release))) struct drive drive = {
		.measurement = measurement,
		.launch = measurement->launch ?: &plain,
		.hooks = hooks ? *hooks : (struct driver_hooks){ 0 },
		.output = COMMAND_OUTPUT_CLOSED,
		.socket = -1,
	};
	AUTOFREE char *path = xasprintf("%s/" OUTPUT_FILE, measurement->folder);
	int ends[2];
	int ret = command_output_open(&drive.output, path, drive.launch->ready_output, err);

	if (ret)
		return ret;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return LM_FAIL_SYSTEM(err, errno, "cannot make a socket for the ground truth");
	drive.socket = ends[0];
	ret = open_command(&drive, measurement->argv, ends[1], &drive.target, err);
	close(ends[1]);
	if (!ret)
		ret = call(&drive, drive.hooks.launched, err);
	if (!ret)
		ret = lm_target_start(drive.target, err);
	if (!ret)
		ret = run_to_end(&drive, err);
	return ret ?: call(&drive, drive.hooks.finished, err);
}
