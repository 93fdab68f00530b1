/* Reading a hardware counter without a system call. A workload and the `self` probe do it. */
#ifndef LINESMAN_USER_COUNTER_H
#define LINESMAN_USER_COUNTER_H

#include <linux/perf_event.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#define REGISTER_ATTEMPTS 1000000
#define USER_COUNTERS_LACK "reading counters from user space is built for x86-64 and arm64 only"

#if defined(__x86_64__)
#define HAVE_USER_COUNTERS true
#define USER_COUNTER_CONFIG1 0

static inline uint64_t read_register(uint32_t index)
{
	return __builtin_ia32_rdpmc((int)index);
}
#elif defined(__aarch64__)
#define HAVE_USER_COUNTERS true
#define USER_COUNTER_CONFIG1 (1 << 1) /* the PMU's rdpmc term */

#define COUNTER(n)                                                            \
	case n:                                                               \
		__asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(value)); \
		break
#define TEN_COUNTERS(tens) \
	COUNTER(tens##0);  \
	COUNTER(tens##1);  \
	COUNTER(tens##2);  \
	COUNTER(tens##3);  \
	COUNTER(tens##4);  \
	COUNTER(tens##5);  \
	COUNTER(tens##6);  \
	COUNTER(tens##7);  \
	COUNTER(tens##8);  \
	COUNTER(tens##9)

/* A register's name is part of the instruction. 31 is the cycle counter, 32 the instructions'. */
static inline uint64_t read_register(uint32_t index)
{
	uint64_t value;

	switch (index) {
		TEN_COUNTERS();
		TEN_COUNTERS(1);
		TEN_COUNTERS(2);
		COUNTER(30);
	case 31:
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
		break;
	default:
		__asm__ volatile("mrs %0, s3_3_c9_c4_0" : "=r"(value));
	}
	return value;
}
#else
#define HAVE_USER_COUNTERS false
#define USER_COUNTER_CONFIG1 0
#define read_register(index) 0
#endif

/* The protocol of struct perf_event_mmap_page. NAN if the counter is never on the PMU. */
static inline double read_in_user_space(const volatile struct perf_event_mmap_page *page)
{
	for (int attempt = 0; attempt < REGISTER_ATTEMPTS; attempt++) {
		uint32_t sequence = page->lock, index = page->index;
		unsigned int unused_bits = 64 - page->pmc_width;
		int64_t count = page->offset;

		if (!index || !page->cap_user_rdpmc)
			continue;
		count +=
			(int64_t)((uint64_t)read_register(index - 1) << unused_bits) >> unused_bits;
		if (page->lock == sequence)
			return count;
	}
	return NAN;
}

#endif
