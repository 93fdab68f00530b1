/*
 * Threads that have events attached, and do what they are asked. The control has none. All share
 * one CPU, so a thread is never running when it gets its events, and that takes linear time.
 */
#include "cost/events.h"
#include "cost/scenarios.h"
#include "cost/timing.h"
#include "language.h"
#include "old_headers.h"
#include "support/arguments.h"
#include "support/threads.h"
#include "support/truth.h"

#include <semaphore.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define MANY 100
/*
 * Growth sets one thread with CROWD * MANY events against CROWD threads with MANY each. Both sides
 * touch as much memory, so that a cache which overflows does not pass for a walk.
 */
#define CROWD 16
#define CALLS 16 /* in one visit, which costs far more than a call */

struct host;

/* Runs in the host, and returns the nanoseconds that count. */
typedef uint64_t errand(const struct host *host);

struct host {
	pid_t tid;
	int last_event;
	sem_t asked, answered;
	errand *run; /* NULL for none: then the visit is timed */
	uint64_t nanoseconds;
};

struct hosts {
	int count;
	struct host each[CROWD];
};

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

static void *serve(void *argument)
{
	struct host *host = argument;

	host->tid = gettid();
	for (;;) {
		sem_post(&host->answered);
		await(&host->asked);
		if (host->run)
			host->nanoseconds = host->run(host);
	}
	return NULL;
}

static void start_hosts(struct hosts *hosts, int count, int events, errand *run)
{
	struct perf_event_attr attr = fault_counter();

	attr.inherit = 1;
	hosts->count = count;
	for (struct host *host = hosts->each; host < hosts->each + count; host++) {
		host->run = run;
		sem_init(&host->asked, 0, 0);
		sem_init(&host->answered, 0, 0);
		start_thread(serve, host);
		await(&host->answered);
		for (int i = 0; i < events; i++)
			host->last_event = open_event(attr, host->tid, -1);
	}
}

/* One operation is a visit to each host: a switch to it, its errand, and a switch back. */
static uint64_t time_visits(void *subject, long count)
{
	struct hosts *hosts = subject;
	uint64_t start = monotonic_nanoseconds(), sum = 0;

	while (count--) {
		for (struct host *host = hosts->each; host < hosts->each + hosts->count; host++) {
			sem_post(&host->asked);
			await(&host->answered);
			sum += host->nanoseconds;
		}
	}
	return hosts->each->run ? sum : monotonic_nanoseconds() - start;
}

struct life {
	uint64_t forking, forked, exiting, reaped;
};

/* Either of the two may run first after the fork. */
static struct life live_once(void)
{
	static volatile uint64_t *child_began;
	struct life life;
	pid_t child;

	if (!child_began)
		child_began = mmap(NULL, sizeof(*child_began), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (child_began == MAP_FAILED)
		die("cannot share a page: %m");
	life.forking = monotonic_nanoseconds();
	child = fork();
	life.forked = monotonic_nanoseconds();
	if (!child) {
		*child_began = life.forked;
		_exit(0);
	}
	if (child < 0 || waitpid(child, NULL, 0) != child)
		die("cannot fork: %m");
	life.reaped = monotonic_nanoseconds();
	life.exiting = *child_began;
	life.forked = MIN(life.forked, life.exiting);
	return life;
}

static uint64_t fork_child(const struct host *host)
{
	struct life life = live_once();

	(void)host;
	return life.forked - life.forking;
}

static uint64_t end_child(const struct host *host)
{
	struct life life = live_once();

	(void)host;
	return life.reaped - life.exiting;
}

/* Disabled, as tools open them: enabling one reschedules all the others. */
static int open_disabled(void)
{
	struct perf_event_attr attr = fault_counter();

	attr.disabled = 1;
	return open_event(attr, 0, -1);
}

static uint64_t open_another(const struct host *host)
{
	uint64_t start = monotonic_nanoseconds();

	(void)host;
	for (int i = 0; i < CALLS; i++)
		close(open_disabled());
	return monotonic_nanoseconds() - start;
}

static uint64_t read_last(const struct host *host)
{
	uint64_t start = monotonic_nanoseconds();

	for (int i = 0; i < CALLS; i++)
		count_of(host->last_event);
	return monotonic_nanoseconds() - start;
}

static uint64_t toggle_last(const struct host *host)
{
	uint64_t start = monotonic_nanoseconds();

	control_event(host->last_event, PERF_EVENT_IOC_DISABLE, 0);
	control_event(host->last_event, PERF_EVENT_IOC_ENABLE, 0);
	return monotonic_nanoseconds() - start;
}

/* A figure is for @parts of an operation. */
static void state_by_events(errand *run, double parts)
{
	static const int events[] = { 0, 1, MANY };
	static struct hosts hosts[ARRAY_SIZE(events)];
	struct timed timed[ARRAY_SIZE(events)];

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		start_hosts(&hosts[i], 1, events[i], run);
		timed[i] = (struct timed){ .run = time_visits, .subject = &hosts[i] };
	}
	take_turns(timed, ARRAY_SIZE(timed));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct samples whole =
			less_control(&timed[i].nanoseconds, &(struct samples){ 0 }, parts);

		state_samples(&whole, "with_%d", events[i]);
	}
	state_cost("each_event", &timed[2], &timed[0], parts * MANY);
	truth_value("first_event", timed[1].best / timed[0].best);
}

void switches(void)
{
	state_by_events(NULL, 2);
}

void forks(void)
{
	state_by_events(fork_child, 1);
}

void exits(void)
{
	state_by_events(end_child, 1);
}

enum order {
	CONSTANT, /* the operation concerns one event, and the others should not matter */
	LINEAR, /* it concerns all */
};

/* `growth` is 1 if the cost is of that order, and nears CROWD if it is of the next. */
static void state_growth(errand *run, enum order order, bool with_control)
{
	static struct hosts crowded, spread, empty;
	/* The divisor has the longer batch: a host that takes the CPU away cannot spare it alone.
	 */
	struct timed timed[] = { { .run = time_visits, .subject = &crowded, .batch = 1 },
				 { .run = time_visits, .subject = &spread, .batch = 2 },
				 { .run = time_visits, .subject = &empty, .batch = 4 } };
	double one, many, control = 0;

	allow_events(2UL * CROWD * MANY);
	start_hosts(&crowded, 1, CROWD * MANY, run);
	start_hosts(&spread, CROWD, MANY, run);
	start_hosts(&empty, 1, 0, run);
	take_turns(timed, with_control ? 3 : 2);
	one = timed[0].best;
	many = timed[1].best / CROWD;
	if (with_control)
		control = timed[2].best;
	truth_value("crowded", one);
	truth_value("spread", many);
	/* Where events add little to the control, its noise must not become the divisor. */
	truth_value("growth", (one - control) / MAX(many - control, many / 2) /
				      (order == LINEAR ? CROWD : 1));
}

void switch_growth(void)
{
	state_growth(NULL, LINEAR, true);
}

void fork_growth(void)
{
	state_growth(fork_child, LINEAR, true);
}

void exit_growth(void)
{
	state_growth(end_child, LINEAR, true);
}

void open_growth(void)
{
	state_growth(open_another, CONSTANT, false);
}

void read_growth(void)
{
	state_growth(read_last, CONSTANT, false);
}

void enable_growth(void)
{
	state_growth(toggle_last, LINEAR, false);
}
