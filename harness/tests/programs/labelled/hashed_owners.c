/*
 * Each element of an array belongs to one thread, by a hash of its index.
 *
 * verdict: false-sharing
 * findings: 1
 */
#include "trial.h"

#define LENGTH 32768

static volatile long totals[LENGTH] LINE;

static void work(int id)
{
	static int mine[2][LENGTH] LINE;
	unsigned int state = 1, count = 0;

	for (int index = 0; index < LENGTH; index++)
		if ((state = next_random(state)) >> 31 == (unsigned int)id)
			mine[id][count++] = index;
	for (double end = seconds() + 2 * RUN_TIME; seconds() < end;)
		for (unsigned int i = 0; i < count; i++)
			totals[mine[id][i]]++;
}

int main(void)
{
	return run_threads(2, work);
}
