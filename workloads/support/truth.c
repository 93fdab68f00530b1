#include "support/truth.h"

#include "language.h"
#include "old_headers.h"
#include "support/arguments.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int truth_fd = STDOUT_FILENO;
static bool harness_listens;

static void send_line(const char *line, size_t length)
{
	if (TEMP_FAILURE_RETRY(write(truth_fd, line, length)) != (ssize_t)length)
		die("cannot state the ground truth: %m");
}

/* Sends @line and waits for a reply of @reply_size bytes. */
__attribute__((noinline)) static void exchange(const char *line, size_t length, size_t reply_size)
{
	char reply;

	send_line(line, length);
	if (harness_listens &&
	    TEMP_FAILURE_RETRY(read(truth_fd, &reply, reply_size)) != (ssize_t)reply_size)
		die("the harness has gone");
}

__attribute__((constructor)) static void connect_to_harness(void)
{
	const char *fd = getenv("LINESMAN_FD");

	if (!fd)
		return;
	truth_fd = (int)strtol(fd, NULL, 10);
	harness_listens = true;
	/* An empty exchange faults in the code that begin and end will run. */
	exchange("", 0, 0);
}

__attribute__((format(printf, 2, 0))) static void
send_formatted(const char *prefix, const char *format, va_list arguments)
{
	char line[8192];
	size_t length = snprintf(line, sizeof(line), "%s", prefix);

	length += vsnprintf(line + length, sizeof(line) - length, format, arguments);
	if (length >= sizeof(line))
		die("a line of ground truth is too long");
	line[length++] = '\n';
	send_line(line, length);
}

void truth_line(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	send_formatted("", format, arguments);
	va_end(arguments);
}

/* Each after a blank. Free it with free(). */
static char *list_numbers(const double *values, size_t count)
{
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	for (size_t i = 0; out && i < count; i++)
		fprintf(out, " %.6g", values[i]);
	if (!out || fclose(out))
		die("cannot list the samples: %m");
	return text;
}

void truth_series(const char *name, const double *values, size_t count)
{
	AUTOFREE char *numbers = list_numbers(values, count);

	truth_line("series %s%s", name, numbers);
}

void truth_cell(const char *matrix, int row, int column, const double *values, size_t count)
{
	AUTOFREE char *numbers = list_numbers(values, count);

	truth_line("cell %s %d %d%s", matrix, row, column, numbers);
}

void truth_unmet(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	send_formatted("unmet ", format, arguments);
	va_end(arguments);
}

void truth_skip(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	send_formatted("skip ", format, arguments);
	va_end(arguments);
	exit(0);
}

void truth_object(const char *name, const volatile void *address, size_t size)
{
	truth_line("object %s 0x%" PRIxPTR " %zu", name, (uintptr_t)address, size);
}

void truth_thread(const char *name, int cpu)
{
	truth_line("thread %s %d %d", name, gettid(), cpu);
}

void truth_touch(const char *thread, const char *object, size_t offset, size_t size, char kind,
		 uint64_t count)
{
	truth_line("touch %s %s %zu %zu %c %" PRIu64, thread, object, offset, size, kind, count);
}

void truth_value(const char *name, double value)
{
	truth_line("value %s %.15g", name, value);
}

void truth_begin(void)
{
	exchange("begin\n", 6, 1);
}

void truth_end(void)
{
	exchange("end\n", 4, 1);
}
