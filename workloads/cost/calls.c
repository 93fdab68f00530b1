/* The system calls on an event. The control of each is a system call that does nothing. */
#include "clock.h"
#include "cost/events.h"
#include "cost/scenarios.h"
#include "cost/timing.h"
#include "language.h"
#include "support/arguments.h"
#include "support/truth.h"
#include "user_counter.h"

#include <math.h>
#include <sys/mman.h>

#define GROUP_SIZE 8
#define RING_BYTES 65536

/* Two calls that undo each other, of which one is timed. */
struct pair {
	void (*before)(struct pair *pair); /* these two are optional, and never timed */
	void (*after)(struct pair *pair);
	void (*calls[2])(struct pair *pair);
	int which;
	int fd;
	struct perf_event_mmap_page *ring;
};

static uint64_t time_pair(void *subject, long count)
{
	struct pair *pair = subject;
	uint64_t sum = 0, stamps[3];

	while (count--) {
		if (pair->before)
			pair->before(pair);
		stamps[0] = monotonic_nanoseconds();
		pair->calls[0](pair);
		stamps[1] = monotonic_nanoseconds();
		pair->calls[1](pair);
		stamps[2] = monotonic_nanoseconds();
		if (pair->after)
			pair->after(pair);
		sum += stamps[pair->which + 1] - stamps[pair->which];
	}
	return sum;
}

static void do_nothing(struct pair *pair)
{
	(void)pair;
	null_call();
}

static void state_pair(struct pair pair, const char *first, const char *second)
{
	struct pair halves[] = { pair, pair }, nothing = { .calls = { do_nothing, do_nothing } };
	struct timed timed[] = { { .run = time_pair, .subject = &halves[0] },
				 { .run = time_pair, .subject = &halves[1] },
				 { .run = time_pair, .subject = &nothing } };

	halves[1].which = 1;
	take_turns(timed, ARRAY_SIZE(timed));
	state_cost(first, &timed[0], &timed[2], 1);
	state_cost(second, &timed[1], &timed[2], 1);
}

static void open_counter(struct pair *pair)
{
	pair->fd = open_event(fault_counter(), 0, -1);
}

static void close_counter(struct pair *pair)
{
	close(pair->fd);
}

/* The first event of a kind patches the kernel's code, and the last one patches it back. */
static void keep_code_patched(void)
{
	open_event(fault_counter(), 0, -1);
}

void open_and_close(void)
{
	keep_code_patched();
	state_pair((struct pair){ .calls = { open_counter, close_counter } }, "open", "close");
}

static void enable(struct pair *pair)
{
	control_event(pair->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static void disable(struct pair *pair)
{
	control_event(pair->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void enable_and_disable(void)
{
	state_pair((struct pair){ .calls = { enable, disable },
				  .fd = open_event(fault_counter(), 0, -1) },
		   "enable", "disable");
}

static void map(struct pair *pair)
{
	pair->ring = map_ring(pair->fd, RING_BYTES, PROT_READ | PROT_WRITE);
}

static void unmap(struct pair *pair)
{
	unmap_ring(pair->ring, RING_BYTES);
}

/* Each ring gets a new event: one that has had a ring waits for RCU before it takes another. */
void map_and_unmap(void)
{
	keep_code_patched();
	state_pair((struct pair){ .before = open_counter,
				  .calls = { map, unmap },
				  .after = close_counter },
		   "map", "unmap");
}

struct reading {
	int fd;
	ssize_t size;
};

static uint64_t time_reads(void *subject, long count)
{
	const struct reading *reading = subject;
	uint64_t start = monotonic_nanoseconds(), words[1 + GROUP_SIZE];

	while (count--)
		if (read(reading->fd, words, sizeof(words)) != reading->size)
			die("a read of an event did not give %zd bytes", reading->size);
	return monotonic_nanoseconds() - start;
}

static void state_reads(struct reading reading)
{
	struct timed timed[] = { { .run = time_reads, .subject = &reading },
				 { .run = time_null_calls } };

	take_turns(timed, ARRAY_SIZE(timed));
	state_cost("read", &timed[0], &timed[1], 1);
}

void read_one(void)
{
	state_reads((struct reading){ open_event(fault_counter(), 0, -1), sizeof(uint64_t) });
}

void read_group(void)
{
	struct perf_event_attr attr = fault_counter();
	int leader;

	attr.read_format = PERF_FORMAT_GROUP;
	leader = open_event(attr, 0, -1);
	for (int i = 1; i < GROUP_SIZE; i++)
		open_event(attr, 0, leader);
	state_reads((struct reading){ leader, (1 + GROUP_SIZE) * sizeof(uint64_t) });
}

static uint64_t time_register_reads(void *page, long count)
{
	uint64_t start = monotonic_nanoseconds();

	while (count--)
		read_in_user_space(page);
	return monotonic_nanoseconds() - start;
}

/* An empty loop would take less than a nanosecond, so this has no control. */
void read_without_call(void)
{
	struct perf_event_attr attr = fault_counter();
	struct reading reading = { .size = sizeof(uint64_t) };
	struct timed timed[] = { { .run = time_register_reads },
				 { .run = time_reads, .subject = &reading },
				 { .run = time_null_calls } };

	if (!HAVE_USER_COUNTERS)
		truth_skip(USER_COUNTERS_LACK);
	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_INSTRUCTIONS;
	attr.config1 = USER_COUNTER_CONFIG1;
	attr.pinned = 1;
	reading.fd = open_event(attr, 0, -1);
	timed[0].subject = map_ring(reading.fd, 0, PROT_READ);
	if (isnan(read_in_user_space(timed[0].subject))) {
		truth_unmet("the event got no counter that this thread may read");
		return;
	}
	take_turns(timed, ARRAY_SIZE(timed));
	state_samples(&timed[0].nanoseconds, "rdpmc");
	state_cost("read", &timed[1], &timed[2], 1);
	truth_value("rdpmc_over_read", timed[0].best / timed[1].best);
}
