#include "sample/pauses.h"

#include "base/array.h"
#include "language.h"

static bool is_paused(const struct lm_pauses *pauses)
{
	return pauses->count && pauses->all[pauses->count - 1].until == UINT64_MAX;
}

int lm_pauses_begin(struct lm_pauses *pauses, uint64_t now)
{
	if (is_paused(pauses))
		return 0;
	if (lm_array_reserve(&pauses->all, &pauses->capacity, pauses->count + 1,
			     sizeof(*pauses->all)))
		return -ENOMEM;
	pauses->all[pauses->count++] = (struct lm_pause){ now, UINT64_MAX };
	return 0;
}

void lm_pauses_end(struct lm_pauses *pauses, uint64_t now)
{
	if (is_paused(pauses))
		pauses->all[pauses->count - 1].until = now;
}

/* Records are recent, so the search starts at the end. */
uint64_t lm_time_outside_pauses(const struct lm_pauses *pauses, uint64_t from, uint64_t until)
{
	uint64_t time = until - from;

	for (size_t i = pauses->count; i-- > 0 && pauses->all[i].until > from;)
		if (pauses->all[i].from < until)
			time -= MIN(pauses->all[i].until, until) - MAX(pauses->all[i].from, from);
	return time;
}
