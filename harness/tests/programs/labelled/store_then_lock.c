/*
 * A plain store under a lock of the thread's own. The unlock waits for it.
 *
 * verdict: false-sharing
 * fields: stamps[0] stamps[1]
 * cost: 0.3
 */
#include "trial.h"

static struct {
	pthread_mutex_t lock LINE;
} shards[2];
static volatile long stamps[2 * APART(long)] LINE;

static void work(int id)
{
	REPEAT {
		pthread_mutex_lock(&shards[id].lock);
		stamps[id * APART(long)] = i;
		pthread_mutex_unlock(&shards[id].lock);
	}
}

int main(void)
{
	return run_threads(2, work);
}
