/*
 * Threads claim the next of 24 accounts, update its two fields for some microseconds, and go on.
 *
 * verdict: false-sharing
 * findings: 1
 */
#include "trial.h"

#include <stdatomic.h>

#define ACCOUNTS 24

static struct {
	atomic_int count;
	atomic_int sum;
} accounts[ACCOUNTS * APART(long)] LINE;
static atomic_uint ticket LINE;

static void work(int id)
{
	for (double end = seconds() + 2 * RUN_TIME; seconds() < end;) {
		size_t account = ticket++ % ACCOUNTS * APART(long);

		for (int i = 0; i < 1000; i++) {
			accounts[account].count++;
			accounts[account].sum += id;
		}
	}
}

int main(void)
{
	return run_threads(2, work);
}
