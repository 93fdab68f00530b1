#include "comparison/statistics.h"

#include "base/escape.h"
#include "base/memory.h"

#include <math.h>

#define FEWEST_TO_TRIM 6
/* Two equal values are too easily a coincidence to pass for an exact figure. */
#define FEWEST_TO_BE_EXACT 3

static const struct estimate no_estimate = { NAN, NAN, NAN };

/* The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22). */
static double incomplete_beta(double x, double a, double b)
{
	double tail = 1;

	if (x > (a + 1) / (a + b + 2))
		return 1 - incomplete_beta(1 - x, b, a);
	for (int m = 60; m >= 0; m--) {
		tail = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / tail;
		if (m)
			tail = 1 + m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)) / tail;
	}
	return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / a / tail;
}

double student_critical(double alpha, double freedom)
{
	double low = 1e-3;
	double high = 1e12;

	while (high / low > 1 + 1e-5) {
		double t = sqrt(low * high);

		if (incomplete_beta(freedom / (freedom + t * t), freedom / 2, 0.5) > alpha)
			low = t;
		else
			high = t;
	}
	return high;
}

static double *copy_of(const struct runs *runs)
{
	double *copy = xcalloc(runs->count, sizeof(*copy));

	for (size_t i = 0; i < runs->count; i++)
		copy[i] = runs->values[i];
	return copy;
}

double runs_median(const struct runs *runs)
{
	AUTOFREE double *copy = copy_of(runs);

	return lm_quantile(copy, runs->count, 0.5);
}

double chance_limit(double median_deviation, size_t count, double alpha)
{
	/*
	 * A normal distribution's standard deviation is 1.4826 median deviations, which estimate it
	 * as well as 37% of the values would. The floor keeps few values from allowing anything.
	 */
	return 1.4826 * median_deviation * student_critical(alpha, fmax(0.37 * count, 30));
}

struct centre {
	double value;
	double variance; /* of @value; NAN when unknown */
	double freedom;
};

static struct centre trimmed_centre(const struct runs *runs)
{
	AUTOFREE double *sorted = copy_of(runs);
	size_t count = runs->count;
	size_t cut = count >= FEWEST_TO_TRIM ? count / 5 : 0;
	size_t kept = count - 2 * cut;
	double median = lm_quantile(sorted, count, 0.5);
	double deviation;

	if (count < 2)
		return (struct centre){ median, NAN, 0 };
	if (sorted[cut] == sorted[count - 1 - cut])
		return (struct centre){ median, count < FEWEST_TO_BE_EXACT ? NAN : 0, kept - 1 };
	for (size_t i = 0; i < cut; i++) {
		sorted[i] = sorted[cut];
		sorted[count - 1 - i] = sorted[count - 1 - cut];
	}
	deviation = lm_standard_deviation(sorted, count);
	return (struct centre){
		.value = lm_mean(sorted + cut, kept),
		.variance = (count - 1) * deviation * deviation / (kept * (kept - 1)),
		.freedom = kept - 1,
	};
}

static struct estimate interval_around(struct centre centre, double alpha)
{
	double margin = centre.variance;

	if (centre.variance > 0)
		margin = student_critical(alpha, centre.freedom) * sqrt(centre.variance);
	return (struct estimate){ centre.value, centre.value - margin, centre.value + margin };
}

struct estimate estimate_centre(const struct runs *runs, double alpha)
{
	return interval_around(trimmed_centre(runs), alpha);
}

static struct centre unpaired_difference(const struct runs *base, const struct runs *runs)
{
	struct centre before = trimmed_centre(base);
	struct centre after = trimmed_centre(runs);
	double variance = before.variance + after.variance;

	return (struct centre){
		.value = after.value - before.value,
		.variance = variance,
		/* Welch and Satterthwaite's approximation. */
		.freedom = 1 / (pow(before.variance / variance, 2) / before.freedom +
				pow(after.variance / variance, 2) / after.freedom),
	};
}

struct estimate estimate_difference(const struct runs *base, const struct runs *runs, bool paired,
				    double alpha)
{
	AUTOFREE double *differences = copy_of(runs);

	if (!paired || base->count != runs->count)
		return interval_around(unpaired_difference(base, runs), alpha);
	for (size_t i = 0; i < runs->count; i++)
		differences[i] -= base->values[i];
	return estimate_centre(&(struct runs){ differences, runs->count }, alpha);
}

/* NULL unless every value has one. */
static double *logarithms(const struct runs *runs)
{
	AUTOFREE double *copy = copy_of(runs);

	for (size_t i = 0; i < runs->count; i++) {
		if (!(copy[i] > 0))
			return NULL;
		copy[i] = log(copy[i]);
	}
	return TAKE(copy);
}

