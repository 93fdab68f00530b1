#include "input/workload_output.h"

#include "base/memory.h"
#include "base/resources.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

int workload_output(const char *const *words, char **text, struct lm_error *err)
{
	AUTOFREE char *path = workload_path(words[0]);
	/* Unlike a pipe, a file does not make us wait for whatever else holds it open. */
	AUTOCLOSE int file = memfd_create("output", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	int failure, status;
	off_t size;
	pid_t pid;

	if (file < 0)
		return LM_FAIL_SYSTEM(err, errno, "cannot keep the output of %s", path);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, file, STDOUT_FILENO);
	failure = posix_spawn(&pid, path, &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (failure)
		return LM_FAIL_SYSTEM(err, failure, "cannot run %s", path);
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return LM_FAIL_SYSTEM(err, errno, "cannot wait for %s", path);
	if (!WIFEXITED(status))
		return LM_FAIL(err, -ECHILD, "%s died of signal %d", path, WTERMSIG(status));
	size = lseek(file, 0, SEEK_END);
	*text = xcalloc(size + 1, 1);
	if (pread(file, *text, size, 0) != size)
		return LM_FAIL_SYSTEM(err, errno, "cannot read the output of %s", path);
	return WEXITSTATUS(status);
}
