/* Known time on a CPU and asleep, and known moves between CPUs. */
#include "known-answer/scenarios.h"
#include "known_loops.h"
#include "support/arguments.h"
#include "support/threads.h"
#include "support/truth.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECOND 1e6
/* A stretch of work takes some 20 microseconds, and an interrupt adds a few. */
#define STRETCH_MULTIPLICATIONS 20000
#define LONGEST_REAL_TIME_NS (200 * MILLISECOND)
#define STALL_NS 500000
/* Half of the tolerance of the checks on clocks. */
#define MOST_DISTURBED 0.005

/* Nanoseconds for which the thread was ready and had no CPU; 0 if the kernel does not say. */
static uint64_t time_in_run_queue(void)
{
	int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	char text[96] = "", *second;

	if (fd < 0)
		return 0;
	second = read(fd, text, sizeof(text) - 1) > 0 ? strchr(text, ' ') : NULL;
	close(fd);
	return second ? strtoull(second, NULL, 10) : 0;
}

/*
 * Works until the thread's CPU clock reads @end, and returns how much of that time passed in
 * stalls. When a host stops a virtual CPU in the midst of a context switch, the scheduler may
 * already be charging the next thread while perf's clocks have yet to start.
 */
static uint64_t work_until(uint64_t end)
{
	uint64_t now = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID), stalled = 0;

	while (now < end) {
		uint64_t before = now;

		loop_multiplications(STRETCH_MULTIPLICATIONS);
		now = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
		if (now - before > STALL_NS)
			stalled += now - before;
	}
	return stalled;
}

/* Takes the lowest real-time priority, where that is allowed and starves nobody. */
static void keep_cpu(uint64_t nanoseconds)
{
	if (nanoseconds <= LONGEST_REAL_TIME_NS)
		sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
}

/*
 * A thread's CPU clock may leave out time that the hypervisor or interrupts took while it was on a
 * CPU, and perf's clocks do not. That is whatever passed neither running nor waiting to run.
 *
 * When a wake-up preempts a thread, the scheduler dates the switch to the wake-up and perf to the
 * switch itself. What lies between, such as an interrupt's way from another CPU, is waiting to the
 * one and running to the other, and in a guest can take over a millisecond. So the thread keeps its
 * CPU if it may, and else must hardly have waited at all.
 */
void spin(void)
{
	uint64_t wanted = count_or(100, 1) * MILLISECOND, start, waited, ran, passed, stalled;

	keep_cpu(wanted);
	time_in_run_queue();
	truth_begin();
	ran = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	start = clock_nanoseconds(CLOCK_MONOTONIC);
	waited = time_in_run_queue();
	stalled = work_until(ran + wanted);
	waited = time_in_run_queue() - waited;
	passed = clock_nanoseconds(CLOCK_MONOTONIC) - start;
	ran = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - ran;
	truth_end();
	truth_value("cpu_ms", ran / MILLISECOND);
	truth_value("stolen_ms", passed > ran + waited ? (passed - ran - waited) / MILLISECOND : 0);
	if (stalled > MOST_DISTURBED * ran)
		truth_unmet(
			"the thread was charged %.1f ms in which it did no work: the CPU stalled",
			stalled / MILLISECOND);
	if (waited > MOST_DISTURBED * ran)
		truth_unmet("other work preempted the thread for %.1f ms, and the scheduler and "
			    "perf date such switches differently; use an idle CPU, or run as root",
			    waited / MILLISECOND);
}

/*
 * Other programs add switches that no workload can foresee, so the scheduler's own tally is read
 * just inside and just outside the region. The truth lies between.
 */
static void run_switching_region(void (*work)(uint64_t amount), uint64_t amount)
{
	uint64_t time_outside = clock_nanoseconds(CLOCK_MONOTONIC);
	long outside = switches_so_far(RUSAGE_SELF).all, inside;

	truth_begin();
	inside = switches_so_far(RUSAGE_SELF).all;
	work(amount);
	inside = switches_so_far(RUSAGE_SELF).all - inside;
	truth_end();
	outside = switches_so_far(RUSAGE_SELF).all - outside;
	truth_value("elapsed_ms",
		    (clock_nanoseconds(CLOCK_MONOTONIC) - time_outside) / MILLISECOND);
	truth_value("switches_at_least", inside);
	truth_value("switches_at_most", outside);
}

static void sleep_often(uint64_t times)
{
	while (times--)
		usleep(options.microseconds);
}

void sleeps(void)
{
	long times = count_or(400, 1);

	pin_to_cpu(sched_getcpu());
	run_switching_region(sleep_often, times);
	truth_value("sleeps", times);
	truth_value("asleep_ms", times * options.microseconds / 1e3);
}

static void hop(const int cpus[2], long hops)
{
	for (long i = 1; i <= hops; i++)
		pin_to_cpu(cpus[i % 2]);
}

void migrations(void)
{
	long hops = count_or(100, 1);
	int cpus[2], found = 0;
	cpu_set_t *allowed = CPU_ALLOC(CPU_LIMIT);

	if (!allowed || sched_getaffinity(0, CPU_ALLOC_SIZE(CPU_LIMIT), allowed))
		die("cannot read the allowed CPUs");
	for (int cpu = 0; cpu < CPU_LIMIT && found < 2; cpu++)
		if (CPU_ISSET_S(cpu, CPU_ALLOC_SIZE(CPU_LIMIT), allowed))
			cpus[found++] = cpu;
	CPU_FREE(allowed);
	if (found < 2) {
		truth_line("skip only one CPU is allowed");
		return;
	}
	hop(cpus, 2);
	truth_begin();
	hop(cpus, hops);
	truth_end();
	truth_value("migrations", hops);
}
