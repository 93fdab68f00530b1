#include "commands/compare/export.h"

#include "output/json_tables.h"

#include <math.h>

#define ALPHA 0.05

/* A figure of an entry, with its 95% interval. */
struct exported {
	const char *entry;
	const char *name;
	const char *unit;
	enum direction direction;
	struct estimate estimate;
};

typedef void add_figure(json_t *export, const struct exported *figure);

/* A check's duration goes along, since both services want something from every benchmark. */
static void add_entry(json_t *export, const struct result_table *table, const struct entry *entry,
		      add_figure *add)
{
	size_t set = table->set_count - 1;
	double seconds = entry->outcomes[set].seconds;

	for (size_t i = 0; i < entry->figure_count; i++) {
		const struct figure *figure = &entry->figures[i];
		struct runs runs = runs_in(table, figure->slices, set);
		bool is_ratio = strcmp(figure->unit, "ratio") == 0;

		if (!runs.count)
			continue;
		add(export, &(struct exported){
				    entry->name, figure->name, figure->unit, figure->direction,
				    (is_ratio ? estimate_level : estimate_centre)(&runs, ALPHA) });
		if (strcmp(figure->name, "seconds") == 0)
			seconds = NAN;
	}
	if (isfinite(seconds))
		add(export, &(struct exported){ entry->name,
						"seconds",
						"seconds",
						DIRECTION_NONE,
						{ seconds, NAN, NAN } });
}

static void add_figures(json_t *export, const struct result_table *table, add_figure *add)
{
	for (size_t i = 0; i < table->entry_count; i++)
		if (outcome_is_measured(&table->entries[i].outcomes[table->set_count - 1]))
			add_entry(export, table, &table->entries[i], add);
}

static void add_for_bencher(json_t *export, const struct exported *figure)
{
	struct estimate estimate = figure->estimate;
	json_t *measure = json_pack("{sf}", "value", estimate.value);

	if (!measure)
		return;
	if (isfinite(estimate.high - estimate.low)) {
		json_object_set_new(measure, "lower_value", json_real(estimate.low));
		json_object_set_new(measure, "upper_value", json_real(estimate.high));
	}
	json_object_set_new(table_find_or_add(export, figure->entry, json_object()), figure->name,
			    measure);
}

json_t *export_bencher(const struct result_table *table)
{
	json_t *export = json_object();

	add_figures(export, table, add_for_bencher);
	return export;
}

static void add_for_github(json_t *export, const struct exported *figure)
{
	struct estimate estimate = figure->estimate;
	json_t *row = json_pack("{ss++ ss sf}", "name", figure->entry, " ", figure->name, "unit",
				*figure->unit ? figure->unit : "value", "value", estimate.value);

	if (isfinite(estimate.high))
		json_object_set_new(row, "range",
				    json_sprintf("± %.3g", estimate.high - estimate.value));
	json_array_append_new(json_array_get(export, figure->direction == HIGHER_IS_BETTER), row);
}

json_t *export_github(const struct result_table *table, bool bigger_is_better)
{
	json_auto_t *both = json_pack("[[] []]");

	add_figures(both, table, add_for_github);
	return json_incref(json_array_get(both, bigger_is_better));
}
