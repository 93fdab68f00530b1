#include "record/output.h"

#include "base/error.h"
#include "language.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* Recordings hold addresses and command lines, so they are private, as perf's are. */
#define FILE_MODE 0600

static int create_beside(struct lm_output *output, const char *path)
{
	AUTOFREE char *partial = NULL;
	int fd;

	/* Replace what a symbolic link points at, not the link. */
	output->replaces = realpath(path, NULL) ?: strdup(path);
	if (!output->replaces || asprintf(&partial, "%s.partial-XXXXXX", output->replaces) < 0) {
		partial = NULL;
		return -1;
	}
	fd = mkostemp(partial, O_CLOEXEC);
	if (fd >= 0)
		output->created = TAKE(partial);
	return fd;
}

/* Returns a descriptor, or -1 with errno set. */
static int create(struct lm_output *output, const char *path)
{
	AUTOFREE char *copy = strdup(path);
	struct stat status;
	int fd;

	if (!copy)
		return -1;
	if (!stat(path, &status) && !S_ISREG(status.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC);
	output->seekable = true;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
	if (fd >= 0)
		output->created = TAKE(copy);
	return fd < 0 && errno == EEXIST ? create_beside(output, path) : fd;
}

int lm_output_open(struct lm_output *output, const char *path, struct lm_error *err)
{
	bool standard = !strcmp(path, "-");

	*output =
		(struct lm_output){ .fd = -1, .name = strdup(standard ? "standard output" : path) };
	if (!output->name)
		return LM_FAIL_MEMORY(err);
	output->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : create(output, path);
	if (output->fd < 0)
		return LM_FAIL_SYSTEM(err, errno, "cannot write %s", output->name);
	if (isatty(output->fd))
		return LM_FAIL(err, -EINVAL,
			       "%s is a terminal; send the recording to a file or a pipe",
			       output->name);
	return 0;
}

/* Another writer may have finished its own file at our path meanwhile. */
static bool is_still_ours(const struct lm_output *output)
{
	struct stat ours, there;

	return output->created && !fstat(output->fd, &ours) && !stat(output->created, &there) &&
	       ours.st_dev == there.st_dev && ours.st_ino == there.st_ino;
}

static int commit_file(const struct lm_output *output, struct lm_error *err)
{
	/* Closing any descriptor reports the writes that a network file system put off. */
	int copy = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
	struct stat status;

	if ((copy >= 0 && close(copy)) || fstat(output->fd, &status))
		return LM_FAIL_SYSTEM(err, errno, "cannot write %s", output->name);
	if (!status.st_nlink)
		return LM_FAIL(err, -ESTALE,
			       "%s was removed or replaced while it was being written; give each "
			       "run a file of its own",
			       output->created);
	if (output->replaces &&
	    (fdatasync(output->fd) || rename(output->created, output->replaces)))
		return LM_FAIL_SYSTEM(err, errno, "cannot write %s", output->name);
	return 0;
}

int lm_output_commit(struct lm_output *output, struct lm_error *err)
{
	int ret = output->created ? commit_file(output, err) : 0;

	if (ret)
		return ret;
	free(TAKE(output->created));
	close(output->fd);
	output->fd = -1;
	return 0;
}

void lm_output_close(struct lm_output *output)
{
	if (is_still_ours(output))
		unlink(output->created);
	close_cleanup(&output->fd);
	free(output->name);
	free(output->created);
	free(output->replaces);
	*output = (struct lm_output){ .fd = -1 };
}
