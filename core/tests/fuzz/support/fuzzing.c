#include "fuzz/support/fuzzing.h"

#include "language.h"

#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

/*
 * A file is a link to one of the process's own descriptors, which holds it in memory. The numbers
 * are the same in every run of a target, so that parallel runs can share the links.
 */
#define FIRST_DESCRIPTOR 500
#define FILE_LIMIT 64

static char *paths[FILE_LIMIT];

static void require(bool condition, const char *what)
{
	if (!condition) {
		perror(what);
		abort();
	}
}

const char *fuzz_folder(void)
{
	static char *folder;

	if (!folder) {
		AUTOFREE char *program = realpath("/proc/self/exe", NULL);

		require(program && asprintf(&folder, "%s.files", program) >= 0, "/proc/self/exe");
	}
	return folder;
}

static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
}

static void add_file(size_t index, const char *name)
{
	AUTOCLOSE int fd = memfd_create("input", 0);
	char target[32], found[sizeof(target)] = "";

	require(index < FILE_LIMIT && dup2(fd, FIRST_DESCRIPTOR + (int)index) >= 0 &&
			asprintf(&paths[index], "%s/%s", fuzz_folder(), name) >= 0,
		name);
	snprintf(target, sizeof(target), "/proc/self/fd/%zu", FIRST_DESCRIPTOR + index);
	make_parents(paths[index]);
	if (readlink(paths[index], found, sizeof(found) - 1) > 0 && strcmp(found, target) != 0)
		unlink(paths[index]);
	require(!symlink(target, paths[index]) || errno == EEXIST, paths[index]);
}

const char *fuzz_file(const char *name, const void *bytes, size_t size)
{
	size_t index = 0, name_offset = strlen(fuzz_folder()) + 1;
	int fd;

	while (index < FILE_LIMIT && paths[index] && strcmp(paths[index] + name_offset, name) != 0)
		index++;
	if (index == FILE_LIMIT || !paths[index])
		add_file(index, name);
	fd = FIRST_DESCRIPTOR + (int)index;
	require(pwrite(fd, bytes, size, 0) == (ssize_t)size && !ftruncate(fd, (off_t)size), name);
	return paths[index];
}

const char *fuzz_text_file(const char *name, const char *text)
{
	return fuzz_file(name, text, strlen(text));
}

struct lm_context *fuzz_context(void)
{
	static struct lm_context *context;

	if (!context) {
		char procfs[PATH_MAX], sysfs[PATH_MAX];
		LM_OPTIONS(lm_context_options, options, .procfs = procfs, .sysfs = sysfs);

		snprintf(procfs, sizeof(procfs), "%s/proc", fuzz_folder());
		snprintf(sysfs, sizeof(sysfs), "%s/sys", fuzz_folder());
		require(!lm_context_new(&options, &context, NULL), "context");
	}
	return context;
}

char *fuzz_text(const uint8_t *data, size_t size)
{
	static char *text;

	free(text);
	text = strndup(size ? (const char *)data : "", size);
	require(text, "input");
	return text;
}

const char *fuzz_seed_path(const char *kind, unsigned int number)
{
	const char *corpus = getenv("LINESMAN_FUZZ_CORPUS");
	static char path[PATH_MAX];

	if (!corpus)
		return NULL;
	snprintf(path, sizeof(path), "%s/%s-%u", corpus, kind, number);
	return path;
}
