/*
 * A thread keeps reading a setting through a global pointer, beside a count that is seldom written.
 *
 * verdict: false-sharing
 */
#include "trial.h"

static struct config {
	volatile long limit;
	volatile long reloads;
} *volatile config LINE;

static void work(int id)
{
	unsigned int state = 1;

	if (id) {
		REPEAT
			state += config->limit;
	} else {
		REPEAT {
			for (int step = 0; step < 50; step++)
				state = next_random(state);
			config->reloads = state;
		}
	}
}

int main(void)
{
	config = aligned_alloc(64, 64);
	return !config || run_threads(2, work);
}
