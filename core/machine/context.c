#include "base/array.h"
#include "base/error.h"
#include "base/options.h"
#include "language.h"

#include <linesman/machine.h>

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

struct lm_context {
	struct lm_context_options options;
	char *procfs;
	char *sysfs;
};

DEFINE_AUTO(lm_context);

int lm_context_new(const struct lm_context_options *options, struct lm_context **context,
		   struct lm_error *err)
{
	AUTO(lm_context) *made = calloc(1, sizeof(*made));
	int ret;

	if (!made)
		return LM_FAIL_MEMORY(err);
	ret = lm_options_copy(&made->options, sizeof(made->options), options, err);
	if (ret)
		return ret;
	made->procfs = strdup(made->options.procfs ?: "/proc");
	made->sysfs = strdup(made->options.sysfs ?: "/sys");
	if (!made->procfs || !made->sysfs)
		return LM_FAIL_MEMORY(err);
	*context = TAKE(made);
	return 0;
}

void lm_context_free(struct lm_context *context)
{
	if (!context)
		return;
	free(context->procfs);
	free(context->sysfs);
	free(context);
}

bool lm_context_is_fixture(const struct lm_context *context)
{
	return context->options.procfs || context->options.sysfs ||
	       context->options.perf_event_open;
}

/* What follows @folder in @path, or NULL when @path is elsewhere. */
static const char *below(const char *path, const char *folder)
{
	size_t length = strlen(folder);

	if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}

LM_PRINTF(4, 0)
static int format_path(const struct lm_context *context, char *buffer, size_t size,
		       const char *format, va_list arguments)
{
	const char *root = "", *rest;
	char path[PATH_MAX];

	if ((size_t)vsnprintf(path, sizeof(path), format, arguments) >= sizeof(path))
		return -ENAMETOOLONG;
	if ((rest = below(path, "/proc")))
		root = context->procfs;
	else if ((rest = below(path, "/sys")))
		root = context->sysfs;
	return (size_t)snprintf(buffer, size, "%s%s", root, rest ?: path) < size ? 0
										 : -ENAMETOOLONG;
}

int lm_context_path(const struct lm_context *context, char *buffer, size_t size, const char *format,
		    ...)
{
	va_list arguments;
	int ret;

	va_start(arguments, format);
	ret = format_path(context, buffer, size, format, arguments);
	va_end(arguments);
	return ret;
}

/* Files in /proc and /sys do not know their size, so this reads until the end. */
static int read_text(const char *path, char **text, struct lm_error *err)
{
	AUTOCLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTOFREE char *bytes = NULL;
	size_t length = 0, capacity = 0;
	ssize_t got;

	if (fd < 0)
		return LM_FAIL_SYSTEM(err, errno, "cannot open %s", path);
	do {
		if (lm_array_reserve(&bytes, &capacity, length + 512, 1))
			return LM_FAIL_MEMORY(err);
		got = TEMP_FAILURE_RETRY(read(fd, bytes + length, capacity - length - 1));
		if (got < 0)
			return LM_FAIL_SYSTEM(err, errno, "cannot read %s", path);
		length += got;
	} while (got > 0);
	if (length && bytes[length - 1] == '\n')
		length--;
	bytes[length] = '\0';
	*text = TAKE(bytes);
	return 0;
}

int lm_context_read(const struct lm_context *context, char **text, struct lm_error *err,
		    const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	int ret;

	va_start(arguments, format);
	ret = format_path(context, path, sizeof(path), format, arguments);
	va_end(arguments);
	return ret ? LM_FAIL_SYSTEM(err, -ret, "cannot open %s", format)
		   : read_text(path, text, err);
}

int lm_context_read_number(const struct lm_context *context, int64_t *value, const char *format,
			   ...)
{
	AUTOFREE char *text = NULL;
	char path[PATH_MAX], *end;
	va_list arguments;
	int64_t number;
	int ret;

	va_start(arguments, format);
	ret = format_path(context, path, sizeof(path), format, arguments);
	va_end(arguments);
	if (!ret)
		ret = read_text(path, &text, NULL);
	if (ret)
		return ret;
	if (starts_with(text, "0x"))
		number = (int64_t)strtoull(text, &end, 16);
	else
		number = strtoll(text, &end, 10);
	if (end == text || *end)
		return -EINVAL;
	*value = number;
	return 0;
}

int lm_context_open_event(const struct lm_context *context, struct perf_event_attr *attr, pid_t pid,
			  int cpu, int group_fd, unsigned long flags)
{
	const struct lm_context_options *options = &context->options;
	long fd;

	flags |= PERF_FLAG_FD_CLOEXEC;
	if (options->perf_event_open) {
		fd = options->perf_event_open(options->user, attr, pid, cpu, group_fd, flags);
	} else {
		fd = syscall(SYS_perf_event_open, attr, pid, cpu, group_fd, flags);
		fd = fd < 0 ? -errno : fd;
	}
	if (options->opened)
		options->opened(options->user, attr, pid, group_fd, (int)fd);
	return (int)fd;
}

void lm_context_warn(const struct lm_context *context, const char *format, ...)
{
	char message[LM_ERROR_MESSAGE_SIZE];
	va_list arguments;

	if (!context->options.warn)
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	context->options.warn(context->options.user, message);
}
