/*
 * An atomic add until a flag is set. Compilers enter the loop at the flag, where the ticks land.
 *
 * verdict: false-sharing
 * fields: counts[0] counts[1]
 * options: --no-watchpoints
 */
#include "trial.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_long counts[2] LINE;
static volatile int stop LINE;

static void work(int id)
{
	if (id == 2) {
		usleep(RUN_TIME * 1e6);
		stop = 1;
	} else if (id) {
		while (!stop)
			counts[1]++;
	} else {
		while (!stop)
			counts[0]++;
	}
}

int main(void)
{
	return run_threads(3, work);
}
