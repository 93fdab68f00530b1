/* Sorts samples into arrays: what one instruction goes through, with others that go there too. */
#include "c2c/judge/weave.h"

#include "base/array.h"
#include "language.h"

#include <linesman/base.h>

/* Fewer lines than this get enough ticks each to be judged singly. */
#define LEAST_LINES 8
#define LEAST_SAMPLES 32
/* An array ends at a gap that is so many times the usual one between its samples, and a page. */
#define GAP_FACTOR 32
#define LEAST_GAP 4096

/* Samples of one instruction, in order of position. */
struct stretch {
	const struct lm_weave_sample *first;
	const struct lm_weave_sample *last;
};

struct search {
	unsigned int line_size;
	lm_weave_handler *found;
	void *user;
	struct stretch *stretches;
	size_t stretch_count;
	size_t stretch_capacity;
	const struct lm_weave_sample *hits; /* by position */
	size_t hit_count;
	double *gaps; /* these two have room for every sample */
	struct lm_weave_sample *array;
};

/* Hits come last, and only by position. */
static int by_instruction(const void *a, const void *b)
{
	const struct lm_weave_sample *left = a, *right = b;

	return COMPARE(left->watched, right->watched) ?: COMPARE(left->memory, right->memory) ?:
	       (left->watched ? 0 : COMPARE(left->ip, right->ip)) ?:
	       COMPARE(left->position, right->position) ?: COMPARE(left->time, right->time);
}

static int by_start(const void *a, const void *b)
{
	const struct stretch *left = a, *right = b;

	return COMPARE(left->first->memory, right->first->memory) ?:
	       COMPARE(left->first->position, right->first->position) ?:
	       COMPARE(left->first, right->first);
}

/* A tick's writes come before its reads. */
static int by_time(const void *a, const void *b)
{
	const struct lm_weave_sample *left = a, *right = b;

	return COMPARE(left->time, right->time) ?: COMPARE(left->tid, right->tid) ?:
	       COMPARE(right->writes, left->writes) ?: COMPARE(left->position, right->position);
}

static int add_stretch(struct search *search, struct stretch stretch)
{
	struct stretch *added;
	size_t lines = 1;

	for (const struct lm_weave_sample *at = stretch.first; at < stretch.last; at++)
		lines += (at[0].position ^ at[1].position) >= search->line_size;
	if (lines < LEAST_LINES)
		return 0;
	added = lm_array_append(&search->stretches, &search->stretch_count,
				&search->stretch_capacity, sizeof(*added));
	if (!added)
		return -ENOMEM;
	*added = stretch;
	return 0;
}

/* Cuts one instruction's samples where it goes on to another array. */
static int cut_at_gaps(struct search *search, const struct lm_weave_sample *samples, size_t count)
{
	size_t gap_count = 0, first = 0;
	double widest;

	for (size_t i = 1; i < count; i++)
		if (samples[i].position != samples[i - 1].position)
			search->gaps[gap_count++] = samples[i].position - samples[i - 1].position;
	if (gap_count + 1 < LEAST_LINES)
		return 0;
	widest = LEAST_GAP + GAP_FACTOR * lm_quantile(search->gaps, gap_count, 0.5);
	for (size_t i = 1; i <= count; i++) {
		if (i < count && (double)(samples[i].position - samples[i - 1].position) <= widest)
			continue;
		if (add_stretch(search, (struct stretch){ &samples[first], &samples[i - 1] }))
			return -ENOMEM;
		first = i;
	}
	return 0;
}

/* A tick's accesses are not independent evidence, so one of them is kept. Returns how many. */
static size_t gather_ticks(struct lm_weave_sample *array, const struct stretch *stretches,
			   size_t count, bool only_writes)
{
	size_t all = 0, kept = 0;

	for (size_t i = 0; i < count; i++)
		for (const struct lm_weave_sample *at = stretches[i].first; at <= stretches[i].last;
		     at++)
			if (at->writes || !only_writes)
				array[all++] = *at;
	qsort(array, all, sizeof(*array), by_time);
	for (size_t i = 0; i < all; i++)
		if (!kept || array[i].time != array[kept - 1].time ||
		    array[i].tid != array[kept - 1].tid)
			array[kept++] = array[i];
	return kept;
}

static bool try_hits(struct search *search, size_t count, struct lm_weave *weave)
{
	size_t ticks = count;

	for (size_t i = 0; i < search->hit_count; i++) {
		const struct lm_weave_sample *hit = &search->hits[i];

		if (hit->memory == weave->memory && hit->position >= weave->start &&
		    hit->position < weave->end)
			search->array[count++] = *hit;
	}
	return count > ticks && lm_watch_weave(search->array, count, search->line_size, weave);
}

/* Writers may be woven with each other, or one writer with readers. */
static int try_array(struct search *search, const struct stretch *stretches, size_t count)
{
	struct lm_weave weave;
	size_t ticks = 0;
	int found = 0;

	for (int only_writes = 1; !found && only_writes >= 0; only_writes--) {
		ticks = gather_ticks(search->array, stretches, count, only_writes);
		if (ticks >= LEAST_SAMPLES)
			found = lm_fold_weave(search->array, ticks, search->line_size, &weave);
	}
	if (!found && ticks >= LEAST_SAMPLES)
		found = try_hits(search, ticks, &weave);
	return found > 0 ? search->found(search->user, &weave) : found;
}

static int try_arrays(struct search *search)
{
	const struct stretch *stretches = search->stretches;
	size_t next;

	sort_array(search->stretches, search->stretch_count, sizeof(*stretches), by_start);
	for (size_t first = 0; first < search->stretch_count; first = next) {
		uint64_t end = stretches[first].last->position;

		for (next = first + 1;
		     next < search->stretch_count && stretches[next].first->position <= end &&
		     stretches[next].first->memory == stretches[first].first->memory;
		     next++)
			end = MAX(end, stretches[next].last->position);
		if (try_array(search, &stretches[first], next - first))
			return -ENOMEM;
	}
	return 0;
}

int lm_find_weaves(struct lm_weave_sample *samples, size_t count, unsigned int line_size,
		   lm_weave_handler *found, void *user)
{
	AUTOFREE struct lm_weave_sample *array = calloc(count + 1, sizeof(*array));
	AUTOFREE double *gaps = calloc(count + 1, sizeof(*gaps));
	struct search search = {
		.line_size = line_size, .found = found, .user = user, .gaps = gaps, .array = array
	};
	int result = array && gaps ? 0 : -ENOMEM;
	size_t first = 0;

	sort_array(samples, count, sizeof(*samples), by_instruction);
	for (; count && samples[count - 1].watched; search.hit_count++)
		search.hits = &samples[--count];
	for (size_t i = 1; !result && i <= count; i++) {
		if (i < count && samples[i].ip == samples[first].ip &&
		    samples[i].memory == samples[first].memory)
			continue;
		result = cut_at_gaps(&search, &samples[first], i - first);
		first = i;
	}
	result = result ?: try_arrays(&search);
	free(search.stretches);
	return result;
}
