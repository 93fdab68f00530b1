/*
 * An array whose pieces go to threads by no period: by a hash, or to whichever is free. Watchpoints
 * show of a few lines that they are divided, and ticks that fall on one line tell how many are.
 */
#include "c2c/judge/weave.h"

#include "language.h"

#define LEAST_DIVIDED_LINES 3
#define LEAST_MEETINGS 4 /* of two threads' ticks on a line */
#define LEAST_CHANGES 4 /* of the thread, from one hit to the next */
/* Hits so close, in nanoseconds, are of threads that are on the line together. */
#define MOMENT 100000

/* What the hits on one line show. */
struct survey {
	unsigned int changes;
	unsigned int returns; /* a thread's next hit came after one other thread's, in a moment */
	unsigned int steady_returns; /* it was to the same place, and the other's to another */
	unsigned int nearest; /* bytes between two threads' places */
	bool common; /* two threads came to one place, with a write */
};

static void survey_change(const struct lm_weave_sample *hit, bool has_third, struct survey *survey)
{
	const struct lm_weave_sample *other = hit - 1;
	uint64_t distance =
		MAX(hit->position, other->position) - MIN(hit->position, other->position);

	survey->changes++;
	if (distance)
		survey->nearest = MIN(survey->nearest, distance);
	if (has_third && hit[-2].tid == hit->tid && hit->time - hit[-2].time < MOMENT) {
		survey->returns++;
		survey->steady_returns += distance && hit[-2].position == hit->position;
	}
}

static struct survey survey_line(const struct lm_weave_sample *hits, size_t count,
				 unsigned int line_size)
{
	const struct lm_weave_sample *latest[LM_WEAVE_LINE_LIMIT] = { 0 };
	struct survey survey = { .nearest = line_size };

	for (size_t i = 0; i < count; i++) {
		const struct lm_weave_sample *hit = &hits[i];
		const struct lm_weave_sample **place = &latest[hit->position % line_size];

		survey.common |=
			*place && (*place)->tid != hit->tid && ((*place)->writes || hit->writes);
		*place = !*place || hit->writes || (*place)->tid != hit->tid ? hit : *place;
		if (i && hit[-1].tid != hit->tid && hit[-1].cpu != hit->cpu &&
		    (hit[-1].writes || hit->writes))
			survey_change(hit, i > 1, &survey);
	}
	return survey;
}

/* Either the threads keep to their places for good, or for as long as they are there together. */
static bool is_divided(const struct survey *survey)
{
	return survey->changes >= LEAST_CHANGES &&
	       (!survey->common || (survey->steady_returns >= LEAST_CHANGES &&
				    2 * survey->steady_returns > survey->returns));
}

static int by_line(const void *a, const void *b, void *line_size)
{
	const struct lm_weave_sample *left = a, *right = b;
	unsigned int size = *(const unsigned int *)line_size;

	return COMPARE(left->watched, right->watched) ?:
	       COMPARE(left->position / size, right->position / size) ?:
	       COMPARE(left->time, right->time) ?: COMPARE(left->tid, right->tid);
}

static size_t line_length(const struct lm_weave_sample *samples, size_t count,
			  unsigned int line_size)
{
	size_t length = 1;

	while (length < count && samples[length].watched == samples->watched &&
	       (samples[length].position ^ samples->position) < line_size)
		length++;
	return length;
}

bool lm_watch_weave(struct lm_weave_sample *samples, size_t count, unsigned int line_size,
		    struct lm_weave *weave)
{
	unsigned int pairs = 0, meetings = 0, tried = 0, divided = 0;

	weave->stride = line_size;
	qsort_r(samples, count, sizeof(*samples), by_line, &line_size);
	for (size_t first = 0, length; first < count; first += length) {
		const struct lm_weave_sample *line = &samples[first];
		struct survey survey;

		length = line_length(line, count - first, line_size);
		for (size_t i = 1; !line->watched && i < length; i++) {
			pairs++;
			meetings += line[i].tid != line[i - 1].tid;
		}
		if (!line->watched)
			continue;
		survey = survey_line(line, length, line_size);
		tried += survey.changes >= LEAST_CHANGES;
		if (is_divided(&survey)) {
			divided++;
			weave->stride = MIN(weave->stride, survey.nearest);
		}
	}
	/* On a line that two threads divide evenly, half of the pairs are meetings. */
	weave->divided = pairs ? MIN(2.0 * meetings / pairs, 1) : 0;
	weave->latent = false;
	return divided >= LEAST_DIVIDED_LINES && 3 * divided >= 2 * tried &&
	       meetings >= LEAST_MEETINGS && weave->divided >= LM_LEAST_DIVIDED;
}
