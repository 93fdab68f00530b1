#include "commands/stat/json.h"

#include "base/escape.h"
#include "base/memory.h"
#include "commands/stat/trust.h"

#include <math.h>

static void set_place(json_t *count, const struct stat_row *row)
{
	const struct {
		const char *key;
		int id;
	} ids[] = {
		{ "cpu", row->place.cpu.number }, { "socket", row->place.socket },
		{ "die", row->place.die },	  { "core", row->place.core },
		{ "node", row->place.node },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (ids[i].id >= 0)
			json_object_set_new(count, ids[i].key, json_integer(ids[i].id));
	if (row->place.socket >= 0 || row->place.node >= 0)
		json_object_set_new(count, "cpus", json_measure(row->cpu_count));
	if (row->thread.tid) {
		json_object_set_new(count, "tid", json_integer(row->thread.tid));
		json_object_set_new(count, "comm", json_text(row->thread.comm));
	}
}

static json_t *measures_json(const double *values, size_t count)
{
	json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(array, json_measure(values[i]));
	return array;
}

static json_t *count_json(const struct stat_table *table, const struct stat_row *row)
{
	static const char *const statuses[] = {
		[LM_COUNTED] = "counted",
		[LM_NOT_COUNTED] = "not-counted",
		[LM_NOT_SUPPORTED] = "not-supported",
	};
	bool counted = row->status == LM_COUNTED;
	double runs = MAX(row->value_count, 1);
	json_t *count = json_pack(
		"{so so so ss so so so so sb sb}", "event", json_text(row->event), "value",
		json_measure(row->value), "unit", json_text(row->unit), "status",
		stat_fault_name(row->fault) ?: statuses[row->status], "reason",
		json_text(row->refusal ?: stat_fault_reason(row->fault)), "raw",
		json_measure(counted ? row->sum.value / runs : NAN), "time_enabled",
		json_measure(round(row->sum.time_enabled / runs)), "time_running",
		json_measure(round(row->sum.time_running / runs)), "scaled",
		counted && row->running < 1 && !table->unscaled, "user_only", row->user_only);

	set_place(count, row);
	if (row->cgroup && *row->cgroup)
		json_object_set_new(count, "cgroup", json_text(row->cgroup));
	if (table->run_count > 1) {
		json_object_set_new(count, "values",
				    measures_json(row->values, row->fault ? 0 : row->value_count));
		json_object_set_new(count, "deviation", json_measure(row->deviation));
	}
	if (row->metric_unit)
		json_object_set_new(
			count, "metric",
			json_pack("{sf ss}", "value", row->metric, "unit", row->metric_unit));
	return count;
}

static json_t *counts_json(const struct stat_table *table)
{
	json_t *counts = json_array();

	for (size_t i = 0; i < table->row_count; i++)
		json_array_append_new(counts, count_json(table, &table->rows[i]));
	return counts;
}

json_t *stat_json_interval(const struct stat_table *table, double seconds)
{
	return json_pack("{sf so}", "time", seconds, "counts", counts_json(table));
}

json_t *stat_json_document(const struct stat_table *table, const char *subject, json_t *intervals)
{
	static const char *const aggregations[] = {
		[LM_AGGREGATE_GLOBAL] = "global", [LM_AGGREGATE_CPU] = "cpu",
		[LM_AGGREGATE_CORE] = "core",	  [LM_AGGREGATE_DIE] = "die",
		[LM_AGGREGATE_SOCKET] = "socket", [LM_AGGREGATE_NODE] = "node",
		[LM_AGGREGATE_THREAD] = "thread",
	};
	double runs = table->run_count;

	return json_pack("{ss si so ss si so so so so so sO*}", "format", "linesman-stat",
			 "version", 1, "target", json_text(subject), "aggregation",
			 aggregations[table->aggregation], "runs", (int)table->run_count, "seconds",
			 json_measure(lm_mean(table->seconds, table->run_count)), "run_seconds",
			 measures_json(table->seconds, table->run_count), "user_seconds",
			 json_measure(table->has_usage ? table->user_seconds / runs : NAN),
			 "system_seconds",
			 json_measure(table->has_usage ? table->system_seconds / runs : NAN),
			 "counts", counts_json(table), "intervals", intervals);
}
