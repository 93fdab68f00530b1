#include "recorder/witness.h"

#include "base/memory.h"

/* Room for a hundred execs. More would take locked memory from the rings that measure. */
#define RING_SIZE (64 << 10)
/* Each thread takes a descriptor for each CPU, which the events that measure need more. */
#define MOST_ATTACHED_EVENTS 512

static int ignore(void *user, const struct lm_record *record, struct lm_error *err)
{
	(void)user, (void)record, (void)err;
	return 0;
}

static bool is_worth_watching(const struct lm_target *target)
{
	const struct lm_thread_map *threads = lm_target_threads(target);
	size_t count = threads ? lm_thread_map_count(threads) : 0;

	/* Events on whole CPUs are never detached. */
	return count == 1 ||
	       (count && count * sysconf(_SC_NPROCESSORS_ONLN) <= MOST_ATTACHED_EVENTS);
}

void witness_open(struct witness *witness, const struct lm_context *context,
		  struct lm_target *target, bool no_inherit)
{
	LM_OPTIONS(lm_sampler_options, options, .tracking = LM_TRACK_EXECS, .ring_size = RING_SIZE,
		   .no_inherit = no_inherit);

	if (!is_worth_watching(target) || lm_recording_new(&witness->recording, NULL) ||
	    lm_sampler_new(context, target, witness->recording, &options, &witness->sampler,
			   NULL) ||
	    lm_sampler_open(witness->sampler, NULL) ||
	    lm_sampler_start(witness->sampler, (struct lm_sink){ .deliver = ignore }, NULL))
		witness_close(witness);
}

void witness_close(struct witness *witness)
{
	lm_sampler_free(TAKE(witness->sampler));
	lm_recording_free(TAKE(witness->recording));
}

int witness_fd(const struct witness *witness)
{
	return witness->sampler ? lm_sampler_fd(witness->sampler) : -1;
}

void witness_drain(struct witness *witness)
{
	if (witness->sampler && lm_sampler_drain(witness->sampler, NULL))
		witness_close(witness);
}

int witness_finish(struct witness *witness, struct lm_error *err)
{
	if (!witness->sampler || lm_sampler_finish(witness->sampler, NULL))
		return 0;
	return lm_sampler_check_attached(witness->sampler, err);
}
