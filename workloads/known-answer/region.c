/* Runs a known amount of work in a region, alone or with threads and descendants. */
#include "known-answer/scenarios.h"
#include "known_loops.h"
#include "support/arguments.h"
#include "support/threads.h"
#include "support/truth.h"

#include <sys/wait.h>

long count_or(long usual, long step)
{
	return ((options.count ?: usual) + step - 1) / step * step;
}

struct job {
	void (*work)(uint64_t amount);
	uint64_t amount;
};

static void *do_job(void *job)
{
	((struct job *)job)->work(((struct job *)job)->amount);
	return NULL;
}

/* Each child forks the next, so that all but the first inherit from an heir. */
static void do_in_descendants(struct job *job, long generations)
{
	for (long generation = 0; generation < generations; generation++) {
		pid_t child = fork();
		int status;

		if (child < 0)
			die("cannot fork: %m");
		if (child == 0) {
			do_job(job);
			continue;
		}
		if (waitpid(child, &status, 0) < 0 || status)
			die("a child failed");
		if (generation == 0)
			return;
		break;
	}
	if (generations)
		_exit(0);
}

void run_region(const char *name, void (*work)(uint64_t amount), uint64_t amount)
{
	struct job job = { work, amount };
	pthread_t helpers[MOST_HELPERS];
	long started = options.threads;

	/* A rehearsal faults in the code. */
	work(COMMON_STEP);
	truth_begin();
	for (long i = 0; i < started; i++)
		helpers[i] = start_thread(do_job, &job);
	work(amount);
	for (long i = 0; i < started; i++)
		pthread_join(helpers[i], NULL);
	do_in_descendants(&job, options.children);
	truth_end();
	truth_value(name, amount * (1 + options.threads + options.children));
}
