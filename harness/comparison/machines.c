#include "comparison/machines.h"

#include "input/json_fields.h"
#include "machine/description.h"
#include "output/json_tables.h"

#include <math.h>

/* Firmware and the kernel keep a little more or less. One module among 24 is 4%. */
#define SAME_MEMORY 0.02

static json_t *facts_of(const json_t *header)
{
	json_t *facts = json_object();
	const json_t *profiler;
	size_t i;

	machine_flatten(facts, "", json_object_get(header, "machine"));
	machine_flatten(facts, "linesman", json_object_get(header, "linesman"));
	json_array_foreach(json_object_get(header, "profilers"), i, profiler) {
		AUTOFREE char *key = xasprintf("profilers.%s", string_at(profiler, "name"));

		machine_flatten(facts, key, json_object_get(profiler, "version"));
	}
	return facts;
}

/* Enters a set's facts in @all, which has for each key one value for each set. */
static void tabulate_set(json_t *all, const struct result_table *table, size_t set)
{
	json_auto_t *facts = facts_of(table->sets[set].header);
	const char *key;
	json_t *value;

	json_object_foreach(facts, key, value) {
		json_t *values = table_find_or_add(all, key, json_array());

		while (json_array_size(values) < table->set_count)
			json_array_append_new(values, json_null());
		json_array_set(values, set, value);
	}
}

static json_t *group_of_like_memory(json_t *groups, const json_t *bytes)
{
	const char *text;
	json_t *group;

	json_object_foreach(groups, text, group)
		if (fabs(json_number_value(bytes) / number_at(group, "value") - 1) < SAME_MEMORY)
			return group;
	return NULL;
}

json_t *group_by_value(const json_t *difference)
{
	const char *key = string_at(difference, "key");
	json_auto_t *groups = json_object();
	json_t *value;
	size_t i;

	json_array_foreach(json_object_get(difference, "values"), i, value) {
		AUTOFREE char *text =
			json_is_null(value) ? xstrdup("(absent)") : machine_fact_text(key, value);
		json_t *group =
			starts_with(key, NODE_MEMORY) ? group_of_like_memory(groups, value) : NULL;

		if (!group)
			group = table_find_or_add(
				groups, text,
				json_pack("{sO ss s[]}", "value", value, "text", text, "inputs"));
		json_array_append_new(json_object_get(group, "inputs"), json_integer(i));
	}
	return table_values(groups);
}

json_t *machine_differences(const struct result_table *table)
{
	json_auto_t *facts = json_object();
	json_t *differences = json_array();
	const char *key;
	json_t *values;

	for (size_t i = 0; i < table->set_count; i++)
		tabulate_set(facts, table, i);
	json_object_foreach(facts, key, values) {
		json_auto_t *difference = json_pack("{ss sO}", "key", key, "values", values);
		json_auto_t *groups = group_by_value(difference);

		if (json_array_size(groups) > 1)
			json_array_append(differences, difference);
	}
	return differences;
}

static size_t size_of(const json_t *group)
{
	return json_array_size(json_object_get(group, "inputs"));
}

/* Whether less of it makes a lesser machine. */
static bool is_capacity(const char *key)
{
	return starts_with(key, NODE_MEMORY) || starts_with(key, CACHES) ||
	       strcmp(key, "cpus") == 0 || strcmp(key, "cores") == 0 || strcmp(key, "nodes") == 0 ||
	       strcmp(key, "sockets") == 0;
}

/* The group of at least half of those that state the fact, or NULL. Of two, the larger value. */
static const json_t *usual_group(const json_t *groups)
{
	const json_t *usual = NULL, *group;
	size_t stated = 0, i;

	json_array_foreach(groups, i, group) {
		if (json_is_null(json_object_get(group, "value")))
			continue;
		stated += size_of(group);
		if (size_of(group) > size_of(usual) ||
		    (size_of(group) == size_of(usual) &&
		     number_at(group, "value") > number_at(usual, "value")))
			usual = group;
	}
	return 2 * size_of(usual) >= stated ? usual : NULL;
}

static json_t *explain(const char *key, const json_t *odd, const json_t *usual)
{
	double share = number_at(odd, "value") / number_at(usual, "value");

	if (!starts_with(key, NODE_MEMORY) || !isfinite(share))
		return json_sprintf("%s is '%s', but '%s' on the other %zu", key,
				    string_at(odd, "text"), string_at(usual, "text"),
				    size_of(usual));
	if (fabs(share - 0.5) < SAME_MEMORY)
		return json_sprintf("node %s has half the memory of the other %zu",
				    key + strlen(NODE_MEMORY), size_of(usual));
	return json_sprintf("node %s has %.0f%% of the memory of the other %zu",
			    key + strlen(NODE_MEMORY), share * 100, size_of(usual));
}

static void add_odd_group(json_t *rows, const char *key, const json_t *odd, const json_t *usual)
{
	bool less = is_capacity(key) && number_at(odd, "value") < number_at(usual, "value");
	json_t *input;
	size_t i;

	json_array_foreach(json_object_get(odd, "inputs"), i, input)
		json_array_append_new(
			rows,
			json_pack("{ss+ sO sO ss so ss ss}", "name", "machine.", key, "base_input",
				  json_array_get(json_object_get(usual, "inputs"), 0), "input",
				  input, "verdict",
				  change_verdict_name(less ? CHANGE_REGRESSION : CHANGE_NEUTRAL),
				  "note", explain(key, odd, usual), "from",
				  string_at(usual, "text"), "to", string_at(odd, "text")));
}

json_t *odd_facts(const json_t *differences)
{
	const json_t *difference, *group;
	json_t *rows = json_array();
	size_t i, j;

	json_array_foreach(differences, i, difference) {
		const char *key = string_at(difference, "key");
		json_auto_t *groups = group_by_value(difference);
		const json_t *usual = usual_group(groups);

		if (!usual || strcmp(key, "hostname") == 0)
			continue;
		json_array_foreach(groups, j, group)
			if (group != usual && !json_is_null(json_object_get(group, "value")))
				add_odd_group(rows, key, group, usual);
	}
	return rows;
}
