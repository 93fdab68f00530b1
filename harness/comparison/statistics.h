/*
 * Estimates with confidence intervals, and the rule that says whether a figure moved.
 *
 * Timings have a long slow tail, so the centre of six or more values is their 20% trimmed mean,
 * with Yuen's standard error. For fewer, that reduces to the mean and to Welch's interval.
 */
#ifndef LINESMAN_COMPARISON_STATISTICS_H
#define LINESMAN_COMPARISON_STATISTICS_H

#include <jansson.h>
#include <stdbool.h>

/* One figure from each of several runs. */
struct runs {
	double *values;
	size_t count;
};

/* The bounds are NAN when the runs are too few to have a spread. */
struct estimate {
	double value;
	double low;
	double high;
};

/* The t that Student's distribution exceeds, either way, with probability @alpha. */
double student_critical(double alpha, double freedom);

double runs_median(const struct runs *runs);

/* Whether every value is a whole number. */
bool runs_are_whole(const struct runs *runs);

/* How far chance takes one of @count values, given their median deviation, with odds @alpha. */
double chance_limit(double median_deviation, size_t count, double alpha);

/* In what follows, an interval misses the truth with probability @alpha. */
struct estimate estimate_centre(const struct runs *runs, double alpha);

/* The same on logarithms, if every value has one: what ratios and changes are taken between. */
struct estimate estimate_level(const struct runs *runs, double alpha);

/* @runs minus @base. If @paired, values at the same index were measured side by side. */
struct estimate estimate_difference(const struct runs *base, const struct runs *runs, bool paired,
				    double alpha);

/* @runs divided by @base. All NAN unless every value is positive. */
struct estimate estimate_ratio(const struct runs *base, const struct runs *runs, bool paired,
			       double alpha);

/* {"value": ..., "low": ..., "high": ...}, or null for an estimate without a value. */
json_t *estimate_to_json(struct estimate estimate);

enum movement {
	MOVEMENT_NONE, /* any change is within the threshold */
	MOVEMENT_UP,
	MOVEMENT_DOWN,
	MOVEMENT_TOO_WIDE, /* the interval allows both that and a change that would count */
	MOVEMENT_NO_SPREAD, /* beyond the threshold, but from too few runs to test */
};

struct change_rule {
	double alpha;
	double threshold; /* a fraction of the base */
	double floor; /* in the figure's unit: a smaller change never counts */
	bool paired;
};

struct change {
	double base;
	double value; /* @base, changed by @relative */
	struct estimate relative; /* 0.1 is 10% more; not finite when the base is 0 */
	enum movement movement;
};

/* A figure moved if its interval excludes no change and its estimate passes the threshold. */
struct change measure_change(const struct runs *base, const struct runs *runs,
			     const struct change_rule *rule);

#endif
