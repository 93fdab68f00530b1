#include "commands/events/finding.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* An event that follows only one of two ways, or one twice as much as the other, is below 0.8. */
#define GOOD_FIT 0.98
/* A region's own system calls and switches count a few; a trend must be larger than those. */
#define INCIDENTAL_COUNT 10
#define ONE_FOR_ONE 0.1
#define TIME "nanoseconds"

/*
 * Other programs and interrupts only ever add to a count, so of a level's tries the least stands.
 */
static struct sweep_fit fit_points(const struct sweep_point *points, const double *counts,
				   size_t count)
{
	AUTOFREE double *amounts = xcalloc(count, sizeof(*amounts));
	AUTOFREE double *least = xcalloc(count, sizeof(*least));
	struct sweep_fit fit = { .quantity = points->quantity };
	double lowest = INFINITY, highest = 0;
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		bool retry = i && points[i].level == points[i - 1].level;

		if (retry && counts[i] * amounts[kept - 1] >= least[kept - 1] * points[i].amount)
			continue;
		kept += !retry;
		amounts[kept - 1] = points[i].amount;
		least[kept - 1] = counts[i];
		lowest = fmin(lowest, points[i].amount);
		highest = fmax(highest, points[i].amount);
	}
	fit.line = lm_fit_line(amounts, least, kept);
	fit.follows = fit.line.r_squared >= GOOD_FIT &&
		      fit.line.slope * (highest - lowest) >= INCIDENTAL_COUNT;
	return fit;
}

/* The fit of each quantity, or with @by_way of each way. */
static size_t fit_each(const struct sweep_point *points, const double *counts, size_t count,
		       bool by_way, struct sweep_fit **fits)
{
	size_t fit_count = 0;

	for (size_t first = 0, end = 0; first < count; first = end) {
		struct sweep_fit *fit = APPEND(*fits, fit_count);

		while (end < count && strcmp(points[end].quantity, points[first].quantity) == 0 &&
		       (!by_way || strcmp(points[end].way, points[first].way) == 0))
			end++;
		*fit = fit_points(points + first, counts + first, end - first);
		fit->way = by_way ? points[first].way : NULL;
	}
	return fit_count;
}

static double distance_from_one(const struct sweep_fit *fit)
{
	return fabs(log(fit->line.slope));
}

/*
 * Instructions rise with every amount, but one for one only with their own. So the first quantity
 * that an event follows one for one is what it counts, or else the nearest to that. Whatever
 * follows time is a clock, and anything but cycles that it matches is chance.
 */
static const struct sweep_fit *choose(const struct sweep_fit *fits, size_t count)
{
	const struct sweep_fit *best = NULL;
	bool clock = false;

	for (const struct sweep_fit *fit = fits; fit < fits + count; fit++) {
		if (!fit->follows || (clock && strcmp(fit->quantity, "cycles") != 0))
			continue;
		if (distance_from_one(fit) <= ONE_FOR_ONE)
			return fit;
		if (!clock && (!best || distance_from_one(fit) < distance_from_one(best)))
			best = fit;
		clock |= !fit->way && strcmp(fit->quantity, TIME) == 0;
	}
	return best;
}

struct finding judge_counts(const struct sweep_point *points, const double *counts, size_t count)
{
	AUTOFREE struct sweep_fit *ways = NULL;
	size_t way_count = fit_each(points, counts, count, true, &ways);
	const struct sweep_fit *whole, *part = choose(ways, way_count);
	struct finding finding = { 0 };
	double most = 0;

	finding.fit_count = fit_each(points, counts, count, false, &finding.fits);
	whole = choose(finding.fits, finding.fit_count);
	for (size_t i = 0; i < count; i++)
		most = fmax(most, counts[i]);
	if (whole || part) {
		finding.verdict = whole ? SWEEP_TRACKS : SWEEP_PARTIAL;
		finding.best = *(whole ?: part);
	} else if (most >= INCIDENTAL_COUNT) {
		finding.verdict = SWEEP_NOISY;
	} else {
		finding.verdict = most > 0 ? SWEEP_IDLE : SWEEP_DEAD;
	}
	return finding;
}
