#include "probe/event_trouble.h"
#include "probe/self/routine.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

bool exercise_check(struct exercise *exercise, bool failed, const char *what)
{
	if (failed && !exercise->failure.code)
		lm_error_set_system(&exercise->failure, -(errno ?: EIO), "cannot %s", what);
	return failed;
}

int exercise_open(struct exercise *exercise, int cpu, int leader)
{
	const struct lm_context *context = exercise->measurement->context;
	struct perf_event_attr attr = exercise->attr;
	int fd;

	errno = EMFILE;
	exercise_check(exercise, exercise->descriptor_count == MOST_DESCRIPTORS,
		       "open another event");
	if (exercise->failure.code)
		return -1;
	attr.disabled &= leader < 0;
	fd = lm_context_open_event(context, &attr, 0, cpu, leader, 0);
	if (fd >= 0)
		return exercise->descriptors[exercise->descriptor_count++] = fd;
	lm_event_explain(context, &attr, 0, cpu, fd, &exercise->failure);
	lm_error_prefix(&exercise->failure, "cannot open %s", exercise->event->name);
	return -1;
}

void exercise_control(struct exercise *exercise, int fd, unsigned long request,
		      unsigned long argument)
{
	if (!exercise->failure.code)
		exercise_check(exercise, ioctl(fd, request, argument) < 0, "control the event");
}

void exercise_read_words(struct exercise *exercise, int fd, uint64_t *words, size_t count)
{
	ssize_t size = count * sizeof(*words);

	memset(words, 0, size);
	errno = EPROTO; /* stands if the size is wrong */
	if (!exercise->failure.code)
		exercise_check(exercise, read(fd, words, size) != size, "read the event");
}

void exercise_note_times(struct exercise *exercise, const struct lm_reading *reading)
{
	if (!exercise->expects_turns && had_to_wait(reading))
		exercise->partial_reading = *reading;
}

struct lm_reading exercise_read(struct exercise *exercise, int fd)
{
	struct lm_reading reading;
	uint64_t words[3];

	exercise_read_words(exercise, fd, words, 3);
	reading = (struct lm_reading){ words[0], words[1], words[2] };
	exercise_note_times(exercise, &reading);
	return reading;
}

void exercise_work(struct exercise *exercise)
{
	if (!exercise->failure.code)
		exercise->work->in_user_space(exercise->amount);
}

void exercise_count_work(struct exercise *exercise, int fd)
{
	exercise_control(exercise, fd, PERF_EVENT_IOC_ENABLE, 0);
	exercise_work(exercise);
	exercise_control(exercise, fd, PERF_EVENT_IOC_DISABLE, 0);
}

void exercise_result(struct exercise *exercise, const char *name, double value)
{
	errno = ENOBUFS;
	if (exercise_check(exercise, exercise->result_count == MOST_RESULTS, "keep another result"))
		return;
	exercise->results[exercise->result_count].name = name;
	exercise->results[exercise->result_count++].value = value;
}
