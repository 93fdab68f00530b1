/* Occurrences of an event. The control of each does the same where no event looks. */
#include "clock.h"
#include "cost/events.h"
#include "cost/scenarios.h"
#include "cost/timing.h"
#include "known_loops.h"
#include "language.h"
#include "support/arguments.h"
#include "support/memory.h"
#include "support/truth.h"

#include <limits.h>
#include <linux/hw_breakpoint.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>

/* A fault takes several times as long as its sample, so each gives this many. */
#define SAMPLERS 8
#define FAULT_PAGES 256
#define RING_BYTES 262144
#define CHAIN_FRAMES 16
#define STACK_BYTES 8192 /* as `perf record --call-graph dwarf` takes */

#if defined(__x86_64__)
#define CALL_PREFIX "__x64_"
#elif defined(__aarch64__)
#define CALL_PREFIX "__arm64_"
#else
#define CALL_PREFIX ""
#endif

struct faulter {
	char *pages;
	int leader; /* of the samplers; -1 in the control */
};

/* Inlined, so that the walk starts in a frame that has a frame pointer. */
__attribute__((always_inline)) static inline uint64_t time_faults(const struct faulter *faulter,
								  long count)
{
	uint64_t sum = 0;

	for (; count > 0; count -= FAULT_PAGES) {
		uint64_t start;

		madvise(faulter->pages, FAULT_PAGES * page_bytes(), MADV_DONTNEED);
		if (faulter->leader >= 0)
			control_event(faulter->leader, PERF_EVENT_IOC_ENABLE, 0);
		start = monotonic_nanoseconds();
		read_pages(faulter->pages, MIN(count, FAULT_PAGES));
		sum += monotonic_nanoseconds() - start;
		if (faulter->leader >= 0)
			control_event(faulter->leader, PERF_EVENT_IOC_DISABLE, 0);
	}
	return sum;
}

/* Frames to walk and a stack to copy. Asking for its address gives a function a frame pointer. */
// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static uint64_t descend(int depth, const struct faulter *faulter,
						  long count)
{
	char padding[STACK_BYTES / CHAIN_FRAMES];
	uint64_t sum = depth ? descend(depth - 1, faulter, count) : time_faults(faulter, count);

	__asm__ volatile("" : : "r"(padding), "r"(__builtin_frame_address(0)) : "memory");
	return sum;
}

static uint64_t time_deep_faults(void *faulter, long count)
{
	return descend(CHAIN_FRAMES, faulter, count);
}

static void state_samples_with(uint64_t fields)
{
	struct perf_event_attr attr = fault_counter();
	char *pages = map_pages(FAULT_PAGES * page_bytes());
	struct faulter sampled = { pages, -1 }, control = { pages, -1 };
	struct timed timed[] = { { .run = time_deep_faults, .subject = &sampled },
				 { .run = time_deep_faults, .subject = &control } };
	const volatile struct perf_event_mmap_page *ring;

	attr.sample_period = 1;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | fields;
	attr.sample_max_stack = fields & PERF_SAMPLE_CALLCHAIN ? CHAIN_FRAMES : 0;
	attr.sample_stack_user = fields & PERF_SAMPLE_STACK_USER ? STACK_BYTES : 0;
	attr.disabled = 1;
	sampled.leader = open_event(attr, 0, -1);
	ring = map_ring(sampled.leader, RING_BYTES, PROT_READ);
	attr.disabled = 0;
	for (int i = 1; i < SAMPLERS; i++)
		control_event(open_event(attr, 0, sampled.leader), PERF_EVENT_IOC_SET_OUTPUT,
			      sampled.leader);
	take_turns(timed, ARRAY_SIZE(timed));
	state_cost("sample", &timed[0], &timed[1], SAMPLERS);
	truth_value("bytes", (double)ring->data_head / (double)(timed[0].done * SAMPLERS));
}

void plain_samples(void)
{
	state_samples_with(0);
}

void call_chain_samples(void)
{
	state_samples_with(PERF_SAMPLE_CALLCHAIN);
}

void stack_samples(void)
{
	state_samples_with(PERF_SAMPLE_STACK_USER);
}

