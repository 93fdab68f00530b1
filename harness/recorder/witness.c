#include "recorder/witness.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <sys/resource.h>

/* Room for a hundred execs. More would take locked memory from the rings that measure. */
#define RING_SIZE (64 << 10)
/* Each thread takes a descriptor for each CPU. The events that measure need the rest. */
#define DESCRIPTOR_SHARE 4

static int ignore(void *user, const struct lm_record *record, struct lm_error *err)
{
	(void)user, (void)record, (void)err;
	return 0;
}

static bool has_room_for(const struct lm_thread_map *threads)
{
	size_t count = lm_thread_map_count(threads);
	struct rlimit files = { 0 };

	getrlimit(RLIMIT_NOFILE, &files);
	return count == 1 ||
	       count * sysconf(_SC_NPROCESSORS_ONLN) <= files.rlim_max / DESCRIPTOR_SHARE;
}

void witness_open(struct witness *witness, const struct lm_context *context,
		  struct lm_target *target, bool no_inherit)
{
	LM_OPTIONS(lm_sampler_options, options, .tracking = LM_TRACK_EXECS, .ring_size = RING_SIZE,
		   .no_inherit = no_inherit);

	/* Events on whole CPUs are never detached. */
	if (!lm_target_threads(target))
		return;
	if (!has_room_for(lm_target_threads(target))) {
		print_warning("`ulimit -Hn` leaves no room to watch these threads for privileged "
			      "programs, which are not measured");
		return;
	}
	if (lm_recording_new(&witness->recording, NULL) ||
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
