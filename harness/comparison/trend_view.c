/* Lays out each trend as a small chart, in the 240 by 44 box that the stylesheet gives it. */
#include "comparison/view_parts.h"

#include "input/json_fields.h"

#include <math.h>
#include <string.h>

#define CHART_WIDTH 240
#define CHART_HEIGHT 44
#define CHART_MARGIN 4

struct scale {
	double least;
	double most;
};

/* Some room beyond the points, but not so much that one wide interval flattens the line. */
static struct scale scale_for(const json_t *points)
{
	struct scale scale = { INFINITY, -INFINITY };
	const json_t *point;
	double room;
	size_t i;

	json_array_foreach(points, i, point) {
		scale.least = fmin(scale.least, number_at(point, "value"));
		scale.most = fmax(scale.most, number_at(point, "value"));
	}
	room = (scale.most - scale.least) / 6;
	return (struct scale){ scale.least - room, scale.most + room };
}

static double height_of(double value, struct scale scale)
{
	double fraction = (value - scale.least) / (scale.most - scale.least);

	return round(CHART_HEIGHT * (1 - fmin(fmax(fraction, 0), 1)));
}

static json_t *point_view(const json_t *trend, size_t index, struct scale scale)
{
	const json_t *points = json_object_get(trend, "points");
	const json_t *point = json_array_get(points, index);
	double step = (CHART_WIDTH - 2.0 * CHART_MARGIN) / (json_array_size(points) - 1);
	double value = number_at(point, "value");

	if (isnan(value))
		return json_pack("{ss}", "text", "-");
	return json_pack("{so sf sf sf sf}", "text", figure_text(value, string_at(trend, "unit")),
			 "x", round(CHART_MARGIN + index * step), "y", height_of(value, scale),
			 "bottom", height_of(fmin(number_at(point, "low"), value), scale), "top",
			 height_of(fmax(number_at(point, "high"), value), scale));
}

static char *key_of(const json_t *row)
{
	return xasprintf("%s\n%s", string_at(row, "name"), string_at(row, "metric"));
}

static json_t *trend_view(const json_t *trend, const char *verdict)
{
	const json_t *points = json_object_get(trend, "points");
	struct scale scale = scale_for(points);
	json_t *view = json_copy((json_t *)trend);
	json_t *laid_out = json_array();

	for (size_t i = 0; i < json_array_size(points); i++)
		json_array_append_new(laid_out, point_view(trend, i, scale));
	json_object_set_new(view, "points", laid_out);
	json_object_set_new(view, "verdict", json_string(verdict));
	return view;
}

json_t *trends_view(const json_t *document)
{
	static const enum change_verdict order[] = { CHANGE_REGRESSION, CHANGE_IMPROVEMENT,
						     CHANGE_NEUTRAL, CHANGE_INCONCLUSIVE,
						     CHANGE_NONE };
	json_auto_t *verdicts = json_object();
	json_t *views = json_array();
	const json_t *row;
	size_t i;

	json_array_foreach(json_object_get(document, "metrics"), i, row) {
		AUTOFREE char *key = key_of(row);

		json_object_set(verdicts, key, json_object_get(row, "verdict"));
	}
	for (size_t rank = 0; rank < ARRAY_SIZE(order); rank++) {
		json_array_foreach(json_object_get(document, "trends"), i, row) {
			AUTOFREE char *key = key_of(row);
			const char *verdict = json_string_value(json_object_get(verdicts, key))
						      ?: change_verdict_name(CHANGE_INCONCLUSIVE);

			if (strcmp(verdict, change_verdict_name(order[rank])) == 0)
				json_array_append_new(views, trend_view(row, verdict));
		}
	}
	return views;
}
