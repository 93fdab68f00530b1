#include "comparison/trend.h"

#include <math.h>

/* Of the intervals drawn around each point of a trend, which judge nothing. */
#define TREND_ALPHA 0.05
#define FEWEST_STEPS 4

double scatter_over_time(const struct result_table *table, const struct question *question)
{
	AUTOFREE double *steps = xcalloc(table->set_count, sizeof(*steps));
	double previous = NAN;
	size_t count = 0;
	double creep;

	for (size_t i = 0; i + 1 < table->set_count; i++) {
		struct runs runs = runs_in(table, question->figure->slices, i);
		double level = runs.count ? log(runs_median(&runs)) : NAN;

		if (isfinite(level - previous))
			steps[count++] = level - previous;
		if (runs.count)
			previous = level;
	}
	if (count < FEWEST_STEPS)
		return 0;
	creep = lm_quantile(steps, count, 0.5);
	for (size_t i = 0; i < count; i++)
		steps[i] = fabs(steps[i] - creep);
	return exp(chance_limit(lm_quantile(steps, count, 0.5), count, question->alpha));
}

size_t first_set_shown(const struct result_table *table)
{
	return table->set_count > FEW_SETS ? table->set_count - FEW_SETS : 0;
}

void add_history(json_t *history, const struct result_table *table, const struct entry *entry)
{
	json_auto_t *statuses = json_array();
	size_t first = first_set_shown(table);
	bool differ = false;

	for (size_t i = first; i < table->set_count; i++) {
		differ |= entry->outcomes[i].status != entry->outcomes[first].status;
		json_array_append_new(statuses,
				      json_string(outcome_name(entry->outcomes[i].status)));
	}
	if (differ)
		json_array_append_new(
			history, json_pack("{ss sO}", "name", entry->name, "statuses", statuses));
}

void add_trend(json_t *trends, const struct comparison *comparison, const struct entry *entry,
	       const struct figure *figure)
{
	const struct result_table *table = comparison->table;
	json_auto_t *points = json_array();
	double least = INFINITY;
	double most = -INFINITY;

	for (size_t i = first_set_shown(table); i < table->set_count; i++) {
		struct runs runs = runs_in(table, figure->slices, i);
		struct estimate point = { NAN, NAN, NAN };

		if (runs.count)
			point = estimate_level(&runs, TREND_ALPHA);
		least = fmin(least, point.value);
		most = fmax(most, point.value);
		json_array_append_new(points, estimate_to_json(point));
	}
	if (most - least > fmax(comparison->threshold * fabs(least), figure->floor))
		json_array_append_new(
			trends, json_pack("{ss ss ss ss? sO}", "name", entry->name, "metric",
					  figure->name, "unit", figure->unit, "better",
					  direction_name(figure->direction), "points", points));
}
