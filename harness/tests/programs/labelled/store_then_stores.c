/*
 * One store to a shared line, and then enough private ones to fill the store buffer.
 *
 * verdict: false-sharing
 * fields: steps[0] steps[1]
 * cost: 0.2
 */
#include "trial.h"

static volatile long steps[2 * APART(long)] LINE;

static void work(int id)
{
	volatile long notes[32];

	REPEAT {
		steps[id * APART(long)] = i;
#pragma GCC unroll 32
		for (int note = 0; note < 32; note++)
			notes[note] = i;
	}
	(void)notes[0];
}

int main(void)
{
	return run_threads(2, work);
}
