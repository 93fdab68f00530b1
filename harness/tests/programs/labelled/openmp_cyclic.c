/*
 * Threads take alternate elements of an array in which hardly any line gets two ticks.
 *
 * verdict: false-sharing
 * findings: 1
 * stride: 8
 * cost: 0.15
 */
#include "trial.h"

#define LENGTH 300000

static double sums[LENGTH] LINE;

int main(void)
{
	for (double end = seconds() + RUN_TIME; seconds() < end;) {
#pragma omp parallel for num_threads(2) schedule(static, FIXED ? 512 : 1)
		for (int i = 0; i < LENGTH; i++)
			*(volatile double *)&sums[i] += i;
	}
	return 0;
}
