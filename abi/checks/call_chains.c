/* Call chains, by frame pointers. */
#include "rig/rig.h"

#define CHAINED(...) SAMPLED(PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN, __VA_ARGS__)
#define USER_CHAINED(...) CHAINED(.exclude_callchain_kernel = 1, __VA_ARGS__)

static uintptr_t return_address;
static bool through_kernel;

/* Leaves @depth frames that return to return_address, and takes one page fault below them. */
static __attribute__((noinline)) void descend(long depth)
{
	if (depth) {
		descend(depth - 1);
		__asm__ volatile("");
		return;
	}
	return_address = (uintptr_t)__builtin_return_address(0);
	hit(1);
	if (through_kernel)
		MUST(syscall(SYS_getcpu, fault_address(1), NULL, NULL));
}

static long occurrences(const struct record *sample, uint64_t entry)
{
	long count = 0;

	for (size_t i = 0; i < sample->chain_length; i++)
		count += sample->chain[i] == entry;
	return count;
}

static long frames(const struct record *sample)
{
	long count = 0;

	for (size_t i = 0; i < sample->chain_length; i++)
		count += sample->chain[i] < PERF_CONTEXT_MAX;
	return count;
}

static const struct record *kernel_chain(struct perf_event_attr attr)
{
	struct ring ring;

	attr.exclude_kernel = 0;
	attr.exclude_user = through_kernel = true;
	ring = map_ring(open_event(attr));
	drain(&ring, PERF_RECORD_SAMPLE);
	descend(5);
	return take_sample(&ring);
}

CHECK(call_chain, MANUAL,
      "PERF_SAMPLE_CALLCHAIN has PERF_CONTEXT_USER, the instruction and then each caller",
      .contexts = EXCEPT(AFTER_EXEC | BESIDE | IN_CGROUP))
{
	struct ring ring = map_ring(stage(USER_CHAINED(.sample_max_stack = 12)));

	for (int depth = 5; depth >= 3; depth--) {
		const struct record *sample;

		perform(descend, depth);
		sample = take_sample(&ring);
		expect_in(sample->chain_length, 2 + depth, 13);
		expect_eq(sample->chain[0], PERF_CONTEXT_USER);
		expect_eq(sample->chain[1], sample->ip);
		expect_eq(occurrences(sample, return_address), depth);
	}
}

CHECK(call_chain_limit, MANUAL,
      "A chain has at most attr.sample_max_stack frames, or else kernel.perf_event_max_stack, "
      "which begins as PERF_MAX_STACK_DEPTH")
{
	long most = sysctl_value("max_stack");

	for (int limit = 0; limit <= 4 && most >= 4 && most <= 250; limit += 2) {
		struct ring ring = map_ring(open_event(USER_CHAINED(.sample_max_stack = limit)));

		descend(most + 10);
		expect_eq(frames(take_sample(&ring)), limit ?: most);
		disable(ring.fd);
	}
	if (most < 4 || most > 250)
		skip("needs kernel.perf_event_max_stack from 4 to 250");
}

CHECK(call_chain_too_deep, MANUAL,
      "An attr.sample_max_stack above kernel.perf_event_max_stack gives EOVERFLOW, and harms no "
      "other")
{
	long most = sysctl_value("max_stack");
	struct ring ring;

	if (most >= UINT16_MAX)
		skip("needs kernel.perf_event_max_stack below 65535");
	expect_error(try_open(USER_CHAINED(.sample_max_stack = most + 1)), EOVERFLOW);
	ring = map_ring(open_event(USER_CHAINED(.sample_max_stack = most)));
	expect_error(try_open(USER_CHAINED(.sample_max_stack = most + 1)), EOVERFLOW);
	close_event(open_event(USER_CHAINED()));
	descend(3);
	expect_eq(occurrences(take_sample(&ring), return_address), 3);
}

CHECK(kernel_call_chain, MANUAL,
      "In the kernel, a chain has PERF_CONTEXT_KERNEL and the kernel's frames before the program's",
      .needs = KERNEL)
{
	const struct record *sample = kernel_chain(CHAINED());

	expect(sample->chain_length > 2);
	expect_eq(sample->chain[0], PERF_CONTEXT_KERNEL);
	expect_eq(sample->chain[1], sample->ip);
	expect_eq(occurrences(sample, PERF_CONTEXT_USER), 1);
	/* The C library's syscall() has no frame, and so hides one caller. */
	expect_in(occurrences(sample, return_address), 4, 5);
	expect_eq(frames(kernel_chain(CHAINED(.sample_max_stack = 2))), 2);
}

CHECK(exclude_callchain_kernel, MANUAL, "attr.exclude_callchain_kernel leaves the program's frames",
      .needs = KERNEL)
{
	const struct record *sample = kernel_chain(CHAINED(.exclude_callchain_kernel = 1));

	expect_in(occurrences(sample, return_address), 4, 5);
	expect_eq(sample->chain[0], PERF_CONTEXT_USER);
}

CHECK(exclude_callchain_user, MANUAL, "attr.exclude_callchain_user leaves the kernel's frames",
      .needs = KERNEL)
{
	const struct record *sample = kernel_chain(CHAINED(.exclude_callchain_user = 1));

	expect(sample->chain_length > 1);
	expect_eq(sample->chain[0], PERF_CONTEXT_KERNEL);
	expect_eq(occurrences(sample, PERF_CONTEXT_USER) + occurrences(sample, return_address), 0);
	sample = kernel_chain(USER_CHAINED(.exclude_callchain_user = 1));
	expect_eq(sample->chain_length, 0);
}

CHECK(no_kernel_chain_in_user_mode, MANUAL, "A sample in user mode has no kernel frames",
      .needs = KERNEL)
{
	struct ring ring = map_ring(open_event(CHAINED()));

	descend(1);
	expect_eq(take_sample(&ring)->chain[0], PERF_CONTEXT_USER);
}

CHECK(call_chain_sysctls, PRACTICE,
      "The limits on frames and on contexts, at first PERF_MAX_CONTEXTS_PER_STACK, can be changed "
      "while no event has call chains, and only then",
      .needs = DISPOSABLE)
{
	struct ring ring;

	granted(try_set_sysctl("max_stack", 40));
	granted(try_set_sysctl("max_contexts_per_stack", 1));
	expect_eq(occurrences(kernel_chain(CHAINED()), PERF_CONTEXT_USER), 0);
	expect_error(try_set_sysctl("max_stack", 50), EBUSY);
	expect_eq(sysctl_value("max_stack"), 40);
	ring = map_ring(open_event(USER_CHAINED()));
	descend(60);
	expect_eq(frames(take_sample(&ring)), 40);
}
