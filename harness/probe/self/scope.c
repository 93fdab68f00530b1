/* Routines that ask whose work a counter sees: which privilege level, thread or CPU. */
#include "base/memory.h"
#include "probe/self/routine.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>

DEFINE_AUTO(lm_cpu_map);

static int open_at_level(struct exercise *exercise, bool user)
{
	exercise->attr.exclude_user = !user;
	exercise->attr.exclude_kernel = user;
	exercise->attr.exclude_hv = 1;
	return exercise_open(exercise, -1, -1);
}

static uint64_t count_at_level(struct exercise *exercise, int fd, void (*work)(uint64_t amount))
{
	exercise_control(exercise, fd, PERF_EVENT_IOC_RESET, 0);
	exercise_control(exercise, fd, PERF_EVENT_IOC_ENABLE, 0);
	work(exercise->amount);
	exercise_control(exercise, fd, PERF_EVENT_IOC_DISABLE, 0);
	return exercise_read(exercise, fd).value;
}

static void count_both_works(struct exercise *exercise, bool user)
{
	int fd = open_at_level(exercise, user);

	exercise_result(exercise, "user_work",
			count_at_level(exercise, fd, exercise->work->in_user_space));
	exercise_result(exercise, "kernel_work",
			count_at_level(exercise, fd, exercise->work->in_kernel));
}

static void user_only(struct exercise *exercise)
{
	count_both_works(exercise, true);
}

static void kernel_only(struct exercise *exercise)
{
	count_both_works(exercise, false);
}

static void *work_in_thread(void *exercise)
{
	exercise_work(exercise);
	return NULL;
}

/* This thread, a new thread and a child each do the work once. */
static uint64_t count_family(struct exercise *exercise)
{
	int fd = exercise_open(exercise, -1, -1);
	pthread_t thread;
	pid_t child;

	exercise_control(exercise, fd, PERF_EVENT_IOC_ENABLE, 0);
	exercise_work(exercise);
	errno = pthread_create(&thread, NULL, work_in_thread, exercise);
	if (!exercise_check(exercise, errno, "start a thread"))
		pthread_join(thread, NULL);
	child = fork();
	if (child == 0) {
		exercise_work(exercise);
		_exit(0);
	}
	exercise_check(exercise, child < 0 || waitpid(child, NULL, 0) < 0, "start a child");
	exercise_control(exercise, fd, PERF_EVENT_IOC_DISABLE, 0);
	return exercise_read(exercise, fd).value;
}

static void inherit(struct exercise *exercise)
{
	exercise_result(exercise, "alone", count_family(exercise));
	exercise->attr.inherit = 1;
	exercise_result(exercise, "inherited", count_family(exercise));
}

static void move_to(struct exercise *exercise, const struct lm_cpu_map *cpus)
{
	if (!exercise->failure.code)
		lm_cpu_map_bind(cpus, 0, &exercise->failure);
}

/* Two counters, each tied to a CPU, take turns as the thread moves: multiplexing without a PMU. */
static void tied_to_cpus(struct exercise *exercise)
{
	const struct lm_cpu_map *allowed = exercise->measurement->cpus;
	AUTO(lm_cpu_map) *first_cpu = NULL, *second_cpu = NULL;
	struct lm_reading first, second, anywhere;
	int fds[3];

	if (lm_cpu_map_count(allowed) < 2) {
		exercise->lack = "it needs two CPUs; allow more";
		return;
	}
	if (lm_cpu_map_new(&first_cpu, &exercise->failure) ||
	    lm_cpu_map_add(first_cpu, lm_cpu_map_at(allowed, 0), &exercise->failure) ||
	    lm_cpu_map_new(&second_cpu, &exercise->failure) ||
	    lm_cpu_map_add(second_cpu, lm_cpu_map_at(allowed, 1), &exercise->failure))
		return;
	exercise->expects_turns = true;
	move_to(exercise, first_cpu);
	fds[0] = exercise_open(exercise, lm_cpu_map_at(allowed, 0).number, -1);
	fds[1] = exercise_open(exercise, lm_cpu_map_at(allowed, 1).number, -1);
	fds[2] = exercise_open(exercise, -1, -1);
	for (size_t i = 0; i < 3; i++)
		exercise_control(exercise, fds[i], PERF_EVENT_IOC_ENABLE, 0);
	exercise_work(exercise);
	move_to(exercise, second_cpu);
	exercise_work(exercise);
	exercise_work(exercise);
	move_to(exercise, first_cpu);
	for (size_t i = 3; i--;)
		exercise_control(exercise, fds[i], PERF_EVENT_IOC_DISABLE, 0);
	move_to(exercise, allowed);
	first = exercise_read(exercise, fds[0]);
	second = exercise_read(exercise, fds[1]);
	anywhere = exercise_read(exercise, fds[2]);
	exercise_result(exercise, "first", first.value);
	exercise_result(exercise, "second", second.value);
	/* The three are enabled one inside another, which bounds the sum from both sides. */
	exercise_result(exercise, "running_ns", (double)first.time_running + second.time_running);
	exercise_result(exercise, "inner_ns", anywhere.time_enabled);
	exercise_result(exercise, "outer_ns", first.time_enabled);
}

#define LEVEL_METRICS                                                              \
	{                                                                          \
		METRIC("user_work", "counted during work in user space"),          \
			METRIC("kernel_work", "counted during work in the kernel") \
	}

const struct routine scope_routines[] = {
	{ "user-only", user_only, LEVEL_METRICS },
	{ "kernel-only", kernel_only, LEVEL_METRICS },
	{ "inherit",
	  inherit,
	  { METRIC("inherited", "the count when this thread, a new one and a child each work"),
	    METRIC("alone", "the same without inheritance") } },
	{ "per-cpu",
	  tied_to_cpus,
	  { METRIC("first", "the count on the CPU where the work was done once"),
	    METRIC("second", "the count on the one where it was done twice"),
	    METRIC("running_ns", "the sum of their running times"),
	    METRIC("inner_ns", "the enabled time of a counter that started after them"),
	    METRIC("outer_ns", "the enabled time of the first") } },
	{ 0 },
};
