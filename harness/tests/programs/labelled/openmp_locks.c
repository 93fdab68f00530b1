/*
 * Only the runtime's code touches these neighbouring locks, but they are the program's.
 *
 * verdict: false-sharing
 * fields: locks[0] locks[1]
 */
#include "trial.h"

#include <omp.h>

static omp_lock_t locks[2] LINE;

int main(void)
{
#pragma omp parallel for num_threads(2) schedule(static, 1)
	for (int id = 0; id < 2; id++) {
		omp_init_lock(&locks[id]);
		REPEAT {
			omp_set_lock(&locks[id]);
			omp_unset_lock(&locks[id]);
		}
	}
	return 0;
}
