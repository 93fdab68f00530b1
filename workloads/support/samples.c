#include "support/samples.h"

#include "support/timeline.h"
#include "support/truth.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

double typical(struct samples samples)
{
	return median(samples.of_round, ROUNDS);
}

double least(const struct samples *samples)
{
	double found = INFINITY;

	for (int round = 0; round < ROUNDS; round++)
		found = fmin(found, samples->of_round[round]);
	return found;
}

double greatest(const struct samples *samples)
{
	double found = -INFINITY;

	for (int round = 0; round < ROUNDS; round++)
		found = fmax(found, samples->of_round[round]);
	return found;
}

struct samples less_control(const struct samples *samples, const struct samples *control,
			    double divisor)
{
	struct samples net;

	for (int i = 0; i < ROUNDS; i++)
		net.of_round[i] = (samples->of_round[i] - control->of_round[i]) / divisor;
	return net;
}

void state_samples(const struct samples *samples, const char *format, ...)
{
	char name[64];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	truth_series(name, samples->of_round, ROUNDS);
}
