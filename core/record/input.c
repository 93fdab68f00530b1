#include "record/input.h"

#include "base/array.h"
#include "base/error.h"
#include "base/output.h"
#include "language.h"
#include "record/read_ahead.h"
#include "temporary.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>

void lm_input_release(struct lm_input *input)
{
	free(TAKE(input->buffer));
}

/* Whether a failed call may be repeated. Standard streams can be inherited non-blocking. */
static bool can_retry(int fd, short event)
{
	struct pollfd wait = { .fd = fd, .events = event };

	return errno == EINTR || (errno == EAGAIN && (poll(&wait, 1, -1) >= 0 || errno == EINTR));
}

static int make_room(struct lm_input *input)
{
	/* Moving by whole words keeps aligned records aligned. */
	size_t consumed = input->keep ? 0 : input->start & ~(size_t)7;

	if (consumed) {
		memmove(input->buffer, input->buffer + consumed, input->end - consumed);
		input->buffer_offset += consumed;
		input->start -= consumed;
		input->end -= consumed;
	}
	return lm_array_reserve(&input->buffer, &input->capacity,
				MAX(input->end + 1, LM_WINDOW_SIZE), 1);
}

int lm_input_fill(struct lm_input *input, uint64_t size, struct lm_error *err)
{
	while (lm_input_available(input) < size) {
		uint64_t offset = input->buffer_offset + input->end;
		size_t wanted;
		ssize_t got;

		if (offset >= input->limit)
			break;
		wanted = input->ahead ? lm_read_ahead_take(input->ahead, input) : SIZE_MAX;
		if (!wanted)
			continue;
		if (make_room(input))
			return LM_FAIL_MEMORY(err);
		wanted = MIN(MIN(wanted, input->capacity - input->end), input->limit - offset);
		got = input->seekable ? pread(input->fd, input->buffer + input->end, wanted,
					      (off_t)(input->origin + offset))
				      : read(input->fd, input->buffer + input->end, wanted);
		if (got < 0 && !can_retry(input->fd, POLLIN))
			return LM_FAIL_SYSTEM(err, errno, "cannot read");
		if (!got)
			input->limit = offset;
		input->end += MAX(got, 0);
	}
	return 0;
}

void lm_input_seek(struct lm_input *input, uint64_t offset, uint64_t limit)
{
	input->limit = limit;
	if (input->seekable) {
		input->buffer_offset = offset;
		input->start = input->end = 0;
	} else {
		input->start = offset - input->buffer_offset;
	}
}

int lm_input_spool(struct lm_input *input, struct lm_error *err)
{
	const char *folder = temporary_folder();
	AUTOFREE char *path = NULL;
	AUTOCLOSE int fd = -1;
	int ret;

	if (asprintf(&path, "%s/linesman-XXXXXX", folder) < 0) {
		path = NULL;
		return LM_FAIL_MEMORY(err);
	}
	fd = mkostemp(path, O_CLOEXEC);
	ret = fd < 0 || unlink(path) ? -errno : 0;
	input->start = 0;
	input->keep = false;
	while (!ret && lm_input_available(input)) {
		ret = lm_write_fully(fd, lm_input_bytes(input), lm_input_available(input));
		input->start = input->end;
		ret = ret ?: lm_input_fill(input, 1, NULL);
	}
	if (ret)
		return LM_FAIL_SYSTEM(
			err, -ret, "it is not in pipe mode, and cannot be copied to $TMPDIR (%s)",
			folder);
	ret = fd;
	fd = -1;
	return ret;
}
