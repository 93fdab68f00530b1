/*
 * Both threads add to both counters, to one of them twenty times as often.
 *
 * verdict: true-sharing
 */
#include "trial.h"

#include <stdatomic.h>

static atomic_long counts[2] LINE;

static void work(int id)
{
	REPEAT
		counts[i % 20 == id]++;
}

int main(void)
{
	return run_threads(2, work);
}
