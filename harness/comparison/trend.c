#include "comparison/trend.h"

#include "comparison/verdicts.h"

#include <math.h>
#include <string.h>

/* Of the intervals drawn around each point of a trend, which judge nothing. */
#define TREND_ALPHA 0.05

void add_history(json_t *history, const struct comparison *comparison, const char *entry)
{
	json_auto_t *statuses = json_array();
	bool differ = false;

	for (size_t i = 0; i < comparison->count; i++) {
		const char *status = status_in(comparison->sets[i], entry);

		differ |= strcmp(status, status_in(comparison->sets[0], entry)) != 0;
		json_array_append_new(statuses, json_string(status));
	}
	if (differ)
		json_array_append_new(history,
				      json_pack("{ss sO}", "name", entry, "statuses", statuses));
}

void add_trend(json_t *trends, const struct comparison *comparison, const char *entry,
	       const char *name)
{
	json_auto_t *points = json_array();
	const struct figure *last = NULL;
	double least = INFINITY;
	double most = -INFINITY;

	for (size_t i = 0; i < comparison->count; i++) {
		const struct figure *figure = figure_in(comparison->sets[i], entry, name);
		struct estimate point = { NAN, NAN, NAN };

		if (figure) {
			point = estimate_centre(&figure->runs, TREND_ALPHA);
			last = figure;
		}
		least = fmin(least, point.value);
		most = fmax(most, point.value);
		json_array_append_new(points, estimate_to_json(point));
	}
	if (last && most - least > fmax(comparison->threshold * fabs(least), last->floor))
		json_array_append_new(trends,
				      json_pack("{ss ss ss ss? sO}", "name", entry, "metric", name,
						"unit", last->unit, "better",
						direction_name(last->direction), "points", points));
}
