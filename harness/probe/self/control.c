/* Routines that start, stop and reset counters, alone and in groups. */
#include "base/memory.h"
#include "base/resources.h"
#include "probe/self/routine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static void enable_and_disable(struct exercise *exercise)
{
	int fd = exercise_open(exercise, -1, -1);
	uint64_t before, during, after;

	exercise_work(exercise);
	before = exercise_read(exercise, fd).value;
	exercise_count_work(exercise, fd);
	during = exercise_read(exercise, fd).value;
	exercise_work(exercise);
	after = exercise_read(exercise, fd).value;
	exercise_count_work(exercise, fd);
	exercise_result(exercise, "before", before);
	exercise_result(exercise, "enabled", (double)during - before);
	exercise_result(exercise, "disabled", (double)after - during);
	exercise_result(exercise, "resumed", (double)exercise_read(exercise, fd).value - after);
}

static void reset(struct exercise *exercise)
{
	int fd = exercise_open(exercise, -1, -1);

	exercise_count_work(exercise, fd);
	exercise_result(exercise, "before", exercise_read(exercise, fd).value);
	exercise_control(exercise, fd, PERF_EVENT_IOC_RESET, 0);
	exercise_result(exercise, "cleared", exercise_read(exercise, fd).value);
	exercise_control(exercise, fd, PERF_EVENT_IOC_ENABLE, 0);
	exercise_work(exercise);
	exercise_control(exercise, fd, PERF_EVENT_IOC_RESET, 0);
	exercise_count_work(exercise, fd);
	exercise_result(exercise, "after", exercise_read(exercise, fd).value);
}

/* prctl() switches every event that the task has opened. */
static void switch_all(struct exercise *exercise)
{
	int first = exercise_open(exercise, -1, -1), second = exercise_open(exercise, -1, -1);

	exercise_check(exercise, prctl(PR_TASK_PERF_EVENTS_ENABLE), "enable the task's events");
	exercise_work(exercise);
	exercise_check(exercise, prctl(PR_TASK_PERF_EVENTS_DISABLE), "disable the task's events");
	exercise_work(exercise);
	exercise_result(exercise, "first", exercise_read(exercise, first).value);
	exercise_result(exercise, "second", exercise_read(exercise, second).value);
}

/* What read() gives for a group of two with both times and PERF_FORMAT_ID. */
struct pair {
	uint64_t count;
	uint64_t time_enabled;
	uint64_t time_running;
	struct {
		uint64_t value;
		uint64_t id;
	} events[2];
};

static struct pair read_pair(struct exercise *exercise, int leader)
{
	union {
		struct pair pair;
		uint64_t words[sizeof(struct pair) / sizeof(uint64_t)];
	} reading;

	exercise_read_words(exercise, leader, reading.words, ARRAY_SIZE(reading.words));
	exercise_note_times(exercise, &(struct lm_reading){ 0, reading.pair.time_enabled,
							    reading.pair.time_running });
	return reading.pair;
}

static void group(struct exercise *exercise)
{
	uint64_t leader_id = 0, member_id = 0;
	struct pair pair;
	int leader, member;

	exercise->attr.read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	leader = exercise_open(exercise, -1, -1);
	member = exercise_open(exercise, -1, leader);
	exercise_control(exercise, leader, PERF_EVENT_IOC_ID, (unsigned long)&leader_id);
	exercise_control(exercise, member, PERF_EVENT_IOC_ID, (unsigned long)&member_id);
	exercise_work(exercise);
	exercise_result(exercise, "unled", read_pair(exercise, leader).events[1].value);
	exercise_count_work(exercise, leader);
	pair = read_pair(exercise, leader);
	exercise_result(exercise, "leader", pair.events[0].value);
	exercise_result(exercise, "member", pair.events[1].value);
	exercise_result(exercise, "ids",
			(pair.events[0].id == leader_id) + (pair.events[1].id == member_id));
	exercise_control(exercise, leader, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
	pair = read_pair(exercise, leader);
	exercise_result(exercise, "cleared", pair.events[0].value + pair.events[1].value);
}

/* The child works twice over before its exec and once after it. */
static void enable_on_exec(struct exercise *exercise)
{
	AUTOFREE char *program = workload_path("known-answer");
	AUTOFREE char *amount = xasprintf("count=%llu", (unsigned long long)exercise->amount);
	char *arguments[] = { program, "page-faults", amount, NULL }, *environment[] = { NULL };
	int fd, status = 0;
	pid_t child;

	exercise->attr.inherit = exercise->attr.enable_on_exec = 1;
	fd = exercise_open(exercise, -1, -1);
	child = fork();
	if (child == 0) {
		exercise_work(exercise);
		exercise_work(exercise);
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
		execve(program, arguments, environment);
		_exit(127);
	}
	exercise_check(exercise, child < 0 || waitpid(child, &status, 0) < 0, "start a child");
	errno = ENOEXEC;
	exercise_check(exercise, status, "run the workload known-answer");
	exercise_result(exercise, "counted", exercise_read(exercise, fd).value);
}

const struct routine control_routines[] = {
	{ "enable",
	  enable_and_disable,
	  { METRIC("before", "counted before the first enable"),
	    METRIC("enabled", "counted while enabled"),
	    METRIC("disabled", "counted after the disable"),
	    METRIC("resumed", "counted when enabled again") } },
	{ "reset",
	  reset,
	  { METRIC("before", "the count before a reset"), METRIC("cleared", "the count after it"),
	    METRIC("after", "the count of the work that followed a reset while running") } },
	{ "prctl",
	  switch_all,
	  { METRIC("first", "one event's count, with half of the work between the two calls"),
	    METRIC("second", "another's") } },
	{ "group",
	  group,
	  { METRIC("leader", "the leader's count"),
	    METRIC("member", "the member's count, from the same read"),
	    METRIC("unled", "what the member counted while its leader was disabled"),
	    METRIC("ids", "how many of the two came with their own id"),
	    METRIC("cleared", "their sum after a reset of the group") } },
	{ "exec",
	  enable_on_exec,
	  { METRIC("counted",
		   "page faults of a child that worked twice before exec, once after") } },
	{ 0 },
};
