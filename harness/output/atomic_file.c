#include "output/atomic_file.h"

#include "base/escape.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

/* @earlier is the file that it will replace, whose permissions it takes; or NULL. */
static FILE *open_temporary(struct atomic_file *file, const struct stat *earlier)
{
	FILE *stream;

	/* A dead process with the same id may have left its file. */
	file->temporary = xasprintf("%s.%d.tmp", file->path, getpid());
	unlink(file->temporary);
	stream = fopen(file->temporary, "wxe");
	if (stream && earlier)
		fchmod(fileno(stream), earlier->st_mode & ACCESSPERMS);
	return stream;
}

static bool is_open_as(int fd, const struct stat *file)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

static FILE *open_over(struct atomic_file *file, const char *path, const struct stat *earlier)
{
	if (!S_ISREG(earlier->st_mode))
		return fopen(path, "we");
	/* /dev/stdout may lead to a log, and replacing that would lose all else that is in it. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (is_open_as(fd, earlier))
			return fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
	return open_temporary(file, earlier);
}

int atomic_file_open(struct atomic_file *file, const char *path, struct lm_error *err)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	int ret;

	/* Replace what a symbolic link points at, not the link. */
	*file = (struct atomic_file){ .path = realpath(path, NULL) ?: xstrdup(path) };
	file->stream = exists ? open_over(file, path, &status) : open_temporary(file, NULL);
	if (file->stream)
		return 0;
	ret = LM_FAIL_SYSTEM(err, errno, "cannot write %s", path);
	atomic_file_abandon(file);
	return ret;
}

/* A rename outlives a crash only once its folder is synced. */
static void sync_folder_of(const char *path)
{
	AUTOFREE char *copy = xstrdup(path);
	AUTOCLOSE int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder >= 0)
		fsync(folder);
}

int atomic_file_commit(struct atomic_file *file, struct lm_error *err)
{
	int ret = 0;

	if (fflush(file->stream) || ferror(file->stream) ||
	    (file->temporary && ((!file->unsynced && fsync(fileno(file->stream))) ||
				 rename(file->temporary, file->path)))) {
		ret = LM_FAIL_SYSTEM(err, errno, "cannot write %s", file->path);
	} else if (file->temporary) {
		free(TAKE(file->temporary));
		if (!file->unsynced)
			sync_folder_of(file->path);
	}
	atomic_file_abandon(file);
	return ret;
}

void atomic_file_abandon(struct atomic_file *file)
{
	if (file->stream)
		fclose(file->stream);
	if (file->temporary)
		unlink(file->temporary);
	free(file->temporary);
	free(file->path);
	*file = (struct atomic_file){ 0 };
}

int write_json_file(const char *path, const json_t *document, struct lm_error *err)
{
	struct atomic_file file;
	int ret = atomic_file_open(&file, path, err);

	if (ret)
		return ret;
	put_json(file.stream, document);
	return atomic_file_commit(&file, err);
}

int make_folders(const char *path, struct lm_error *err)
{
	for (size_t end = strspn(path, "/");; end++) {
		AUTOFREE char *folder = NULL;
		struct stat status;

		end += strcspn(path + end, "/");
		folder = xstrndup(path, end);
		if (mkdir(folder, 0777) && errno != EEXIST)
			return LM_FAIL_SYSTEM(err, errno, "cannot create the folder %s", folder);
		if (stat(folder, &status) || !S_ISDIR(status.st_mode))
			return LM_FAIL(err, -ENOTDIR, "%s is not a folder", folder);
		if (!path[end])
			return 0;
	}
}
