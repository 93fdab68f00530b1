#include "commands/compare/export.h"

#include "output/json_tables.h"

#include <math.h>

#define ALPHA 0.05

typedef void add_figure(json_t *export, const struct entry *entry, const struct figure *figure);

/* A check's duration goes along, since both services want something from every benchmark. */
static void add_figures(json_t *export, const struct result_set *set, add_figure *add)
{
	for (size_t i = 0; i < set->entry_count; i++) {
		const struct entry *entry = &set->entries[i];
		double seconds = entry->seconds;

		if (!entry_is_measured(entry))
			continue;
		for (size_t j = 0; j < entry->figure_count; j++)
			add(export, entry, &entry->figures[j]);
		if (isfinite(seconds) && !entry_find(entry, "seconds"))
			add(export, entry,
			    &(struct figure){ .name = "seconds",
					      .unit = "seconds",
					      .runs = { &seconds, 1 } });
	}
}

static void add_for_bencher(json_t *export, const struct entry *entry, const struct figure *figure)
{
	struct estimate estimate = estimate_centre(&figure->runs, ALPHA);
	json_t *measure = json_pack("{sf}", "value", estimate.value);

	if (!measure)
		return;
	if (isfinite(estimate.high - estimate.low)) {
		json_object_set_new(measure, "lower_value", json_real(estimate.low));
		json_object_set_new(measure, "upper_value", json_real(estimate.high));
	}
	json_object_set_new(table_find_or_add(export, entry->name, json_object()), figure->name,
			    measure);
}

json_t *export_bencher(const struct result_set *set)
{
	json_t *export = json_object();

	add_figures(export, set, add_for_bencher);
	return export;
}

static void add_for_github(json_t *export, const struct entry *entry, const struct figure *figure)
{
	struct estimate estimate = estimate_centre(&figure->runs, ALPHA);
	json_t *row = json_pack("{ss++ ss sf}", "name", entry->name, " ", figure->name, "unit",
				*figure->unit ? figure->unit : "value", "value", estimate.value);

	if (isfinite(estimate.high))
		json_object_set_new(row, "range",
				    json_sprintf("± %.3g", estimate.high - estimate.value));
	json_array_append_new(json_array_get(export, figure->direction == HIGHER_IS_BETTER), row);
}

json_t *export_github(const struct result_set *set, bool bigger_is_better)
{
	json_auto_t *both = json_pack("[[] []]");

	add_figures(both, set, add_for_github);
	return json_incref(json_array_get(both, bigger_is_better));
}
