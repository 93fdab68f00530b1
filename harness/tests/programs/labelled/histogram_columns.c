/*
 * Each thread has its own count in every bin of a large histogram, and goes to bins at random.
 *
 * verdict: false-sharing
 * findings: 1
 * stride: 4
 */
#include "trial.h"

#define BINS 16384

static volatile int counts[2 * BINS] LINE;

static void work(int id)
{
	unsigned int state = id;

	REPEAT {
		unsigned int bin = (state = next_random(state)) >> 18;

		counts[FIXED ? id * BINS + bin : bin * 2 + id]++;
	}
}

int main(void)
{
	return run_threads(2, work);
}
