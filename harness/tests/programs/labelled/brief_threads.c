/*
 * New threads for every third of a millisecond, which is less than a tick.
 *
 * verdict: false-sharing
 * fields: done[0] done[1]
 * parallel: no
 */
#include "trial.h"

#include <stdatomic.h>

static atomic_long done[2 * APART(long)] LINE;

static void work(int id)
{
	for (double end = seconds() + 0.0003; seconds() < end;)
		for (int i = 0; i < 200; i++)
			done[id * APART(long)]++;
}

int main(void)
{
	for (int round = 0; round < 1000; round++)
		run_threads(2, work);
	return 0;
}
