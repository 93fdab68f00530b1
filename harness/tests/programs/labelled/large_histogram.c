/*
 * Both threads count in every bin of a large histogram, at random.
 *
 * verdict: clean
 */
#include "trial.h"

#include <stdatomic.h>

static atomic_int bins[16384] LINE;

static void work(int id)
{
	unsigned int state = id;

	REPEAT_FOR(2 * RUN_TIME)
		bins[(state = next_random(state)) >> 18]++;
}

int main(void)
{
	return run_threads(2, work);
}
