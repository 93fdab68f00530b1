#include "comparison/fleet.h"

#include "comparison/verdicts.h"

#include <math.h>

/* Iglewicz and Hoaglin's rule: 3.5 standard deviations, each 1.4826 median deviations. */
#define ODD_DEVIATIONS (3.5 * 1.4826)

size_t typical_status(const struct comparison *comparison, const char *entry)
{
	json_auto_t *votes = json_object();
	json_int_t best_score = 0;
	size_t best = 0;

	for (size_t i = 0; i < comparison->count; i++) {
		const char *status = status_in(comparison->sets[i], entry);
		json_int_t so_far = json_integer_value(json_object_get(votes, status));

		json_object_set_new(votes, status, json_integer(so_far + 1));
	}
	for (size_t i = 0; i < comparison->count; i++) {
		const struct entry *found = result_set_find(comparison->sets[i], entry);
		const json_t *count = json_object_get(votes, status_in(comparison->sets[i], entry));
		json_int_t score = 2 * json_integer_value(count) + (found && entry_is_good(found));

		if (score > best_score) {
			best_score = score;
			best = i;
		}
	}
	return best;
}

size_t find_odd_figures(const struct comparison *comparison, const char *entry, const char *figure,
			bool *odd)
{
	AUTOFREE double *centres = xcalloc(comparison->count, sizeof(*centres));
	AUTOFREE double *present = xcalloc(comparison->count, sizeof(*present));
	size_t count = 0;
	size_t typical = 0;
	double median;
	double limit;

	for (size_t i = 0; i < comparison->count; i++) {
		const struct figure *found = figure_in(comparison->sets[i], entry, figure);

		centres[i] = found ? runs_median(&found->runs) : NAN;
		if (found)
			present[count++] = centres[i];
	}
	median = lm_quantile(present, count, 0.5);
	for (size_t i = 0; i < count; i++)
		present[i] = fabs(present[i] - median);
	limit = fmax(ODD_DEVIATIONS * lm_quantile(present, count, 0.5),
		     comparison->threshold * fabs(median));
	for (size_t i = 0; i < comparison->count; i++) {
		odd[i] = fabs(centres[i] - median) > limit;
		if (isnan(centres[typical]) ||
		    fabs(centres[i] - median) < fabs(centres[typical] - median))
			typical = i;
	}
	return typical;
}
