#include "comparison/result_table.h"

#include "comparison/readers.h"
#include "comparison/results_file.h"
#include "input/json_fields.h"
#include "input/words.h"
#include "output/json_tables.h"

#include <math.h>

const char *outcome_name(enum outcome_status status)
{
	static const char *const names[] = { "absent", "pass",	       "ok",   "fail",
					     "skip",   "inconclusive", "error" };

	return names[status];
}

const char *direction_name(enum direction direction)
{
	static const char *const names[] = { NULL, "lower", "higher" };

	return names[direction];
}

bool outcome_is_good(const struct outcome *outcome)
{
	return outcome->status == OUTCOME_PASS || outcome->status == OUTCOME_OK;
}

bool outcome_is_measured(const struct outcome *outcome)
{
	return outcome_is_good(outcome) || outcome->status == OUTCOME_FAIL;
}

bool outcome_is_broken(const struct outcome *outcome)
{
	return outcome->status == OUTCOME_FAIL || outcome->status == OUTCOME_ERROR;
}

struct runs runs_in(const struct result_table *table, const struct slice *slices, size_t set)
{
	if (!slices || !slices[set].count)
		return (struct runs){ 0 };
	return (struct runs){ table->values + slices[set].start, slices[set].count };
}

struct runs runs_from_json(const json_t *values)
{
	struct runs runs = { 0 };
	const json_t *value;
	size_t i;

	if (json_is_number(values))
		*APPEND(runs.values, runs.count) = json_number_value(values);
	json_array_foreach(values, i, value)
		if (json_is_number(value))
			*APPEND(runs.values, runs.count) = json_number_value(value);
	return runs;
}

/* The place of @name in @index, which is @count if it is new. */
static size_t place_of(json_t *index, const char *name, size_t count)
{
	return json_integer_value(table_find_or_add(index, name, json_integer(count)));
}

/* OUTCOME_ABSENT for a status that results of this @kind cannot have. */
static enum outcome_status read_status(const json_t *source, enum result_kind kind)
{
	enum outcome_status status = OUTCOME_ERROR;

	while (status && !string_is(source, "status", outcome_name(status)))
		status--;
	if (status == OUTCOME_SKIP || status == OUTCOME_ERROR)
		return status;
	return (status == OUTCOME_OK) == (kind == RESULTS_OF_BENCH) ? status : OUTCOME_ABSENT;
}

int reader_add_entry(struct reader *reader, const char *name, const json_t *source,
		     struct lm_error *err)
{
	struct result_table *table = reader->table;
	size_t place = place_of(table->entry_index, name, table->entry_count);
	const char *reason = string_at(source, "reason");
	struct outcome *outcome;

	if (place == table->entry_count)
		*APPEND(table->entries, table->entry_count) = (struct entry){
			.name = xstrdup(name),
			.outcomes = xcalloc(table->set_count, sizeof(struct outcome)),
			.figure_index = json_object(),
		};
	reader->entry = &table->entries[place];
	outcome = &reader->entry->outcomes[reader->set];
	if (outcome->status)
		return LM_FAIL(err, -EINVAL, "%s appears twice, so it cannot be matched", name);
	*outcome = (struct outcome){ .status = read_status(source, table->kind), .seconds = NAN };
	if (!outcome->status)
		return LM_FAIL(err, -EINVAL, "%s has the unknown status '%s'", name,
			       string_at(source, "status"));
	if (*reason)
		outcome->reason = table_find_or_add(table->reasons, reason, json_string(reason));
	return 0;
}

static struct slice *keep_runs(const struct reader *reader, struct slice **slices, struct runs runs)
{
	struct result_table *table = reader->table;

	*slices = *slices ?: xcalloc(table->set_count, sizeof(**slices));
	(*slices)[reader->set] = (struct slice){ .start = table->value_count, .count = runs.count };
	for (size_t i = 0; i < runs.count; i++)
		*APPEND(table->values, table->value_count) = runs.values[i];
	return &(*slices)[reader->set];
}

static struct figure *find_or_add_figure(struct entry *entry, const struct stated_figure *stated)
{
	size_t place = place_of(entry->figure_index, stated->name, entry->figure_count);

	if (place == entry->figure_count)
		*APPEND(entry->figures, entry->figure_count) = (struct figure){
			.name = xstrdup(stated->name),
			.unit = xstrdup(stated->unit),
			.direction = stated->direction,
			.floor = stated->floor,
		};
	return &entry->figures[place];
}

