/*
 * Tiny parallel regions with padded sums, so that all contention is on the runtime's own lines.
 *
 * verdict: clean
 * outcome: clean
 */
#include "trial.h"

static struct {
	volatile double sum LINE;
} partial[2];

int main(void)
{
	for (double end = seconds() + RUN_TIME; seconds() < end;) {
#pragma omp parallel for num_threads(2) schedule(static, 1)
		for (int id = 0; id < 2; id++)
			for (int i = 0; i < 1000; i++)
				partial[id].sum += i;
	}
	return 0;
}
