/*
 * Each task has a counter of its own, and runs on whichever thread is free.
 *
 * verdict: false-sharing
 * findings: 1
 */
#include "trial.h"

#include <stdatomic.h>

static atomic_long done[8 * APART(long)] LINE;

int main(void)
{
	for (double end = seconds() + 2 * RUN_TIME; seconds() < end;) {
#pragma omp parallel for num_threads(2) schedule(dynamic)
		for (int task = 0; task < 8; task++)
			for (int i = 0; i < 4000; i++)
				done[task * APART(long)]++;
	}
	return 0;
}
