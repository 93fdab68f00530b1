#include "base/resources.h"

#include "base/memory.h"

#include <libgen.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

char *program_path(void)
{
	char *path = realpath("/proc/self/exe", NULL);

	/* Without /proc, the name given to execve() is the next best. */
	if (!path)
		path = realpath((const char *)getauxval(AT_EXECFN), NULL);
	return path ?: xstrdup("linesman");
}

static char *existing_folder(const char *parent, const char *name)
{
	AUTOFREE char *path = xasprintf("%s/%s", parent, name);
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? TAKE(path) : NULL;
}

/*
 * The folder @built beside the program; else @installed under the prefix that holds the program;
 * else @built one level up, which is where the tests find it.
 */
static char *find_folder(const char *built, const char *installed)
{
	AUTOFREE char *program = program_path();
	char *folder = dirname(program);
	char *found = existing_folder(folder, built);

	folder = dirname(folder);
	if (!found)
		found = existing_folder(folder, installed);
	if (!found)
		found = existing_folder(folder, built);
	return found ?: xasprintf("%s/%s", folder, installed);
}

char *workload_path(const char *name)
{
	AUTOFREE char *folder = find_folder("workloads", "libexec/linesman");

	return xasprintf("%s/%s", folder, name);
}

char *data_path(const char *folder, const char *name)
{
	AUTOFREE char *share = find_folder("share", "share/linesman");

	return xasprintf("%s/%s/%s", share, folder, name);
}
