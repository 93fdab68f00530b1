/*
 * A function stores a heartbeat, and another then adds to a private counter, which waits for it.
 *
 * verdict: false-sharing
 * fields: beats[0] beats[1]
 * cost: 0.3
 */
#include "trial.h"

#include <stdatomic.h>

static volatile int beats[2] LINE;
static struct {
	atomic_long count LINE;
} own[2];

static __attribute__((noinline)) void beat(int id, int value)
{
	beats[id] = value;
}

static __attribute__((noinline)) void count(int id)
{
	own[id].count++;
}

static void work(int id)
{
	REPEAT {
		beat(id, i);
		count(id);
	}
}

int main(void)
{
	return run_threads(2, work);
}
