/*
 * Times a chain of multiplications on every core. All run at once, so that all have the same turbo
 * limit, and the chain is bound by latency, so that a core's other thread hardly slows it.
 */
#include "support/arguments.h"
#include "support/samples.h"
#include "support/threads.h"
#include "support/timeline.h"
#include "support/together.h"
#include "support/truth.h"

#include <math.h>

#define ROUND_NANOSECONDS (20ULL * NS_PER_MS)
#define BURST 50000 /* multiplications between two readings of the clock */
#define FACTOR 0x9e3779b97f4a7c15 /* odd, so that no wrong bit is ever lost */

static struct core {
	struct samples nanoseconds;
	long wrong; /* bursts */
} cores[CORE_LIMIT];

static uint64_t multiply(void)
{
	uint64_t product = 1;

	for (int i = 0; i < BURST; i++) {
		product *= FACTOR;
		__asm__ volatile("" : "+r"(product));
	}
	return product;
}

/* The same power by squaring, which shares no operands with the chain. */
static uint64_t right_product(void)
{
	uint64_t product = 1, square = FACTOR;

	for (int exponent = BURST; exponent; exponent /= 2, square *= square)
		product *= exponent % 2 ? square : 1;
	return product;
}

/* A sample is the best burst of its round, which no interrupt has touched. */
static void time_core(void *job, int index)
{
	struct core core = { 0 };
	uint64_t right = right_product(), now = monotonic_nanoseconds();

	(void)job;
	for (int round = 0; round < ROUNDS; round++) {
		double best = INFINITY;

		for (uint64_t start = now; now - start < ROUND_NANOSECONDS;) {
			uint64_t before = now;

			core.wrong += multiply() != right;
			now = monotonic_nanoseconds();
			best = fmin(best, (double)(now - before) / BURST);
		}
		core.nanoseconds.of_round[round] = best;
	}
	cores[index] = core;
}

static void speeds(void)
{
	static int cpus[CORE_LIMIT];
	static double bests[CORE_LIMIT];
	int count = pick_cores(cpus, CORE_LIMIT, -1), slowest = 0;
	long wrong = 0;

	start_timing();
	run_together(cpus, count, time_core, NULL);
	for (int i = 0; i < count; i++) {
		state_samples(&cores[i].nanoseconds, "cpu%d", cpus[i]);
		bests[i] = least(&cores[i].nanoseconds);
		slowest = bests[i] > bests[slowest] ? i : slowest;
		wrong += cores[i].wrong;
	}
	truth_value("slowest", bests[slowest]);
	truth_value("slowest_cpu", cpus[slowest]);
	median(bests, count);
	/* The faster of two middle ones: if one socket of two is slow, the other is the measure. */
	truth_value("usual", bests[(count - 1) / 2]);
	truth_value("wrong", (double)wrong);
	if (!wrong)
		had_the_machine();
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "speeds", speeds }, { 0 } };
	static const struct setting settings[] = { BUSY_SETTING, { 0 } };

	return run_scenario(argc, argv, scenarios, settings);
}
