#include "support/crew.h"

#include "support/arguments.h"
#include "support/crowding.h"
#include "support/threads.h"
#include "support/timeline.h"
#include "support/truth.h"

#include <sys/param.h>

static struct {
	struct member *members;
	struct timeline timelines[CREW_LIMIT];
	uint64_t operations;
	uint64_t crowding_starts[2]; /* just before the work and just after; 0 if not asked for */
	double crowding;
	pthread_barrier_t barrier;
} crew;

static void note_crowding(const struct member *member, uint64_t start)
{
	bool leader = member == crew.members;
	double crowding = start ? measure_crowding(start, leader) : 0;

	if (leader)
		crew.crowding = MAX(crew.crowding, crowding);
}

static void *serve(void *argument)
{
	struct member *member = argument;
	uint64_t wanted = crew.operations ?: UINT64_MAX, now;
	struct timeline timeline;
	uint32_t done;

	pin_to_cpu(member->cpu);
	truth_thread(member->name, member->cpu);
	pthread_barrier_wait(&crew.barrier); /* all are ready */
	pthread_barrier_wait(&crew.barrier); /* the region has begun */
	timeline = crew.timelines[member - crew.members];
	note_crowding(member, crew.crowding_starts[0]);
	now = clock_nanoseconds(CLOCK_MONOTONIC);
	do {
		done = member->work(member, MIN(wanted - member->done, CHUNK_OPERATIONS), now);
		member->done += done;
		now = clock_nanoseconds(CLOCK_MONOTONIC);
	} while (timeline_note(&timeline, now, done) && member->done < wanted);
	note_crowding(member, crew.crowding_starts[1]);
	return NULL;
}

static void state_outcome(int count, const struct crew_plan *plan)
{
	double overlap = timeline_overlap(crew.timelines, count);

	truth_value("threads", count);
	for (int i = 0; i < count; i++) {
		if (crew.members[i].done < crew.operations) {
			truth_unmet("%ld operations took over %ld ms: other work had the CPUs",
				    plan->operations, plan->milliseconds);
			return;
		}
	}
	if (plan->operations)
		return;
	truth_value("overlap", overlap);
	if (plan->crowding)
		truth_value("crowding", crew.crowding);
	truth_value("nanoseconds", timeline_nanoseconds_per_operation(crew.timelines, count));
	if (overlap * 100 < (double)plan->overlap)
		truth_unmet(
			"the threads all ran for only %.0f%% of the time, not %ld%%: other work "
			"had the CPUs",
			overlap * 100, plan->overlap);
}

void run_crew(struct member *members, int count, const struct crew_plan *plan)
{
	pthread_t threads[CREW_LIMIT];
	uint64_t start;

	if (plan->crowding && plan->operations)
		die("crowding=1 needs a run of a set time; leave out operations= and handoffs=");
	crew.members = members;
	crew.operations = plan->operations;
	pthread_barrier_init(&crew.barrier, NULL, count + 1);
	for (int i = 0; i < count; i++) {
		crew.timelines[i] = timeline_new(plan->milliseconds);
		threads[i] = start_thread(serve, &members[i]);
	}
	pthread_barrier_wait(&crew.barrier);
	truth_begin();
	start = clock_nanoseconds(CLOCK_MONOTONIC);
	if (plan->crowding) {
		crew.crowding_starts[0] = start;
		start += CROWDING_NANOSECONDS;
		crew.crowding_starts[1] = start + (uint64_t)plan->milliseconds * 1000000;
	}
	for (int i = 0; i < count; i++)
		crew.timelines[i].start = start;
	pthread_barrier_wait(&crew.barrier);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	truth_end();
	state_outcome(count, plan);
}
