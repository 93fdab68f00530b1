/*
 * Threads take the next few elements of an array whenever they are free.
 *
 * verdict: false-sharing
 * findings: 1
 */
#include "trial.h"

#define LENGTH 40000

static volatile float sums[LENGTH] LINE;

int main(void)
{
	for (double end = seconds() + 2 * RUN_TIME; seconds() < end;) {
#pragma omp parallel for num_threads(2) schedule(dynamic, FIXED ? 1024 : 1)
		for (int i = 0; i < LENGTH; i++)
			for (int term = 0; term < 50; term++)
				sums[i] += 1;
	}
	return 0;
}
