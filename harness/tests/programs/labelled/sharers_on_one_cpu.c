/*
 * Of four threads on two CPUs, the two with neighbouring counters happen to have the same.
 *
 * verdict: false-sharing
 * latent: yes
 * fields: counts[0] counts[1]
 */
#include "trial.h"

#include <stdatomic.h>

static atomic_long counts[2 * APART(long)] LINE;
static struct {
	atomic_long count LINE;
} own[2];

static void work(int id)
{
	atomic_long *count = id < 2 ? &counts[id * APART(long)] : &own[id - 2].count;

	keep_to_cpu(id / 2);
	REPEAT
		++*count;
}

int main(void)
{
	return run_threads(4, work);
}
