#include "c2c/judge/sharing_visit.h"

#include "base/array.h"

struct lm_sighting {
	uint64_t time;
	uint32_t cost;
	int32_t cpu;
	uint16_t offset;
	uint16_t width;
	uint16_t flags;
	uint8_t party;
};

/* Whether it stalls and whether it writes are coin tosses, so neither is a branch. */
void lm_visit_mark(struct lm_visit *visit, unsigned int line_size,
		   const struct lm_judge_access *access)
{
	const unsigned int widest_access = 64;
	uint64_t certain = lm_line_mask(line_size, access->offset, access->width ?: 1), vague = 0;
	bool writes = access->flags & LM_ACCESS_WRITE;

	visit->stalled |= certain & -(uint64_t)(access->cost > 0);
	visit->cost += access->cost;
	if (access->flags & LM_ACCESS_RECALLED)
		return;
	if (access->flags & LM_ACCESS_NIL_CHECK) {
		visit->checks_nil = true;
		certain = 0;
	} else if (access->flags & LM_ACCESS_INEXACT) {
		vague = certain;
		certain = 0;
	} else if (!access->width) {
		vague = lm_line_mask(line_size, access->offset, widest_access);
	}
	visit->touched |= certain;
	visit->vague |= vague;
	visit->written |= certain & -(uint64_t)writes;
	visit->vaguely_written |= vague & -(uint64_t)writes;
	visit->writes |= writes;
}

/* Hundreds of lines fill theirs at once, and a window is small: doubling would waste much. */
static int grow(struct lm_sightings *sightings)
{
	const size_t least_step = 8, longest_step = 128;
	size_t capacity =
		sightings->capacity + MIN(MAX(sightings->capacity, least_step), longest_step);
	struct lm_sighting *all = reallocarray(sightings->all, capacity, sizeof(*all));

	if (!all)
		return -ENOMEM;
	sightings->all = all;
	sightings->capacity = capacity;
	return 0;
}

int lm_sightings_add(struct lm_sightings *sightings, const struct lm_judge_access *access,
		     size_t party)
{
	if (sightings->count == sightings->capacity && grow(sightings))
		return -ENOMEM;
	sightings->all[sightings->count++] = (struct lm_sighting){
		.time = access->time,
		.cost = MIN(access->cost, UINT32_MAX),
		.cpu = access->cpu,
		.offset = access->offset,
		.width = access->width,
		.flags = access->flags,
		.party = party,
	};
	return 0;
}

int lm_sightings_enter(struct lm_sightings *sightings, unsigned int line_size,
		       struct lm_window *window)
{
	if (!sightings->count)
		return 0;
	if (lm_array_reserve(&window->visits, &window->visit_capacity,
			     window->visit_count + sightings->count, sizeof(*window->visits)))
		return -ENOMEM;
	memset(&window->visits[window->visit_count], 0, sightings->count * sizeof(*window->visits));
	for (size_t i = 0; i < sightings->count; i++) {
		const struct lm_sighting *seen = &sightings->all[i];
		struct lm_visit *visit = &window->visits[window->visit_count];

		visit->first = visit->last = lm_window_next_time(window, seen->time);
		visit->cpu = seen->cpu;
		visit->party = seen->party;
		visit->kind = LM_VISIT_HARDWARE;
		lm_visit_mark(visit, line_size,
			      &(struct lm_judge_access){ .cost = seen->cost,
							 .offset = seen->offset,
							 .width = seen->width,
							 .flags = seen->flags });
		window->visit_count++;
	}
	sightings->count = 0;
	return 0;
}
