#include "recorder/custom_tally.h"

#include "base/memory.h"

#include <errno.h>
#include <search.h>
#include <string.h>

void custom_tallies_release(struct custom_tallies *tallies)
{
	tdestroy(tallies->tree, free);
	free(tallies->all);
}

/* Every charge has a site, if only an empty one. */
uint64_t custom_tallies_total(const struct custom_tallies *tallies, size_t metric)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < tallies->count; i++)
		sum += tallies->all[i]->place.tid ? 0 : tallies->all[i]->amounts[metric];
	return sum;
}

static int compare_places(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct custom_place));
}

/* NULL when out of memory. */
static struct custom_tally *add_to(struct custom_tallies *tallies, const struct custom_place *place,
				   const struct lm_charge *charge)
{
	size_t metrics = lm_custom_event_of(charge->instance)->metric_count;
	struct custom_tally **node = tsearch(place, &tallies->tree, compare_places);

	if (!node)
		return NULL;
	/* A new node points at @place, until a tally that starts with the same bytes replaces it.
	 */
	if ((const void *)*node == place) {
		*node = xcalloc(1, sizeof(**node) + metrics * sizeof(uint64_t));
		(*node)->place = *place;
		*APPEND(tallies->all, tallies->count) = *node;
	}
	(*node)->amounts[charge->metric] += charge->amount;
	return *node;
}

/* The user's part of the chain that the kernel found by frame pointers. */
static size_t copy_user_chain(const struct lm_sample *sample, uint64_t chain[CUSTOM_FRAME_LIMIT])
{
	size_t depth = 0, at = 0;

	while (at < sample->callchain_count && sample->callchain[at] != (uint64_t)PERF_CONTEXT_USER)
		at++;
	while (++at < sample->callchain_count && depth < CUSTOM_FRAME_LIMIT)
		chain[depth++] = sample->callchain[at];
	return depth;
}

/* Frame pointers serve where unwinding tables do not. A chain ends where it leaves the code. */
static struct custom_place site_of(struct lm_resolver *resolver, const struct lm_sample *sample)
{
	uint64_t chain[CUSTOM_FRAME_LIMIT];
	size_t depth = lm_resolver_unwind(resolver, sample, chain, CUSTOM_FRAME_LIMIT);
	struct custom_place site = { 0 };

	if (depth < 2)
		depth = copy_user_chain(sample, chain);
	for (size_t i = 0; i < depth; i++) {
		/* A return address is that of the instruction after the call. */
		struct custom_frame frame = { .address = chain[i] - (i > 0) };

		frame.mapping = lm_resolver_find(resolver, PERF_RECORD_MISC_USER, sample->pid,
						 frame.address);
		if (!frame.mapping)
			break;
		site.frames[i] = frame;
	}
	return site;
}

int custom_tallies_add(void *user, const struct lm_charge *charge, struct lm_error *err)
{
	struct custom_tallies *tallies = user;
	struct lm_resolver *resolver = tallies->resolver;
	struct custom_place thread = { .pid = charge->where->pid, .tid = charge->where->tid };
	struct custom_place site;
	struct custom_tally *tally;

	if (tallies->cpus &&
	    lm_cpu_map_index(tallies->cpus, (struct lm_cpu){ (int)charge->where->cpu }) < 0)
		return 0;
	site = site_of(resolver, charge->where);
	tally = add_to(tallies, &site, charge);
	if (tally && thread.tid > 0 && (tally = add_to(tallies, &thread, charge)))
		tally->thread_name = lm_resolver_thread_name(resolver, thread.tid);
	return tally ? 0 : LM_FAIL(err, -ENOMEM, "out of memory");
}
