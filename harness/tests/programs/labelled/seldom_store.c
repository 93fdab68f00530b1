/*
 * Neighbouring words are stored once in 10,000 private atomic adds, whose time is not theirs.
 *
 * verdict: clean
 */
#include "trial.h"

#include <stdatomic.h>

static volatile long batches[2] LINE;
static struct {
	atomic_long count LINE;
} own[2];

static void work(int id)
{
	REPEAT {
		own[id].count++;
		if (!i)
			batches[id] = 1;
	}
}

int main(void)
{
	return run_threads(2, work);
}
