/* Takes the tracker along into the programs that a shell, `env`, `taskset` or `make` starts. */
#include "tracker/tracker.h"

#include "language.h"

#include <dlfcn.h>
#include <spawn.h>

#define VARIABLE_LIMIT 1024

typedef int exec_function(const char *program, char *const *arguments, char *const *environment);
typedef __typeof__(posix_spawn) spawn_function;

static struct {
	exec_function *execve;
	exec_function *execvpe;
	int (*execv)(const char *program, char *const *arguments);
	int (*execvp)(const char *program, char *const *arguments);
	spawn_function *posix_spawn;
	spawn_function *posix_spawnp;
} next;

/* It is on the stack, which is all that the child of a vfork() may write to. */
struct extension {
	char *environment[VARIABLE_LIMIT + 3];
	struct lm_preload_variables variables;
};

void find_exec_functions(void)
{
	if (next.posix_spawnp)
		return;
	next.execve = dlsym(RTLD_NEXT, "execve");
	next.execvpe = dlsym(RTLD_NEXT, "execvpe");
	next.execv = dlsym(RTLD_NEXT, "execv");
	next.execvp = dlsym(RTLD_NEXT, "execvp");
	next.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
	next.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
}

/* The environment to start @program with. */
static char *const *extend(struct extension *extension, const char *program, bool search,
			   char *const *environment)
{
	size_t count = 0;
	int saved = errno;
	bool extended;

	find_exec_functions();
	for (; environment && environment[count]; count++) {
		if (count == VARIABLE_LIMIT)
			return environment;
		extension->environment[count] = environment[count];
	}
	extension->environment[count] = NULL;
	extended = lm_preload_extend(&shared.log.preload, program, search, extension->environment,
				     &extension->variables);
	errno = saved;
	return extended ? extension->environment : environment;
}

INTERPOSED int execve(const char *path, char *const argv[], char *const envp[])
{
	struct extension extension;

	envp = extend(&extension, path, false, envp);
	return next.execve(path, argv, envp);
}

INTERPOSED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	struct extension extension;

	envp = extend(&extension, file, true, envp);
	return next.execvpe(file, argv, envp);
}

INTERPOSED int execv(const char *path, char *const argv[])
{
	struct extension extension;
	char *const *envp = extend(&extension, path, false, environ);

	return envp == environ ? next.execv(path, argv) : next.execve(path, argv, envp);
}

INTERPOSED int execvp(const char *file, char *const argv[])
{
	struct extension extension;
	char *const *envp = extend(&extension, file, true, environ);

	return envp == environ ? next.execvp(file, argv) : next.execvpe(file, argv, envp);
}

/* The actions may change the folder, and with it what a relative path means. */
INTERPOSED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
			   const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
	struct extension extension;

	envp = extend(&extension, actions && *path != '/' ? "" : path, false, envp);
	return next.posix_spawn(pid, path, actions, attrp, argv, envp);
}

INTERPOSED int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,
			    const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
	bool relative = *file != '/' && strchr(file, '/');
	struct extension extension;

	envp = extend(&extension, actions && relative ? "" : file, true, envp);
	return next.posix_spawnp(pid, file, actions, attrp, argv, envp);
}
