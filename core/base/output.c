#include "base/output.h"

#include "base/error.h"
#include "base/options.h"
#include "language.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <regex.h>
#include <sys/random.h>
#include <sys/stat.h>

#define START_SIZE 4096

DEFINE_AUTO(lm_output);

int lm_write_fully(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t wrote = write(fd, (const char *)bytes + done, size - done);

		if (wrote >= 0)
			done += wrote;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

static bool is_open_as(int fd, const struct stat *file)
{
	struct stat status;

	return !fstat(fd, &status) && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* The descriptor that @path stands for, or -1. Opening it anew would lose its place in a log. */
static int descriptor_behind(const char *path)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	char *end;
	long number = strtol(name, &end, 10);
	const int candidates[] = { end > name && !*end && number <= INT_MAX ? (int)number : -1,
				   STDOUT_FILENO, STDERR_FILENO };
	struct stat status;

	if (!strcmp(path, "-"))
		return STDOUT_FILENO;
	if (stat(path, &status))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++)
		if (is_open_as(candidates[i], &status))
			return candidates[i];
	return -1;
}

static bool is_device_or_pipe(const char *path)
{
	struct stat status;

	return !stat(path, &status) && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

static bool has_signature(const char *start, const char *signature)
{
	regex_t expression;
	bool matches;

	if (!signature || regcomp(&expression, signature, REG_EXTENDED | REG_NOSUB))
		return false;
	matches = !regexec(&expression, start, 0, NULL, 0);
	regfree(&expression);
	return matches;
}

static int check_contents(const char *path, const struct lm_output_options *options,
			  struct lm_error *err)
{
	AUTOCLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char start[START_SIZE] = "";
	ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof(start) - 1);

	if (options->append && size > 0 && (memchr(start, 0, size) || starts_with(start, "#!")))
		return LM_FAIL(err, -EEXIST,
			       "will not append to %s: it is a program or binary data", path);
	if (options->append)
		return 0;
	if (size < 0)
		return LM_FAIL_SYSTEM(err, errno, "will not replace %s, which cannot be read",
				      path);
	if (!has_signature(start, options->signature))
		return LM_FAIL(err, -EEXIST,
			       "will not replace %s: it is not %s; remove it, or write elsewhere",
			       path, options->kind ?: "empty");
	return 0;
}

/* Returns 1 if @path has an earlier output, and 0 if it is free or empty. */
static int check_file(const char *path, const struct lm_output_options *options,
		      struct lm_error *err)
{
	struct stat status;

	if ((options->append ? stat : lstat)(path, &status))
		return errno == ENOENT && *path
			       ? 0
			       : LM_FAIL_SYSTEM(err, errno, "cannot write %s", *path ? path : "''");
	if (S_ISDIR(status.st_mode))
		return LM_FAIL_SYSTEM(err, EISDIR, "cannot write %s", path);
	if (S_ISLNK(status.st_mode))
		return LM_FAIL(err, -EEXIST,
			       "will not replace %s: it is a symbolic link; remove it, or name the "
			       "file itself",
			       path);
	if (!S_ISREG(status.st_mode))
		return LM_FAIL(err, -EEXIST, "will not replace %s: it is not a regular file", path);
	return status.st_size ? check_contents(path, options, err) ?: 1 : 0;
}

/* Returns 1 if an earlier output is to be kept, at @old. */
static int check_replacement(const char *path, const struct lm_output_options *options,
			     char old[static PATH_MAX + 4], struct lm_error *err)
{
	int ret = check_file(path, options, err);

	if (ret <= 0 || !options->keep_old)
		return MIN(ret, 0);
	snprintf(old, PATH_MAX + 4, "%s.old", path);
	ret = check_file(old, options, err);
	if (ret < 0)
		lm_error_prefix(err, "cannot keep the earlier %s", path);
	return ret < 0 ? ret : 1;
}

int lm_output_check(const char *path, const struct lm_output_options *options, struct lm_error *err)
{
	struct lm_output_options chosen;
	char old[PATH_MAX + 4];
	int ret = lm_options_copy(&chosen, sizeof(chosen), options, err);

	if (ret || descriptor_behind(path) >= 0 || is_device_or_pipe(path))
		return ret;
	ret = check_replacement(path, &chosen, old, err);
	return MIN(ret, 0);
}