/* @run does to @watched what the event counts, and the same to @twin unobserved. */
static void state_hits(int fd, uint64_t (*run)(void *, long), void *watched, void *twin)
{
	struct timed timed[] = { { .run = run, .subject = watched },
				 { .run = run, .subject = twin } };

	take_turns(timed, ARRAY_SIZE(timed));
	state_cost("hit", &timed[0], &timed[1], 1);
	truth_value("hits", (double)timed[0].done);
	truth_value("counted", (double)count_of(fd));
}

static uint64_t time_calls(void *number, long count)
{
	uint64_t start = monotonic_nanoseconds();

	while (count--)
		syscall(*(const long *)number, SCHED_FIFO);
	return monotonic_nanoseconds() - start;
}

/* These two calls do the same work, and hardly any other program makes them. */
static void state_call_hits(int fd)
{
	long watched = SYS_sched_get_priority_min, twin = SYS_sched_get_priority_max;

	state_hits(fd, time_calls, &watched, &twin);
}

static int open_tracepoint(void)
{
	return open_event(
		(struct perf_event_attr){
			.type = PERF_TYPE_TRACEPOINT,
			.config = tracepoint_id("syscalls/sys_enter_sched_get_priority_min"),
		},
		0, -1);
}

void tracepoint_hits(void)
{
	state_call_hits(open_tracepoint());
}

/* Each hit meets both terms, and passes. */
void filtered_tracepoint_hits(void)
{
	int fd = open_tracepoint();

	control_event(fd, PERF_EVENT_IOC_SET_FILTER, (uintptr_t) "policy > 0 && policy < 9");
	state_call_hits(fd);
}

void kprobe_hits(void)
{
	state_call_hits(open_event(
		(struct perf_event_attr){
			.type = pmu_type("kprobe"),
			.size = PERF_ATTR_SIZE_VER5,
			.kprobe_func = (uintptr_t)(CALL_PREFIX "sys_sched_get_priority_min"),
		},
		0, -1));
}

/* Two, which differ so that they are not merged. The kernel must step their first instructions. */
__attribute__((noinline)) static long probed(long value)
{
	return value + 1;
}

__attribute__((noinline)) static long unprobed(long value)
{
	return value + 2;
}

static uint64_t time_function(void *function, long count)
{
	long (*volatile call)(long) = function;
	uint64_t start = monotonic_nanoseconds();

	while (count--)
		call(count);
	return monotonic_nanoseconds() - start;
}

static uint64_t offset_in_program(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[PATH_MAX + 128];

	while (maps && fgets(line, sizeof(line), maps)) {
		char *next;
		uintptr_t start = strtoul(line, &next, 16), end = strtoul(next + 1, &next, 16);

		if (start <= address && address < end) {
			fclose(maps);
			return address - start + strtoull(next + strlen(" r-xp "), NULL, 16);
		}
	}
	die("cannot find this program's code in /proc/self/maps");
}

void uprobe_hits(void)
{
	struct perf_event_attr attr = fault_counter();

	attr.type = pmu_type("uprobe");
	attr.config = 0;
	attr.uprobe_path = (uintptr_t) "/proc/self/exe";
	attr.probe_offset = offset_in_program((uintptr_t)probed);
	state_hits(open_event(attr, 0, -1), time_function, probed, unprobed);
}

static uint64_t time_stores(void *word, long count)
{
	uint64_t start = monotonic_nanoseconds();

	while (count--)
		*(volatile uint64_t *)word = count;
	return monotonic_nanoseconds() - start;
}

void watchpoint_hits(void)
{
	struct perf_event_attr attr = fault_counter();
	uint64_t *watched = map_pages(page_bytes()), *twin = map_pages(page_bytes());

	*watched = *twin = 0;
	attr.type = PERF_TYPE_BREAKPOINT;
	attr.config = 0;
	attr.bp_type = HW_BREAKPOINT_W;
	attr.bp_addr = (uintptr_t)watched;
	attr.bp_len = HW_BREAKPOINT_LEN_8;
	state_hits(open_event(attr, 0, -1), time_stores, watched, twin);
}
