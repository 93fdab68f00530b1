#include "target/launch.h"

#include "base/error.h"
#include "language.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
};

enum step {
	STEP_READY,
	STEP_DIRECTORY,
	STEP_REDIRECTION,
	STEP_EXEC,
};

/* What the child says on the gate. */
struct report {
	enum step step;
	int error;
	char start[128]; /* of a program that exists although exec did not find it, with a NUL */
};

/* Made before the fork: the child of a threaded program must not allocate. */
struct plan {
	const struct lm_target_options *options;
	char **environment;
	int *parked; /* room for a copy of each redirected descriptor */
};

static size_t count_words(char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

static bool is_changed(const char *variable, char *const *changes)
{
	size_t length = strcspn(variable, "=");

	for (; changes && *changes; changes++)
		if (strcspn(*changes, "=") == length && !memcmp(*changes, variable, length))
			return true;
	return false;
}

static char **merge_environment(char *const *changes)
{
	/* With room for the two variables that preload the tracker. */
	char **merged = calloc(count_words(environ) + count_words(changes) + 3, sizeof(*merged));
	size_t count = 0;

	if (!merged)
		return NULL;
	for (char **variable = environ; variable && *variable; variable++)
		if (!is_changed(*variable, changes))
			merged[count++] = *variable;
	for (; changes && *changes; changes++)
		if (strchr(*changes, '=') && !is_changed(*changes, changes + 1))
			merged[count++] = *changes;
	return merged;
}

static void send_report(int gate, const struct report *report)
{
	send(gate, report, sizeof(*report), MSG_NOSIGNAL);
}

__attribute__((noreturn)) static void give_up(int gate, enum step step)
{
	send_report(gate, &(struct report){ .step = step, .error = errno });
	_exit(STATUS_CANNOT_RUN);
}

/* Opens the file that execvp() takes @program for. */
static int open_program(const char *program)
{
	const char *path = strchr(program, '/') ? NULL : getenv("PATH");

	if (!path)
		return open(program, O_RDONLY | O_NONBLOCK);
	for (size_t length;; path += length + 1) {
		char name[PATH_MAX] = "";
		AUTOCLOSE int folder = -1;
		int file;

		length = strcspn(path, ":");
		memcpy(name, path, MIN(length, sizeof(name) - 1));
		folder = open(length ? name : ".", O_PATH);
		file = openat(folder, program, O_RDONLY | O_NONBLOCK);
		if (file >= 0 || !path[length])
			return file;
	}
}

/* Exec says ENOENT of a missing interpreter too. */
__attribute__((noreturn)) static void give_up_on_exec(int gate, const char *program)
{
	struct report report = { .step = STEP_EXEC, .error = errno };
	int file = report.error == ENOENT ? open_program(program) : -1;

	if (file >= 0 && read(file, report.start, sizeof(report.start) - 1) < 0)
		report.start[0] = '\0';
	send_report(gate, &report);
	_exit(report.error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/*
 * Signals that were ignored stay so, as nohup expects, but for those that a program ignores only
 * to get an error from write().
 */
static void reset_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;

		if (sigaction(number, NULL, &action) || action.sa_handler == SIG_DFL)
			continue;
		if (action.sa_handler != SIG_IGN || number == SIGPIPE || number == SIGXFSZ)
			signal(number, SIG_DFL);
	}
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Moves the sources and the gate above every destination first, so that none is overwritten. */
static int redirect(const struct plan *plan, int gate)
{
	const struct lm_redirection *redirections = plan->options->redirections;
	size_t count = plan->options->redirection_count;
	int above = 0;

	for (size_t i = 0; i < count; i++)
		above = MAX(above, redirections[i].to + 1);
	for (size_t i = 0; i < count; i++) {
		plan->parked[i] = fcntl(redirections[i].from, F_DUPFD_CLOEXEC, above);
		if (plan->parked[i] < 0)
			give_up(gate, STEP_REDIRECTION);
	}
	if (gate < above) {
		int moved = fcntl(gate, F_DUPFD_CLOEXEC, above);

		if (moved < 0)
			give_up(gate, STEP_REDIRECTION);
		gate = moved;
	}
	for (size_t i = 0; i < count; i++)
		if (dup2(plan->parked[i], redirections[i].to) < 0)
			give_up(gate, STEP_REDIRECTION);
	return gate;
}

__attribute__((noreturn)) static void run_child(const struct plan *plan, int gate)
{
	const struct lm_target_options *options = plan->options;
	struct lm_preload_variables variables;
	struct lm_preload preload;

	reset_signals();
	if (options->own_group)
		setpgid(0, 0);
	if (options->directory && chdir(options->directory))
		give_up(gate, STEP_DIRECTORY);
	gate = redirect(plan, gate);
	send_report(gate, &(struct report){ .step = STEP_READY });

	/* The end of the stream means that the parent died: the command must not run unmeasured. */
	if (TEMP_FAILURE_RETRY(recv(gate, &preload, sizeof(preload), MSG_WAITALL)) !=
	    sizeof(preload))
		_exit(STATUS_CANNOT_RUN);
	environ = plan->environment;
	lm_preload_extend(&preload, options->command[0], true, environ, &variables);
	execvp(options->command[0], options->command);
	give_up_on_exec(gate, options->command[0]);
}

static bool receive_report(int gate, struct report *report)
{
	return TEMP_FAILURE_RETRY(recv(gate, report, sizeof(*report), MSG_WAITALL)) ==
	       sizeof(*report);
}

static int await_ready(const struct lm_target_options *options, const struct lm_launch *launch,
		       struct lm_error *err)
{
	const char *program = options->command[0];
	struct report report;

	if (!receive_report(launch->gate, &report))
		return LM_FAIL(err, -ECHILD, "cannot run %s: its process was killed", program);
	if (report.step == STEP_DIRECTORY)
		return LM_FAIL_SYSTEM(err, report.error, "cannot run %s in %s", program,
				      options->directory);
	if (report.step != STEP_READY)
		return LM_FAIL_SYSTEM(err, report.error, "cannot pass descriptors to %s", program);
	return options->affinity ? lm_cpu_map_bind(options->affinity, launch->pid, err) : 0;
}

/* Signals are held over the fork, so that none of the caller's handlers runs in the child. */
static pid_t fork_child(const struct plan *plan, const int sockets[2])
{
	sigset_t all, before;
	pid_t pid;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid = fork();
	if (pid == 0) {
		close(sockets[0]);
		run_child(plan, sockets[1]);
	}
	if (pid < 0)
		pid = -errno;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return pid;
}

int lm_launch_hold(const struct lm_target_options *options, struct lm_launch *launch,
		   struct lm_error *err)
{
	AUTOFREE char **environment = merge_environment(options->environment);
	AUTOFREE int *parked = calloc(options->redirection_count + 1, sizeof(*parked));
	struct plan plan = { .options = options, .environment = environment, .parked = parked };
	struct lm_launch held;
	int sockets[2];
	int ret;

	if (!environment || !parked)
		return LM_FAIL_MEMORY(err);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return LM_FAIL_SYSTEM(err, errno, "cannot run %s", options->command[0]);
	held = (struct lm_launch){ .pid = fork_child(&plan, sockets), .gate = sockets[0] };
	close(sockets[1]);
	if (held.pid < 0) {
		close(held.gate);
		return LM_FAIL_SYSTEM(err, -held.pid, "cannot fork for %s", options->command[0]);
	}
	ret = await_ready(options, &held, err);
	if (ret) {
		close(held.gate);
		kill(held.pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(held.pid, NULL, 0));
		return ret;
	}
	*launch = held;
	return 0;
}

static int blame_interpreter(const char *program, const char *start, struct lm_error *err)
{
	const char *name;
	int length;

	if (!starts_with(start, "#!"))
		return LM_FAIL(err, -ENOENT,
			       "cannot run %s: the dynamic loader that it names is missing; was it "
			       "built for another system?",
			       program);
	name = start + 2 + strspn(start + 2, " \t");
	length = (int)strcspn(name, " \t\r\n");
	if (name[length] == '\r')
		return LM_FAIL(err, -ENOENT,
			       "cannot run %s: its lines end in CRLF, which spoils the #! line; "
			       "convert it with dos2unix",
			       program);
	return LM_FAIL(err, -ENOENT, "cannot run %s: its interpreter %.*s is missing", program,
		       length, name);
}

int lm_launch_release(struct lm_launch *launch, const char *program, struct lm_error *err)
{
	AUTOCLOSE int gate = launch->gate;
	struct report report;

	launch->gate = -1;
	send(gate, &launch->preload, sizeof(launch->preload), MSG_NOSIGNAL);
	/* A successful exec closes the child's end. So does its death, which its status tells. */
	if (!receive_report(gate, &report))
		return 0;
	if (report.start[0])
		return blame_interpreter(program, report.start, err);
	if (report.error == ENOENT && !strchr(program, '/'))
		return LM_FAIL(err, -ENOENT,
			       "cannot run %s: command not found; check its spelling and PATH",
			       program);
	return LM_FAIL_SYSTEM(err, report.error, "cannot run %s", program);
}
