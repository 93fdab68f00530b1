/*
 * Loops whose instructions are known one by one. Each takes the number of things to do, which must
 * be a positive multiple of its *_STEP. Workloads and the `self` probe run them.
 */
#ifndef LINESMAN_KNOWN_LOOPS_H
#define LINESMAN_KNOWN_LOOPS_H

#include <linux/mempolicy.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define INSTRUCTION_STEP 10
#define BRANCH_STEP 3
#define CYCLE_STEP 16
#define ACCESS_STEP 16
/* A multiple of every step. */
#define COMMON_STEP 240
/* Each access of a step has a line of its own, so that no CPU merges neighbours. */
#define ACCESS_AREA (ACCESS_STEP * ACCESS_STRIDE)

/* clang-format off */
#if defined(__x86_64__)
#define HAVE_KNOWN_LOOPS true
#define LOOP(body)		"1:\n" body "dec %0\n jnz 1b\n"
#define TWO_ADDITIONS		"add %0, %1\n add %0, %2\n"
#define TWO_CYCLES		TIMES(2, "add %0, %1\n nop\n")
#define TWO_BRANCHES		"test %0, %0\n jnz 2f\n nop\n 2: nop\n jmp 3f\n nop\n 3:\n"
#define LOAD			"mov 64 * \\line(%3), %1\n"
#define STORE			"mov %0, 64 * \\line(%3)\n"
#define BRANCH_ON_LOW_BIT	"test $1, %0\n jz 1f\n nop\n 1:\n"
#define FLUSH_LINE		"clflush (%0)\n mfence\n"
#elif defined(__aarch64__)
#define HAVE_KNOWN_LOOPS true
#define LOOP(body)		"1:\n" body "subs %0, %0, #1\n b.ne 1b\n"
#define TWO_ADDITIONS		"add %1, %1, %0\n add %2, %2, %0\n"
#define TWO_CYCLES		TIMES(2, "add %1, %1, %0\n nop\n")
#define TWO_BRANCHES		"cbnz %0, 2f\n nop\n 2: nop\n b 3f\n nop\n 3: nop\n"
#define LOAD			"ldr %1, [%3, #64 * \\line]\n"
#define STORE			"str %0, [%3, #64 * \\line]\n"
#define BRANCH_ON_LOW_BIT	"tbz %0, #0, 1f\n nop\n 1:\n"
#define FLUSH_LINE		"dc civac, %0\n dsb ish\n"
#elif defined(__powerpc64__)
#define HAVE_KNOWN_LOOPS true
#define LOOP(body)		"1:\n" body "addic. %0, %0, -1\n bne 1b\n"
#define TWO_ADDITIONS		"add %1, %1, %0\n add %2, %2, %0\n"
#define TWO_CYCLES		"add %1, %1, %0\n nop\n nop\n" /* an addition takes two */
#define TWO_BRANCHES		"cmpdi %0, 0\n bne 2f\n nop\n 2: nop\n b 3f\n nop\n 3:\n"
#define LOAD			"ld %1, 128 * \\line(%3)\n"
#define STORE			"std %0, 128 * \\line(%3)\n"
#define BRANCH_ON_LOW_BIT	"mtocrf 1, %0\n bns 7, 1f\n nop\n nop\n 1:\n"
#define FLUSH_LINE		"dcbf 0, %0\n sync\n"
#else
#define HAVE_KNOWN_LOOPS false
#define LOOP(body)		""
#define BRANCH_ON_LOW_BIT	""
#define FLUSH_LINE		""
#endif
#ifdef __powerpc64__
#define ACCESS_STRIDE		128
#define BASE_REGISTER		"b" /* not r0, which as a base means 0 */
#define CONDITIONS		"cr0", "cr7", "xer"
#else
#define ACCESS_STRIDE		64
#define BASE_REGISTER		"r"
#define CONDITIONS		"cc"
#endif
#define TIMES(count, body)	".rept " #count "\n" body ".endr\n"
#define EACH_LINE(body)		".irp line, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n" body ".endr\n"
/* clang-format on */

/* Operand 0 counts down, 1 and 2 are scratch, and 3 is @area. */
#define RUN_LOOP(iterations, area, body)                                    \
	do {                                                                \
		uint64_t left = (iterations), first = 0, second = 0;        \
		__asm__ volatile(LOOP(body)                                 \
				 : "+&r"(left), "+&r"(first), "+&r"(second) \
				 : BASE_REGISTER((void *)(area))            \
				 : CONDITIONS, "memory");                   \
	} while (0)

static inline void loop_instructions(uint64_t count)
{
	RUN_LOOP(count / INSTRUCTION_STEP, NULL, TIMES(4, TWO_ADDITIONS));
}

/* Each addition waits for the last. The no-ops tell cycles from instructions. */
static inline void loop_cycles(uint64_t count)
{
	RUN_LOOP(count / CYCLE_STEP, NULL, TIMES(8, TWO_CYCLES));
}

/* All are taken, since a Cortex-A53 counts no others, and all are predictable. */
static inline void loop_branches(uint64_t count)
{
	RUN_LOOP(count / BRANCH_STEP, NULL, TWO_BRANCHES);
}

/* @area has ACCESS_AREA bytes. */
static inline void loop_loads(uint64_t count, void *area)
{
	RUN_LOOP(count / ACCESS_STEP, area, EACH_LINE(LOAD));
}

static inline void loop_stores(uint64_t count, void *area)
{
	RUN_LOOP(count / ACCESS_STEP, area, EACH_LINE(STORE));
}

static inline uint64_t next_random(uint64_t *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}

/* @count branches that go either way by chance, so that about half are mispredicted. */
static inline void loop_random_branches(uint64_t count)
{
	static uint64_t seed = 0x9e3779b97f4a7c15;
	uint64_t state = seed;

	while (count--)
		__asm__ volatile(BRANCH_ON_LOW_BIT : : "r"(next_random(&state) >> 32) : CONDITIONS);
	seed = state;
}

/* Bound by latency, so that its speed does not depend on what the core's other thread does. */
static inline void loop_multiplications(uint64_t count)
{
	for (uint64_t product = 3; count; count--) {
		product *= product;
		__asm__ volatile("" : "+r"(product));
	}
}

static inline void flush_line(const void *address)
{
	__asm__ volatile(FLUSH_LINE : : "r"(address) : "memory");
}

/* Once a task has run for a second, NUMA balancing adds faults, unless it has its own policy. */
static inline void keep_numa_balancing_away(void)
{
	syscall(SYS_set_mempolicy, MPOL_LOCAL, NULL, 0);
}

/* Pages that fault one by one, which a huge page would not. NULL when out of memory. */
static inline char *map_fresh_pages(size_t count)
{
	size_t size = count * getpagesize();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	madvise(pages, size, MADV_NOHUGEPAGE);
	return pages;
}

/* A sanitizer's own accesses would fault too. */
__attribute__((no_sanitize("address"))) static inline void write_pages(volatile char *pages,
								       size_t count)
{
	for (size_t page = 0, size = getpagesize(); page < count; page++)
		pages[page * size] = 1;
}

static inline void read_pages(const volatile char *pages, size_t count)
{
	for (size_t page = 0, size = getpagesize(); page < count; page++)
		(void)pages[page * size];
}

#endif