/* These two return a descriptor, or -1 with errno set. */
static int create(struct lm_output *output)
{
	bool owner_only = output->options.owner_only;
	struct stat earlier;
	bool exists = !lstat(output->path, &earlier);
	mode_t mode = owner_only ? 0600 : exists ? earlier.st_mode & DEFFILEMODE : DEFFILEMODE;
	char *name;
	uint32_t tag = getpid();
	int fd;

	getrandom(&tag, sizeof(tag), GRND_NONBLOCK);
	if ((output->options.visible && !exists
		     ? asprintf(&name, "%s", output->path)
		     : asprintf(&name, "%s.partial-%06x", output->path, tag & 0xffffff)) < 0)
		return -1;
	fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd >= 0)
		output->created = TAKE(name);
	if (fd >= 0 && exists)
		fchmod(fd, mode);
	free(name);
	return fd;
}

static int open_destination(struct lm_output *output, const char *path)
{
	int inherited = descriptor_behind(path);

	if (inherited >= 0)
		return fcntl(inherited, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (is_device_or_pipe(path))
		return open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (output->options.append)
		return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC,
			    output->options.owner_only ? 0600 : DEFFILEMODE);
	return create(output);
}

/* stdio remembers that a write failed, but not why. */
static ssize_t write_stream(void *cookie, const char *bytes, size_t size)
{
	struct lm_output *output = cookie;

	output->failure = output->failure ?: lm_write_fully(output->fd, bytes, size);
	if (!output->failure)
		return (ssize_t)size;
	errno = -output->failure;
	return 0;
}

int lm_output_open(const char *path, const struct lm_output_options *options,
		   struct lm_output **output, struct lm_error *err)
{
	AUTO(lm_output) *made = calloc(1, sizeof(*made));
	int ret;

	if (!made)
		return LM_FAIL_MEMORY(err);
	made->fd = -1;
	made->path = strdup(strcmp(path, "-") ? path : "standard output");
	made->stream = fopencookie(made, "w", (cookie_io_functions_t){ .write = write_stream });
	if (!made->path || !made->stream)
		return LM_FAIL_MEMORY(err);
	ret = lm_options_copy(&made->options, sizeof(made->options), options, err)
		      ?: lm_output_check(path, options, err);
	if (ret)
		return ret;
	made->fd = open_destination(made, path);
	if (made->fd < 0)
		return LM_FAIL_SYSTEM(err, errno, "cannot write %s", made->path);
	*output = TAKE(made);
	return 0;
}

FILE *lm_output_stream(struct lm_output *output)
{
	return output->stream;
}

int lm_output_flush(struct lm_output *output, struct lm_error *err)
{
	fflush(output->stream);
	return output->failure
		       ? LM_FAIL_SYSTEM(err, -output->failure, "cannot write %s", output->path)
		       : 0;
}

/* Another writer may have finished its own file at our path meanwhile. */
static bool is_still_ours(const struct lm_output *output)
{
	struct stat there;

	return output->created && !lstat(output->created, &there) && is_open_as(output->fd, &there);
}

/* A rename outlives a crash only once its folder is synced. */
static void sync_folder_of(const char *path)
{
	AUTOFREE char *copy = strdup(path);
	AUTOCLOSE int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder >= 0)
		fsync(folder);
}

static int move_into_place(const struct lm_output *output, struct lm_error *err)
{
	char old[PATH_MAX + 4];
	int ret = check_replacement(output->path, &output->options, old, err);

	if (ret > 0)
		ret = rename(output->path, old)
			      ? LM_FAIL_SYSTEM(err, errno, "cannot rename %s", output->path)
			      : 0;
	if (!ret && rename(output->created, output->path))
		ret = LM_FAIL_SYSTEM(err, errno, "cannot write %s", output->path);
	if (ret)
		lm_error_prefix(err, "the output stays in %s", output->created);
	else if (!output->options.unsynced)
		sync_folder_of(output->path);
	return ret;
}

int lm_output_commit(struct lm_output *output, struct lm_error *err)
{
	int ret = lm_output_flush(output, err), copy;
	bool moves;

	if (ret || !output->created)
		return ret;
	moves = strcmp(output->created, output->path) != 0;
	/* Closing any descriptor reports the writes that a network file system put off. */
	copy = fcntl(output->fd, F_DUPFD_CLOEXEC, 0);
	if ((copy >= 0 && close(copy)) ||
	    (moves && !output->options.unsynced && fdatasync(output->fd)))
		return LM_FAIL_SYSTEM(err, errno, "cannot write %s", output->path);
	if (!is_still_ours(output))
		return LM_FAIL(err, -ESTALE,
			       "%s was removed or replaced while it was being written; give each "
			       "run a file of its own",
			       output->created);
	ret = moves ? move_into_place(output, err) : 0;
	free(TAKE(output->created));
	return ret;
}

void lm_output_free(struct lm_output *output)
{
	if (!output)
		return;
	if (output->stream)
		fclose(output->stream);
	if (is_still_ours(output))
		unlink(output->created);
	close_cleanup(&output->fd);
	free(output->path);
	free(output->created);
	free(output);
}
