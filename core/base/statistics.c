#include "language.h"

#include <linesman/base.h>

#include <math.h>
#include <stdlib.h>

double lm_mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return count ? sum / (double)count : NAN;
}

/* Counted from the first value, so that equal values deviate from their mean by exactly 0. */
static double mean_offset(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 1; i < count; i++)
		sum += values[i] - values[0];
	return count ? sum / (double)count : NAN;
}

/* The sum of products of deviations from the means. */
static double comoment(const double *x, const double *y, size_t count)
{
	double offset_x = mean_offset(x, count), offset_y = mean_offset(y, count), sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += (x[i] - x[0] - offset_x) * (y[i] - y[0] - offset_y);
	return sum;
}

double lm_standard_deviation(const double *values, size_t count)
{
	return count < 2 ? NAN : sqrt(comoment(values, values, count) / (double)(count - 1));
}

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

double lm_quantile(double *values, size_t count, double fraction)
{
	double position;
	size_t below;

	if (count == 0)
		return NAN;
	qsort(values, count, sizeof(*values), compare_doubles);
	position = fmin(fmax(fraction, 0), 1) * (double)(count - 1);
	below = (size_t)position;
	if (below + 1 >= count)
		return values[count - 1];
	return values[below] + (position - (double)below) * (values[below + 1] - values[below]);
}

struct lm_line_fit lm_fit_line(const double *x, const double *y, size_t count)
{
	double xx = comoment(x, x, count), xy = comoment(x, y, count), yy = comoment(y, y, count);

	if (xx == 0)
		return (struct lm_line_fit){ NAN, NAN, NAN };
	return (struct lm_line_fit){
		.slope = xy / xx,
		.intercept = lm_mean(y, count) - xy / xx * lm_mean(x, count),
		.r_squared = yy == 0 ? 0 : xy * xy / (xx * yy),
	};
}
