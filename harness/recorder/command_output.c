#include "recorder/command_output.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <termios.h>

#define CHUNK 65536
/* A file that reaches twice this size loses its middle. */
#define KEPT_START (2L << 20)
#define TAIL_SIZE 4096

/* The C library holds back what a server prints to a pipe, but not what it prints to a terminal. */
static bool open_terminal(struct command_output *output)
{
	AUTOCLOSE int ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	struct termios modes;
	char name[64];

	if (ours < 0 || unlockpt(ours) || ptsname_r(ours, name, sizeof(name)))
		return false;
	output->writer = open(name, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (output->writer < 0)
		return false;
	if (tcgetattr(output->writer, &modes) == 0) {
		cfmakeraw(&modes);
		tcsetattr(output->writer, TCSANOW, &modes);
	}
	output->reader = ours;
	ours = -1;
	return true;
}

int command_output_open(struct command_output *output, const char *path, const char *awaited,
			struct lm_error *err)
{
	int ends[2];

	*output = COMMAND_OUTPUT_CLOSED;
	output->awaited = awaited;
	output->window = xmalloc(strlen(awaited ?: "") + CHUNK);
	output->file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
	if (output->file < 0)
		return LM_FAIL_SYSTEM(err, errno, "cannot write %s", path);
	if (!awaited || !open_terminal(output)) {
		if (pipe2(ends, O_CLOEXEC))
			return LM_FAIL_SYSTEM(err, errno, "cannot make a pipe for the output");
		output->reader = ends[0];
		output->writer = ends[1];
	}
	fcntl(output->reader, F_SETFL, O_NONBLOCK);
	return 0;
}

/* Output is a courtesy: a full disk fails the check when its readings are saved. */
static void append(int file, const char *bytes, ssize_t size)
{
	static const char gap[] = "\n[some output was left out]\n";
	AUTOFREE char *latest = NULL;
	off_t end;

	if (write(file, bytes, size) != size)
		return;
	end = lseek(file, 0, SEEK_CUR);
	if (end < 2 * KEPT_START)
		return;
	latest = xmalloc(CHUNK);
	if (pread(file, latest, CHUNK, end - CHUNK) == CHUNK && ftruncate(file, KEPT_START) == 0) {
		append(file, gap, sizeof(gap) - 1);
		append(file, latest, CHUNK);
	}
}

void command_output_drain(struct command_output *output)
{
	/* Bounded, so that a command that prints without pause cannot starve the probe. */
	for (int round = 0; round < 16; round++) {
		char *fresh = output->window + output->window_length;
		ssize_t size = read(output->reader, fresh, CHUNK);
		size_t wanted = strlen(output->awaited ?: "");
		size_t held;

		if (size <= 0)
			return;
		append(output->file, fresh, size);
		held = output->window_length + size;
		if (output->awaited && memmem(output->window, held, output->awaited, wanted))
			output->awaited = NULL;
		output->window_length = MIN(held, wanted);
		memmove(output->window, output->window + held - output->window_length,
			output->window_length);
	}
}

void command_output_close(struct command_output *output)
{
	if (output->reader >= 0)
		command_output_drain(output);
	close_cleanup(&output->file);
	close_cleanup(&output->reader);
	close_cleanup(&output->writer);
	free(output->window);
	*output = COMMAND_OUTPUT_CLOSED;
}

char *command_output_tail(const char *path)
{
	AUTOCLOSE int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	off_t start = MAX(lseek(file, 0, SEEK_END) - TAIL_SIZE, 0);
	char bytes[TAIL_SIZE];
	ssize_t size = pread(file, bytes, sizeof(bytes), start);
	const char *first = bytes, *newline;
	size_t kept = 0;

	for (ssize_t i = 0; i < size; i++) {
		if (bytes[i] && bytes[i] != '\r')
			bytes[kept++] = bytes[i];
	}
	while (kept && bytes[kept - 1] == '\n')
		kept--;
	newline = memchr(bytes, '\n', kept);
	if (start && newline)
		first = newline + 1;
	return kept ? xstrndup(first, bytes + kept - first) : NULL;
}
