/* Clocks, and deadlines on the monotonic one. */
#ifndef LINESMAN_CLOCK_H
#define LINESMAN_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS 1000000

static inline uint64_t timespec_nanoseconds(struct timespec time)
{
	return (uint64_t)time.tv_sec * 1000 * NS_PER_MS + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return timespec_nanoseconds(now);
}

static inline uint64_t monotonic_nanoseconds(void)
{
	return clock_nanoseconds(CLOCK_MONOTONIC);
}

static inline double monotonic_seconds(void)
{
	return (double)monotonic_nanoseconds() / 1e9;
}

/* When a timeout that starts now runs out; UINT64_MAX for a negative one. */
static inline uint64_t deadline_after(int timeout_ms)
{
	return timeout_ms < 0 ? UINT64_MAX
			      : monotonic_nanoseconds() + (uint64_t)timeout_ms * NS_PER_MS;
}

/* What is left of it, rounded up, as poll() takes it. */
static inline int milliseconds_until(uint64_t deadline)
{
	uint64_t now = monotonic_nanoseconds();

	if (deadline == UINT64_MAX)
		return -1;
	return deadline > now ? (int)((deadline - now + NS_PER_MS - 1) / NS_PER_MS) : 0;
}

#endif
