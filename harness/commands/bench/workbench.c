#include "commands/bench/workbench.h"

#include "clock.h"
#include "output/removal.h"
#include "temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#define GRACE_MS 500
#define LEAST_ROOM 16384
#define START_SIZE 65536
#define COMPLAINT_LENGTH 400

DEFINE_AUTO(lm_target);

static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };
static struct sigaction earlier_actions[ARRAY_SIZE(ending_signals)];
static volatile sig_atomic_t interruption;

static void note_interruption(int number)
{
	interruption = number;
}

bool workbench_interrupted(void)
{
	return interruption;
}

int workbench_open(struct workbench *bench, struct lm_error *err)
{
	const char *parent = temporary_folder();
	AUTOFREE char *folder = xasprintf("%s/linesman-bench-XXXXXX", parent);

	if (!mkdtemp(folder))
		return LM_FAIL_SYSTEM(err, errno,
				      "cannot make a folder in %s (TMPDIR names another)", parent);
	bench->folder = TAKE(folder);
	bench->scratch = xasprintf("%s/scratch", bench->folder);
	bench->collected = xasprintf("%s/collected", bench->folder);
	bench->out = xasprintf("%s/out", bench->collected);
	bench->printed = xasprintf("%s/stdout", bench->folder);
	bench->complained = xasprintf("%s/stderr", bench->folder);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++) {
		sigaction(ending_signals[i], NULL, &earlier_actions[i]);
		if (earlier_actions[i].sa_handler != SIG_IGN)
			sigaction(ending_signals[i],
				  &(struct sigaction){ .sa_handler = note_interruption }, NULL);
	}
	/* As root, perf mounts tracefs and leaves it there. This keeps that from the machine. */
	if (unshare(CLONE_NEWNS) == 0)
		mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL);
	return workbench_check_room(bench, err);
}

int workbench_check_room(const struct workbench *bench, struct lm_error *err)
{
	AUTOFREE char *complaint = read_start_of(bench->complained);
	AUTOFREE char *path = xasprintf("%s/room", bench->folder);
	AUTOCLOSE int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	int cause = file < 0 ? errno : posix_fallocate(file, 0, LEAST_ROOM);

	unlink(path);
	if (!cause && strstr(complaint, strerror(ENOSPC)))
		cause = ENOSPC;
	return cause ? LM_FAIL_SYSTEM(err, cause, "cannot write in %s (TMPDIR names another place)",
				      bench->folder)
		     : 0;
}

void workbench_close(struct workbench *bench)
{
	if (!bench->folder)
		return;
	empty_folder(bench->folder);
	rmdir(bench->folder);
	free(TAKE(bench->folder));
	free(bench->scratch);
	free(bench->collected);
	free(bench->out);
	free(bench->printed);
	free(bench->complained);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		sigaction(ending_signals[i], &earlier_actions[i], NULL);
	if (interruption)
		raise(interruption);
}

/* A new file, since truncating one that held data makes ext4 write it out when it is closed. */
static int open_afresh(const char *path)
{
	unlink(path);
	return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static int start(const struct workbench *bench, char *const *command, int input,
		 struct lm_target **target, struct lm_error *err)
{
	/* Output is parsed; workloads state their time on stdout; nothing waits for a server. */
	static char *const environment[] = { "LC_ALL=C", "LINESMAN_FD", "DEBUGINFOD_URLS", NULL };
	AUTOCLOSE int printed = open_afresh(bench->printed);
	AUTOCLOSE int complained = open_afresh(bench->complained);
	const struct lm_redirection redirections[] = {
		{ input, STDIN_FILENO },
		{ printed, STDOUT_FILENO },
		{ complained, STDERR_FILENO },
	};
	LM_OPTIONS(lm_target_options, options, .command = command, .environment = environment,
		   .redirections = redirections, .redirection_count = ARRAY_SIZE(redirections),
		   .own_group = true);

	if (input < 0 || printed < 0 || complained < 0)
		return LM_FAIL_SYSTEM(err, errno, "cannot open files in %s", bench->folder);
	/* So that a command which fills the disk can still say so. */
	fallocate(complained, FALLOC_FL_KEEP_SIZE, 0, LEAST_ROOM / 4);
	/* A child's peak memory starts from what it inherits. */
	malloc_trim(0);
	return lm_target_open(bench->context, &options, target, err)
		       ?: lm_target_start(*target, err);
}

static int check_patience(const struct workbench *bench, double started, struct lm_error *err)
{
	if (interruption)
		return LM_FAIL(err, -EINTR, "interrupted");
	if (monotonic_seconds() - started > bench->timeout)
		return LM_FAIL(err, -ETIMEDOUT, "stopped after %g s; --timeout allows more",
			       bench->timeout);
	return 0;
}

int workbench_run(const struct workbench *bench, char *const *command, struct ending *ending,
		  struct lm_error *err)
{
	AUTOCLOSE int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
	AUTO(lm_target) *target = NULL;
	double started = monotonic_seconds();
	int ret = start(bench, command, input, &target, err);

	while (!ret && !lm_target_wait(target, MIN(1000, bench->timeout * 1000)))
		ret = check_patience(bench, started, err);
	if (ret) {
		/* All at once: hyperfine would end first, and leave a stubborn child behind. */
		if (target)
			lm_target_stop(target, SIGKILL, GRACE_MS);
		return ret;
	}
	ending->status = lm_target_status(target);
	ending->peak_bytes = lm_target_usage(target)->ru_maxrss * 1024.0;
	return 0;
}

char *read_start_of(const char *path)
{
	AUTOCLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
	char *text = xmalloc(START_SIZE);
	ssize_t length = file < 0 ? 0 : read(file, text, START_SIZE - 1);

	text[MAX(length, 0)] = '\0';
	return text;
}

int workbench_explain(const struct workbench *bench, int status, struct lm_error *err)
{
	AUTOFREE char *text = read_start_of(bench->complained);
	char *remark = strstr(text, "Warning: Ignoring non-zero exit code");
	size_t length = 0;

	/* That remark is hyperfine's. The rest goes on one line. */
	if (remark)
		*remark = '\0';
	for (const char *at = text; *at && length < COMPLAINT_LENGTH; at++)
		if (!strchr(" \t\n", *at))
			text[length++] = *at;
		else if (length && text[length - 1] != ' ')
			text[length++] = ' ';
	text[length - (length && text[length - 1] == ' ')] = '\0';
	return LM_FAIL(err, -EIO, "exit status %d%s%s", status, *text ? ": " : "", text);
}

int background_start(const struct workbench *bench, char *const *command, const char *ready,
		     struct background *background, struct lm_error *err)
{
	double started = monotonic_seconds();
	int ends[2];
	int ret;

	if (pipe2(ends, O_CLOEXEC))
		return LM_FAIL_SYSTEM(err, errno, "cannot make a pipe");
	background->input = ends[1];
	ret = start(bench, command, ends[0], &background->target, err);
	close(ends[0]);
	while (!ret) {
		AUTOFREE char *printed = read_start_of(bench->printed);

		if (lm_target_wait(background->target, 20))
			return workbench_explain(bench, lm_target_status(background->target), err);
		if (strstr(printed, ready))
			break;
		ret = check_patience(bench, started, err);
	}
	return ret;
}

bool background_ended(const struct background *background)
{
	return background->target && lm_target_wait(background->target, 0);
}

void background_stop(struct background *background)
{
	if (background->input >= 0)
		close(background->input);
	if (background->target)
		lm_target_stop(background->target, SIGTERM, GRACE_MS);
	lm_target_free(background->target);
}
