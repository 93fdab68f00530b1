#include "comparison/inputs.h"

#include "base/escape.h"
#include "input/json_fields.h"
#include "output/json_tables.h"

#include <math.h>
#include <time.h>

typedef json_t *set_text(const struct result_set *set);

static const char *machine_text(const struct result_set *set, const char *key)
{
	return string_at(json_object_get(set->header, "machine"), key);
}

static json_t *host_of(const struct result_set *set)
{
	return json_string(machine_text(set, "hostname"));
}

static json_t *kernel_of(const struct result_set *set)
{
	return json_string(machine_text(set, "kernel"));
}

/* Of the first profiler that was timed, or else of linesman. */
static json_t *version_of(const struct result_set *set)
{
	const json_t *profiler = json_array_get(json_object_get(set->header, "profilers"), 0);

	if (*string_at(profiler, "version"))
		return json_string(string_at(profiler, "version"));
	if (*string_at(set->header, "linesman"))
		return json_sprintf("linesman %s", string_at(set->header, "linesman"));
	return json_string("");
}

/* How many different texts, other than "", the sets have. */
static size_t count_distinct(const struct result_table *table, set_text *text_of)
{
	json_auto_t *seen = json_object();

	for (size_t i = 0; i < table->set_count; i++) {
		json_auto_t *text = text_of(&table->sets[i]);

		if (json_string_length(text))
			json_object_set_new(seen, json_string_value(text), json_true());
	}
	return json_object_size(seen);
}

/* In seconds, or NAN. */
static double start_of(const struct result_set *set)
{
	struct tm utc = { 0 };

	if (!strptime(string_at(set->header, "started"), "%FT%TZ", &utc))
		return NAN;
	return timegm(&utc);
}

size_t first_out_of_order(const struct result_table *table)
{
	for (size_t i = 0; i + 1 < table->set_count; i++)
		if (start_of(&table->sets[i]) > start_of(&table->sets[i + 1]))
			return i;
	return table->set_count;
}

static bool runs_overlap(const struct result_table *table)
{
	/* Starts are cut to whole seconds. */
	for (const struct result_set *set = table->sets + 1; set < table->sets + table->set_count;
	     set++)
		if (start_of(set) + 1 < start_of(set - 1) + number_at(set[-1].header, "seconds"))
			return true;
	return false;
}

static bool fails_before_the_last(const struct result_table *table)
{
	for (size_t i = 0; i < table->entry_count; i++)
		for (size_t set = 0; set + 1 < table->set_count; set++)
			if (outcome_is_broken(&table->entries[i].outcomes[set]) &&
			    !table->entries[i].outcomes[set].known)
				return true;
	return false;
}

static struct reading guess_reading(const struct result_table *table)
{
	const char *host = machine_text(table->sets, "hostname");
	bool one_host = count_distinct(table, host_of) == 1 && !starts_with(host, "localhost") &&
			strcmp(host, "(none)") != 0;
	/* CI runners get a new host name for each job, so a new release each time says more. */
	bool releases = count_distinct(table, kernel_of) == table->set_count ||
			count_distinct(table, version_of) == table->set_count;

	if (!one_host && !releases)
		return (struct reading){ COMPARE_FLEET, "the files do not name one host" };
	if (first_out_of_order(table) < table->set_count || (!releases && runs_overlap(table)))
		return (struct reading){ COMPARE_FLEET,
					 "the runs were not made one after another" };
	if (!(one_host && releases) && fails_before_the_last(table))
		return (struct reading){ COMPARE_FLEET, "a trend would pass over a failure" };
	return (struct reading){ COMPARE_TREND, one_host ? "the files name one host"
							 : "each has another release" };
}

struct reading choose_reading(const struct comparison *comparison)
{
	if (comparison->mode == COMPARE_BASELINE || comparison->mode == COMPARE_FLEET)
		return (struct reading){ .mode = comparison->mode };
	if (comparison->table->set_count == 2)
		return (struct reading){ .mode = COMPARE_PAIR };
	if (comparison->mode == COMPARE_TREND)
		return (struct reading){ .mode = COMPARE_TREND };
	return guess_reading(comparison->table);
}

json_t *doubt_about(const struct result_table *table, size_t set)
{
	const struct result_set *results = &table->sets[set];
	const json_t *problem = json_array_get(json_object_get(results->header, "problems"), 0);
	json_auto_t *label = json_text(results->label);
	const char *name = json_string_value(label);
	bool measured = false;

	for (size_t i = 0; i < table->entry_count; i++)
		measured |= outcome_is_measured(&table->entries[i].outcomes[set]);
	if (!measured)
		return json_sprintf("%s verified nothing", name);
	if (!results->complete)
		return json_sprintf("%s is from a run that did not finish", name);
	if (json_is_string(problem))
		return json_sprintf("%s is from a run that could not pass: %s", name,
				    json_string_value(problem));
	return NULL;
}

static json_t *date_of(const struct result_set *set)
{
	const char *started = string_at(set->header, "started");

	return json_stringn(started, strcspn(started, "T"));
}

/* "6.13.2 (2026-03-04)", with what else it takes to tell the runs apart. */
static void name_by_release(const struct result_table *table, json_t *inputs)
{
	bool versions = count_distinct(table, version_of) > 1;
	bool kernels = !versions || count_distinct(table, kernel_of) > 1;
	bool daily = count_distinct(table, date_of) == table->set_count;

	for (size_t i = 0; i < table->set_count; i++) {
		const struct result_set *set = &table->sets[i];
		const char *kernel = kernels ? machine_text(set, "kernel") : "";
		json_auto_t *version = versions ? version_of(set) : json_string("");
		time_t started = isnan(start_of(set)) ? 0 : start_of(set);
		struct tm utc;
		char date[32];

		if (!started || (!*kernel && !json_string_length(version)))
			continue;
		strftime(date, sizeof(date), daily ? "%F" : "%F %T", gmtime_r(&started, &utc));
		json_object_set_new(json_array_get(inputs, i), "name",
				    json_sprintf("%s%s%s (%s)", kernel,
						 *kernel && versions ? ", " : "",
						 json_string_value(version), date));
	}
}

/* A host name that two inputs share tells nobody which machine is meant. */
static void name_by_host(json_t *inputs)
{
	json_auto_t *by_host = json_object();
	json_t *input, *sharers;
	const char *host;
	size_t i;

	json_array_foreach(inputs, i, input)
		json_array_append(
			table_find_or_add(by_host, string_at(input, "hostname"), json_array()),
			input);
	json_object_foreach(by_host, host, sharers)
		if (*host && json_array_size(sharers) == 1)
			json_object_set_new(json_array_get(sharers, 0), "name", json_string(host));
}

json_t *describe_inputs(const struct result_table *table, enum comparison_mode mode)
{
	json_t *inputs = json_array();

	for (size_t i = 0; i < table->set_count; i++) {
		const struct result_set *set = &table->sets[i];

		json_array_append_new(
			inputs,
			json_pack("{so so so so ss ss sb}", "label", json_text(set->label), "name",
				  json_text(set->label), "hostname", host_of(set), "kernel",
				  kernel_of(set), "started", string_at(set->header, "started"),
				  "origin", string_at(set->header, "origin"), "complete",
				  set->complete));
	}
	if (mode == COMPARE_TREND)
		name_by_release(table, inputs);
	else if (mode == COMPARE_FLEET)
		name_by_host(inputs);
	return inputs;
}