struct estimate estimate_level(const struct runs *runs, double alpha)
{
	AUTOFREE double *logs = logarithms(runs);
	struct estimate plain = estimate_centre(runs, alpha);
	struct estimate level;

	/* A figure without a spread stays exact. */
	if (!logs || !(plain.low < plain.high))
		return plain;
	level = estimate_centre(&(struct runs){ logs, runs->count }, alpha);
	return (struct estimate){ exp(level.value), exp(level.low), exp(level.high) };
}

struct estimate estimate_ratio(const struct runs *base, const struct runs *runs, bool paired,
			       double alpha)
{
	AUTOFREE double *before = logarithms(base);
	AUTOFREE double *after = logarithms(runs);
	struct estimate difference;

	if (!before || !after)
		return no_estimate;
	difference = estimate_difference(&(struct runs){ before, base->count },
					 &(struct runs){ after, runs->count }, paired, alpha);
	return (struct estimate){ exp(difference.value), exp(difference.low),
				  exp(difference.high) };
}

json_t *estimate_to_json(struct estimate estimate)
{
	if (!isfinite(estimate.value))
		return json_null();
	return json_pack("{so so so}", "value", json_measure(estimate.value), "low",
			 json_measure(estimate.low), "high", json_measure(estimate.high));
}

static enum movement classify(struct estimate difference, double limit)
{
	/* Rounding must not push a change of exactly the threshold over it. */
	limit *= 1 + 1e-9;
	if (isnan(difference.low))
		return fabs(difference.value) > limit ? MOVEMENT_NO_SPREAD : MOVEMENT_NONE;
	if (difference.low > 0 && difference.value > limit)
		return MOVEMENT_UP;
	if (difference.high < 0 && difference.value < -limit)
		return MOVEMENT_DOWN;
	if (difference.low >= -limit && difference.high <= limit)
		return MOVEMENT_NONE;
	return MOVEMENT_TOO_WIDE;
}

static bool all_are(const struct runs *runs, bool (*test)(double value))
{
	for (size_t i = 0; i < runs->count; i++)
		if (!test(runs->values[i]))
			return false;
	return true;
}

static bool is_whole(double value)
{
	return value == floor(value);
}

bool runs_are_whole(const struct runs *runs)
{
	return all_are(runs, is_whole);
}

static bool is_not_negative(double value)
{
	return value >= 0;
}

/*
 * A count that flickers between 0 and 1 gives 0, 0, 0 and then 1, 1, 1 as often as once in 64
 * tries. So counts that show no spread are still allowed the variance of rounding, 1/12.
 */
static bool may_be_flicker(const struct runs *base, const struct runs *runs,
			   struct estimate difference, double alpha)
{
	struct centre rounded = {
		.value = fabs(difference.value),
		.variance = (1.0 / base->count + 1.0 / runs->count) / 12,
		.freedom = base->count + runs->count - 2,
	};

	return difference.low == difference.high && runs_are_whole(base) && runs_are_whole(runs) &&
	       interval_around(rounded, alpha).low <= 0;
}

struct change measure_change(const struct runs *base, const struct runs *runs,
			     const struct change_rule *rule)
{
	struct estimate ratio = estimate_ratio(base, runs, rule->paired, rule->alpha);
	struct estimate (*centre_of)(const struct runs *, double) =
		isnan(ratio.value) ? estimate_centre : estimate_level;
	struct change change = { .base = centre_of(base, rule->alpha).value,
				 .value = centre_of(runs, rule->alpha).value };
	double size = fabs(change.base);
	struct estimate difference;

	/* Noise in positive figures grows with them, so their ratio is what to estimate. */
	if (isnan(ratio.value))
		difference = estimate_difference(base, runs, rule->paired, rule->alpha);
	else
		difference = (struct estimate){ (ratio.value - 1) * size, (ratio.low - 1) * size,
						(ratio.high - 1) * size };
	/* The rounds that trimming drops from the differences are not those that it drops from
	 * each. */
	if (rule->paired)
		change.value = change.base + difference.value;
	change.movement = classify(difference, fmax(rule->threshold * size, rule->floor));
	if (change.movement != MOVEMENT_NONE &&
	    may_be_flicker(base, runs, difference, rule->alpha)) {
		change.movement = MOVEMENT_NO_SPREAD;
		difference.low = difference.high = NAN;
	}
	/* What is never negative cannot fall by more than all of it. */
	if (difference.low < -size && all_are(base, is_not_negative) &&
	    all_are(runs, is_not_negative))
		difference.low = -size;
	change.relative = (struct estimate){ difference.value ? difference.value / size : 0,
					     difference.low / size, difference.high / size };
	return change;
}
