#include "support/together.h"

#include "language.h"
#include "support/arguments.h"
#include "support/files.h"
#include "support/threads.h"
#include "support/truth.h"

#include <stdatomic.h>

/* What may be taken however short the run: a daemon's turn, and the rounding of /proc/stat. */
#define CPU_GRACE_NANOSECONDS (5.0 * NS_PER_MS)
#define MACHINE_GRACE_NANOSECONDS (20.0 * NS_PER_MS)
/* Taken beyond the limit, this much ends a run early. */
#define HOPELESS_NANOSECONDS (100.0 * NS_PER_MS)

long busy_percent = 20;

struct usage {
	double passed, used; /* ns */
};

static struct usage usage_of_cpu[CPU_LIMIT];

struct team {
	void (*work)(void *job, int index);
	void *job;
	clockid_t own_time;
	pthread_barrier_t started;
	atomic_int asleep;
};

struct worker {
	struct team *team;
	int index, cpu;
	pthread_t thread;
};

/* The time of all CPUs, and how much of it was idle or ours. */
static struct usage machine_usage(void)
{
	FILE *file = open_kernel_file("/proc/stat");
	double ticks[8] = { 0 }, tick = 1e9 / (double)sysconf(_SC_CLK_TCK);
	char line[256] = "", *next = line + strlen("cpu");

	if (!file || !fgets(line, sizeof(line), file))
		die("cannot read /proc/stat: %m");
	fclose(file);
	for (size_t i = 0; i < ARRAY_SIZE(ticks); i++)
		ticks[i] = strtod(next, &next);
	/* Idle time and waits for I/O are measured. The other columns are only sampled. */
	return (struct usage){
		.passed = (double)monotonic_nanoseconds() * (double)sysconf(_SC_NPROCESSORS_ONLN),
		.used = (ticks[3] + ticks[4]) * tick +
			(double)clock_nanoseconds(CLOCK_PROCESS_CPUTIME_ID),
	};
}

static struct usage machine_at_start;

void start_timing(void)
{
	memset(usage_of_cpu, 0, sizeof(usage_of_cpu));
	machine_at_start = machine_usage();
}

/* The percentage that others took; 0 if that is allowed. */
static double excess(struct usage usage, double grace)
{
	double taken = usage.passed - usage.used;

	if (taken <= grace + usage.passed * (double)busy_percent / 100)
		return 0;
	return 100 * taken / usage.passed;
}

static bool had_cpus_but_for(double grace)
{
	for (int cpu = 0; cpu < CPU_LIMIT; cpu++) {
		double taken = excess(usage_of_cpu[cpu], grace);

		if (taken > 0) {
			truth_unmet("other work had CPU %d for %.0f%% of the time", cpu, taken);
			return false;
		}
	}
	return true;
}

static void *serve(void *argument)
{
	const struct worker *worker = argument;
	struct usage *usage = &usage_of_cpu[worker->cpu];
	struct team *team = worker->team;
	uint64_t passed, used;

	pthread_barrier_wait(&team->started);
	passed = monotonic_nanoseconds();
	used = clock_nanoseconds(team->own_time);
	/* They wake one by one. */
	for (team->asleep--; team->asleep;)
		continue;
	team->work(team->job, worker->index);
	usage->used += (double)(clock_nanoseconds(team->own_time) - used);
	usage->passed += (double)(monotonic_nanoseconds() - passed);
	return NULL;
}

void run_together(const int *cpus, int count, void (*work)(void *job, int index), void *job)
{
	static struct worker workers[CORE_LIMIT];
	struct team team = { .work = work, .job = job, .asleep = count };

	/* On one CPU, what our other threads take of it is no other work. */
	team.own_time = count == 1 ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID;
	pthread_barrier_init(&team.started, NULL, count);
	for (int i = 0; i < count; i++) {
		workers[i] = (struct worker){ .team = &team, .index = i, .cpu = cpus[i] };
		workers[i].thread = start_thread_on(cpus[i], serve, &workers[i]);
	}
	for (int i = 0; i < count; i++) {
		pthread_join(workers[i].thread, NULL);
		workers[i].team = NULL;
	}
	pthread_barrier_destroy(&team.started);
	if (machine_at_start.passed > 0 && !had_cpus_but_for(HOPELESS_NANOSECONDS))
		exit(0);
}

bool had_our_cpus(void)
{
	return had_cpus_but_for(CPU_GRACE_NANOSECONDS);
}

bool had_the_machine(void)
{
	struct usage usage = machine_usage();
	double taken;

	if (!had_our_cpus())
		return false;
	usage.passed -= machine_at_start.passed;
	usage.used -= machine_at_start.used;
	taken = excess(usage, MACHINE_GRACE_NANOSECONDS);
	if (taken > 0)
		truth_unmet("other work kept the machine %.0f%% busy", taken);
	return taken == 0;
}