void reader_add_figure(struct reader *reader, struct stated_figure stated)
{
	const struct result_table *table = reader->table;

	if (stated.runs.count && outcome_is_measured(&reader->entry->outcomes[reader->set])) {
		struct figure *figure = find_or_add_figure(reader->entry, &stated);

		if (figure->direction || table->set_count <= FEW_SETS) {
			struct slice *slice = keep_runs(reader, &figure->slices, stated.runs);

			slice->one_sitting = stated.one_sitting;
			slice->other_unit = *stated.unit && *figure->unit &&
					    strcmp(stated.unit, figure->unit) != 0;
			if (stated.against_control.count)
				keep_runs(reader, &figure->against_control, stated.against_control);
		}
	}
	free(stated.runs.values);
	free(stated.against_control.values);
}

struct runs runs_over(struct runs times, struct runs controls)
{
	struct runs ratios = { 0 };

	for (size_t i = 0; times.count == controls.count && i < times.count; i++)
		if (controls.values[i] > 0)
			*APPEND(ratios.values, ratios.count) = times.values[i] / controls.values[i];
	free(times.values);
	free(controls.values);
	return ratios;
}

static struct result_table *result_table_new(size_t set_count)
{
	struct result_table *table = xcalloc(1, sizeof(*table));

	table->sets = xcalloc(set_count, sizeof(*table->sets));
	table->set_count = set_count;
	table->entry_index = json_object();
	table->reasons = json_object();
	return table;
}

void result_table_free(struct result_table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->entry_count; i++) {
		struct entry *entry = &table->entries[i];

		for (size_t j = 0; j < entry->figure_count; j++) {
			free(entry->figures[j].name);
			free(entry->figures[j].unit);
			free(entry->figures[j].slices);
			free(entry->figures[j].against_control);
		}
		free(entry->figures);
		json_decref(entry->figure_index);
		free(entry->outcomes);
		free(entry->name);
	}
	for (size_t i = 0; i < table->set_count; i++) {
		free(table->sets[i].label);
		json_decref(table->sets[i].header);
	}
	free(table->entries);
	free(table->sets);
	free(table->values);
	json_decref(table->entry_index);
	json_decref(table->reasons);
	free(table);
}

static struct reader start_set(struct result_table *table, size_t set, const char *label,
			       const json_t *document)
{
	static const char *const kept[] = { "format", "linesman", "started",   "seconds",
					    "origin", "machine",  "profilers", "problems" };
	json_auto_t *header = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (json_object_get(document, kept[i]))
			json_object_set(header, kept[i], json_object_get(document, kept[i]));
	table->sets[set] = (struct result_set){
		.label = xstrdup(label),
		.complete = !json_is_false(json_object_get(document, "complete")),
		.header = with_integers(header),
	};
	return (struct reader){ .table = table, .set = set, .document = document };
}

static int load_set(struct result_table *table, size_t set, const char *path, struct lm_error *err)
{
	const struct result_set *last = &table->sets[table->set_count - 1];
	json_auto_t *document = NULL;
	enum result_kind kind;
	struct reader reader;
	int ret = results_file_load(path, &document, &kind, err);

	if (ret)
		return ret;
	if (last->label && kind != table->kind)
		return LM_FAIL(err, -EINVAL, "%s is %s, but %s is %s; compare files of one kind",
			       path, string_at(document, "format"), last->label,
			       string_at(last->header, "format"));
	table->kind = kind;
	reader = start_set(table, set, path, document);
	ret = kind == RESULTS_OF_BENCH ? read_bench_results(&reader, NULL, err)
				       : read_check_results(&reader, err);
	if (ret)
		lm_error_prefix(err, "%s", path);
	return ret;
}

int result_table_load(char *const *paths, size_t count, struct result_table **loaded,
		      struct lm_error *err)
{
	AUTO(result_table) *table = result_table_new(count);

	/* Backwards, since the last set that has a figure says what it is. */
	for (size_t set = count; set--;) {
		int ret = load_set(table, set, paths[set], err);

		if (ret)
			return ret;
	}
	*loaded = TAKE(table);
	return 0;
}

int result_table_of_profilers(json_t *bench, char *const *profilers, struct result_table **made,
			      struct lm_error *err)
{
	AUTO(result_table) *table = result_table_new(words_count(profilers));

	table->kind = RESULTS_OF_BENCH;
	for (size_t set = 0; set < table->set_count; set++) {
		struct reader reader = start_set(table, set, profilers[set], bench);
		int ret = read_bench_results(&reader, profilers[set], err);

		if (ret)
			return ret;
	}
	*made = TAKE(table);
	return 0;
}
