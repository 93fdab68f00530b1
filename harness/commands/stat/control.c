#include "commands/stat/control.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

/* The descriptor itself stays open for the command, which may be the one that gives orders. */
static int take_descriptor(const char *word, int access, int *fd)
{
	char *end;
	long number = strtol(word, &end, 10);
	int flags = isdigit((unsigned char)*word) && !*end && number <= INT_MAX
			    ? fcntl((int)number, F_GETFL)
			    : -1;

	if (flags >= 0 && ((flags & O_ACCMODE) == O_RDWR || (flags & O_ACCMODE) == access))
		*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	if (*fd < 0)
		return FAIL(EXIT_BAD_INPUT,
			    "--control: '%s' is not a descriptor that is open for %s", word,
			    access == O_RDONLY ? "reading" : "writing");
	return EXIT_FINE;
}

/* Holding both ends, we neither wait for the other side nor see it come and go. */
static int take_fifo(const char *path, int access, int *fd)
{
	struct stat file;

	(void)access;
	if (stat(path, &file) || !S_ISFIFO(file.st_mode))
		return FAIL(EXIT_BAD_INPUT, "--control: %s is not a FIFO; make it with mkfifo",
			    path);
	*fd = open(path, O_RDWR | O_CLOEXEC);
	if (*fd < 0)
		return FAIL(EXIT_BAD_INPUT, "--control: cannot open %s: %s", path, strerror(errno));
	return EXIT_FINE;
}

int stat_control_open(struct stat_control *control, const char *text)
{
	AUTOFREE char *copy = xstrdup(text ?: "");
	char *rest = copy, *kind = strsep(&rest, ":"), *orders = strsep(&rest, ",");
	int (*take)(const char *, int, int *) = strcmp(kind, "fd") ? take_fifo : take_descriptor;

	if (!text)
		return EXIT_FINE;
	if (!orders || (take == take_fifo && strcmp(kind, "fifo") != 0))
		return FAIL(EXIT_BAD_INPUT,
			    "--control takes fd:N[,M] or fifo:PATH[,PATH], not '%s'", text);
	return take(orders, O_RDONLY, &control->orders)
		       ?: rest && *rest ? take(rest, O_WRONLY, &control->answers)
					: EXIT_FINE;
}

void stat_control_close(struct stat_control *control)
{
	close_cleanup(&control->orders);
	close_cleanup(&control->answers);
}

static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, 0) > 0;
}

static enum stat_order order_in(struct stat_control *control)
{
	static const char *const words[] = { [ORDER_ENABLE] = "enable",
					     [ORDER_DISABLE] = "disable",
					     [ORDER_STOP] = "stop",
					     [ORDER_PING] = "ping" };

	control->line[control->length] = '\0';
	for (size_t order = ORDER_ENABLE; order < ARRAY_SIZE(words); order++) {
		if (strcmp(control->line, words[order]) == 0) {
			control->length = 0;
			return order;
		}
	}
	return ORDER_NONE;
}

/* One that is not understood is answered too, or its writer would hang. */
static enum stat_order end_line(struct stat_control *control)
{
	enum stat_order order;

	while (control->length && isspace((unsigned char)control->line[control->length - 1]))
		control->length--;
	order = order_in(control);
	if (order || !control->length)
		return order;
	if (!control->misunderstood)
		print_message("--control: '%s' is not one of enable, disable, stop and ping, which "
			      "apply to all events",
			      control->line);
	control->misunderstood = true;
	control->length = 0;
	return ORDER_PING;
}

/* As with perf, a line end or a NUL ends an order, and a whole one needs neither. */
enum stat_order stat_control_next(struct stat_control *control)
{
	for (size_t taken = 0; is_ready(control->orders, POLLIN); taken++) {
		enum stat_order order = ORDER_NONE;
		char byte;

		/* A source without end must not keep the run from its other business. */
		if (taken == PIPE_BUF)
			return ORDER_NONE;
		if (read(control->orders, &byte, 1) != 1) {
			close(control->orders);
			control->orders = -1;
			return end_line(control);
		}
		if (!byte || byte == '\n')
			order = end_line(control);
		else if (control->length < sizeof(control->line) - 1)
			control->line[control->length++] = byte;
		if (order)
			return order;
	}
	return order_in(control);
}

/* perf sends the NUL too, and programs read five bytes. Answers that nobody reads are dropped. */
void stat_control_answer(const struct stat_control *control)
{
	static const char answer[] = "ack\n";

	if (is_ready(control->answers, POLLOUT) &&
	    write(control->answers, answer, sizeof(answer)) < 0 && errno != EPIPE)
		print_warning("--control: cannot answer: %s", strerror(errno));
}
