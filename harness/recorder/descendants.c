#include "recorder/descendants.h"

#include "base/memory.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

/* From the state to the number of threads, in /proc/PID/stat. */
#define FIELDS_TO_THREADS 17

/* "PID (NAME) STATE PARENT ...", where the name may hold parentheses. */
bool read_process(pid_t pid, struct descendant *process)
{
	AUTOFREE char *path = xasprintf("/proc/%d/stat", pid);
	AUTOCLOSE int file = open(path, O_RDONLY | O_CLOEXEC);
	char line[512] = "", *name, *rest, state;
	long threads = 0;

	if (file < 0 || read(file, line, sizeof(line) - 1) <= 0)
		return false;
	name = strchr(line, '(');
	rest = strrchr(line, ')');
	if (!name || !rest || strlen(rest) < 4)
		return false;
	*rest = '\0';
	state = rest[2];
	*process = (struct descendant){ .pid = pid, .parent = (pid_t)strtol(rest + 3, &rest, 10) };
	for (int field = 1; field < FIELDS_TO_THREADS; field++)
		threads = strtol(rest, &rest, 10);
	snprintf(process->name, sizeof(process->name), "%s", name + 1);
	process->stopped = state == 'T';
	/* A process whose first thread has exited shows as one while its other threads run. */
	process->zombie = (state == 'Z' || state == 'X') && threads <= 1;
	return true;
}

static bool descends(struct descendant process, pid_t root, pid_t spared)
{
	while (process.pid != spared && process.parent > 0) {
		pid_t parent = process.parent;

		if (parent == root)
			return true;
		/* If its parent has just gone, it has been given another. */
		if (!read_process(parent, &process) &&
		    (!read_process(process.pid, &process) || process.parent == parent))
			break;
	}
	return false;
}

/* Ids come in rising order, so a process that forks and leaves meanwhile is seen in its child. */
struct descendant *list_descendants(pid_t spared, size_t *count)
{
	DIR *processes = opendir("/proc");
	struct descendant *found = NULL, process;
	const struct dirent *entry;

	*count = 0;
	while (processes && (entry = readdir(processes))) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);

		if (pid > 0 && pid != getpid() && read_process(pid, &process) && !process.zombie &&
		    descends(process, getppid(), spared))
			*APPEND(found, *count) = process;
	}
	if (processes)
		closedir(processes);
	return found;
}
