/* What times each part of a file holds, which tells a reader how long a record must wait. */
#ifndef LM_RECORD_STRETCH_H
#define LM_RECORD_STRETCH_H

#include "base/array.h"
#include "language.h"

#define LM_STRETCH_SIZE (128 << 10)

/* A stretch of a file, as seen by looking ahead. */
struct lm_stretch {
	uint64_t end; /* its offset */
	uint64_t floor; /* no record from its start to the end of the file is older */
	uint64_t newest;
	bool ordered;
};

struct lm_stretch_list {
	struct lm_stretch *at;
	size_t count, capacity;
};

static inline void lm_stretch_add_time(struct lm_stretch *stretch, uint64_t time)
{
	stretch->ordered &= time >= stretch->newest;
	stretch->newest = MAX(stretch->newest, time);
	stretch->floor = MIN(stretch->floor, time);
}

/* Notes a record's time in the stretch that holds it. Returns false when out of memory. */
static inline bool lm_stretch_note(struct lm_stretch_list *list, uint64_t offset, uint64_t time)
{
	struct lm_stretch *stretch = list->count ? &list->at[list->count - 1] : NULL;

	if (!stretch || offset >= stretch->end) {
		stretch =
			lm_array_append(&list->at, &list->count, &list->capacity, sizeof(*stretch));
		if (!stretch)
			return false;
		*stretch = (struct lm_stretch){ .end = offset + LM_STRETCH_SIZE,
						.floor = UINT64_MAX,
						.ordered = true };
	}
	if (time)
		lm_stretch_add_time(stretch, time);
	return true;
}

static inline void lm_stretches_release(struct lm_stretch_list *list)
{
	free(list->at);
	*list = (struct lm_stretch_list){ 0 };
}

#endif
