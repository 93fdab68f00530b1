#include "comparison/fleet.h"

#include <math.h>

/* Fewer machines say too little of their own spread. */
#define LARGE_FLEET 10

size_t standard_status(const struct result_table *table, const struct entry *entry)
{
	size_t votes[OUTCOME_ERROR + 1] = { 0 };
	size_t commonest = 0;

	for (size_t i = 0; i < table->set_count; i++)
		votes[entry->outcomes[i].status]++;
	for (size_t i = 0; i < table->set_count; i++) {
		if (outcome_is_good(&entry->outcomes[i]) &&
		    2 * votes[OUTCOME_ABSENT] <= table->set_count)
			return i;
		if (votes[entry->outcomes[i].status] > votes[entry->outcomes[commonest].status])
			commonest = i;
	}
	return commonest;
}

/* Of two in the middle, the lower or the @upper, so that half a fleet cannot pull it along. */
static double middle_of(double *values, size_t count, bool upper)
{
	lm_quantile(values, count, 0.5);
	return values[(count - !upper) / 2];
}

void find_odd_figures(const struct comparison *comparison, struct question *question, bool *odd)
{
	const struct result_table *table = comparison->table;
	const struct figure *figure = question->figure;
	AUTOFREE double *centres = xcalloc(table->set_count, sizeof(*centres));
	AUTOFREE double *present = xcalloc(table->set_count, sizeof(*present));
	size_t count = 0;
	double median;
	double limit;

	for (size_t i = 0; i < table->set_count; i++) {
		struct runs runs = runs_in(table, figure->slices, i);

		centres[i] = runs.count ? runs_median(&runs) : NAN;
		if (runs.count)
			present[count++] = centres[i];
	}
	if (!count)
		return;
	median = middle_of(present, count, figure->direction == HIGHER_IS_BETTER);
	for (size_t i = 0; i < count; i++)
		present[i] = fabs(present[i] - median);
	limit = chance_limit(middle_of(present, count, false), count, question->alpha);
	if (count >= LARGE_FLEET)
		question->scatter = 1 + (median ? limit / fabs(median) : 0);
	limit = fmax(limit, comparison->threshold * fabs(median));
	for (size_t i = table->set_count; i--;) {
		odd[i] = fabs(centres[i] - median) > limit;
		if (centres[i] == median)
			question->base = i;
	}
}
