#include "cost/timing.h"

#include "language.h"
#include "support/threads.h"
#include "support/together.h"
#include "support/truth.h"

#include <math.h>
#include <sched.h>
#include <sys/syscall.h>

#define BATCH_NANOSECONDS (1.0 * NS_PER_MS)
#define ROUND_NANOSECONDS (14ULL * NS_PER_MS)
#define WATCH_NANOSECONDS (2ULL * NS_PER_MS)

static int cpu;
static struct timed yardstick = { .run = time_null_calls };

/* The last, since the first CPU tends to get the interrupts. */
void choose_cpu(void)
{
	static int cpus[CORE_LIMIT];

	cpu = cpus[pick_cores(cpus, CORE_LIMIT, -1) - 1];
	pin_to_cpu(cpu);
	/* A task that wakes then preempts no other, so a visit to a thread is two switches exactly.
	 */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
}

void null_call(void)
{
	syscall(SYS_getppid);
}

uint64_t time_null_calls(void *subject, long count)
{
	uint64_t start = monotonic_nanoseconds();

	(void)subject;
	while (count--)
		null_call();
	return monotonic_nanoseconds() - start;
}

static double run_batch(struct timed *operation)
{
	/* The first of a batch would pay for what the last batch left cold. */
	if (operation->batch > 2) {
		operation->run(operation->subject, 1);
		operation->done++;
	}
	operation->done += operation->batch;
	return (double)operation->run(operation->subject, operation->batch) /
	       (double)operation->batch;
}

/* This warms it up too. */
static void size_batch(struct timed *operation)
{
	double pace = INFINITY; /* of one operation, with all that goes with it */

	operation->batch = 1;
	for (int long_batches = 0; long_batches < 2;) {
		uint64_t start = monotonic_nanoseconds();

		run_batch(operation);
		pace = fmin(pace,
			    (double)(monotonic_nanoseconds() - start) / (double)operation->batch);
		if (pace * (double)operation->batch < BATCH_NANOSECONDS / 4)
			operation->batch *= 2;
		else
			long_batches++;
	}
	operation->batch = lround(BATCH_NANOSECONDS / pace) ?: 1;
}

/* Other work is looked for here. In an operation, a kernel that sleeps would pass for it. */
static void spin(void *job, int index)
{
	uint64_t end = monotonic_nanoseconds() + WATCH_NANOSECONDS;

	(void)job, (void)index;
	while (monotonic_nanoseconds() < end)
		continue;
}

void take_turns(struct timed *operations, int count)
{
	struct timed *all[TIMED_LIMIT + 1] = { &yardstick };

	for (int i = 0; i < count; i++)
		all[1 + i] = &operations[i];
	count++;
	for (int i = 0; i < count; i++) {
		if (!all[i]->batch)
			size_batch(all[i]);
		all[i]->best = INFINITY;
	}
	start_timing();
	for (int round = 0; round < ROUNDS; round++) {
		uint64_t end = monotonic_nanoseconds() + ROUND_NANOSECONDS;
		double turns = 0;

		do {
			turns++;
			for (int i = 0; i < count; i++) {
				double *mean = &all[i]->nanoseconds.of_round[round];
				double each = run_batch(all[i]);

				*mean += (each - *mean) / turns;
				all[i]->best = fmin(all[i]->best, each);
			}
		} while (monotonic_nanoseconds() < end);
		run_together(&cpu, 1, spin, NULL);
	}
	state_samples(&yardstick.nanoseconds, "yardstick");
	had_our_cpus();
}

void state_cost(const char *name, const struct timed *operation, const struct timed *control,
		double divisor)
{
	struct samples net = less_control(&operation->nanoseconds, &control->nanoseconds, divisor);
	double best = (operation->best - control->best) / divisor;

	state_samples(&net, "%s", name);
	truth_line("value %s_syscalls %.4g", name, best / yardstick.best);
}
