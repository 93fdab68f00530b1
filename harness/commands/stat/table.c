#include "commands/stat/table.h"

#include "base/memory.h"
#include "commands/stat/trust.h"
#include "recorder/event_kind.h"

#include <math.h>
#include <string.h>

struct addition {
	struct stat_table *table;
	const struct stat_source *source;
	size_t next; /* the row that the next count most likely belongs to */
};

void stat_table_release(struct stat_table *table)
{
	for (size_t i = 0; i < table->row_count; i++) {
		free(table->rows[i].event);
		free(table->rows[i].unit);
		free(table->rows[i].refusal);
		free(table->rows[i].values);
	}
	free(table->rows);
	free(table->seconds);
}

static bool is_at(const struct stat_row *row, const struct lm_cpu_place *place, pid_t tid)
{
	return memcmp(&row->place, place, sizeof(*place)) == 0 && row->thread.tid == tid;
}

static struct stat_row *add_row(const struct addition *addition, const struct lm_count *count)
{
	struct stat_row *row = APPEND(addition->table->rows, addition->table->row_count);
	const struct lm_counters *counters = addition->source->counters;
	const char *refusal = counters ? lm_counters_refusal(counters, count->event_index) : NULL;

	row->event = xstrdup(count->event->name);
	row->unit = xstrdup(count->event->unit);
	row->refusal = refusal ? xstrdup(refusal) : NULL;
	row->fractional = count->event->scale != floor(count->event->scale);
	row->event_index = count->event_index;
	row->attr = *count->event->attr;
	row->place = count->place;
	row->cpu_count = count->cpu_count;
	row->status = count->status;
	row->user_only = counters && lm_counters_user_only(counters, count->event_index);
	row->hidden_in_kernel = row->attr.type == PERF_TYPE_SOFTWARE && row->attr.exclude_kernel &&
				is_kernel_only_event(count->event);
	row->of_one_kind = count->event->cpus && !count->event->uncore;
	if (addition->source->cgroups)
		row->cgroup = addition->source->cgroups[count->event_index] ?: "";
	if (count->thread)
		row->thread = *count->thread;
	return row;
}

/* Later runs have the first one's rows in the same order, unless threads came or went. */
static struct stat_row *row_for(struct addition *addition, const struct lm_count *count)
{
	struct stat_table *table = addition->table;

	for (size_t tried = 0; table->run_count && tried < table->row_count; tried++) {
		struct stat_row *row = &table->rows[addition->next++ % table->row_count];

		if (row->event_index == count->event_index &&
		    is_at(row, &count->place, count->thread ? count->thread->tid : 0))
			return row;
	}
	return add_row(addition, count);
}

static void add_count(void *user, const struct lm_count *count)
{
	struct addition *addition = user;
	struct stat_row *row = row_for(addition, count);

	row->fault = row->fault ?: stat_fault_of(addition->source, count);
	row->sum.time_enabled += count->sum.time_enabled;
	if (count->status != LM_COUNTED)
		return;
	row->status = LM_COUNTED;
	row->sum.value += count->sum.value;
	row->sum.time_running += count->sum.time_running;
	*APPEND(row->values, row->value_count) =
		(addition->table->unscaled ? count->sum.value : count->scaled) *
		count->event->scale;
}

int stat_table_add(struct stat_table *table, const struct stat_source *source, double seconds,
		   struct lm_error *err)
{
	struct addition addition = { .table = table, .source = source };
	int ret = 0;

	if (source->counts)
		ret = lm_counts_aggregate(source->counts, table->aggregation, source->topology,
					  add_count, &addition, err);
	*APPEND(table->seconds, table->run_count) = seconds;
	return ret;
}

static bool is_event(const struct stat_row *row, uint32_t type, uint64_t config)
{
	return row->attr.type == type && (row->attr.config & PERF_HW_EVENT_MASK) == config;
}

static bool is_clock(const struct stat_row *row)
{
	return is_event(row, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ||
	       is_event(row, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

/* The rows of one place. */
struct neighbours {
	struct stat_row *rows;
	size_t count;
};

static bool in_same_cgroup(const struct stat_row *a, const struct stat_row *b)
{
	return !a->cgroup || strcmp(a->cgroup, b->cgroup) == 0;
}

/* For how long @row's event could happen, by a clock among its neighbours; or NAN. */
static double cpu_seconds(const struct neighbours *place, const struct stat_row *row)
{
	for (size_t i = 0; i < place->count; i++) {
		const struct stat_row *clock = &place->rows[i];

		if (!is_clock(clock) || isnan(clock->value) || !in_same_cgroup(clock, row))
			continue;
		if (row->of_one_kind)
			return (double)row->sum.time_enabled / row->value_count / 1e9;
		return (double)clock->sum.value / clock->value_count / 1e9;
	}
	return NAN;
}

/* The value of the event @config of @row's own kind, PMU and privilege, or NAN. */
static double partner(const struct neighbours *place, const struct stat_row *row, uint64_t config)
{
	for (size_t i = 0; i < place->count; i++) {
		const struct perf_event_attr *other = &place->rows[i].attr;

		if (other->type == row->attr.type && in_same_cgroup(&place->rows[i], row) &&
		    other->config ==
			    ((row->attr.config & ~(uint64_t)PERF_HW_EVENT_MASK) | config) &&
		    other->exclude_user == row->attr.exclude_user &&
		    other->exclude_kernel == row->attr.exclude_kernel)
			return place->rows[i].value;
	}
	return NAN;
}

/* The first finite metric stands. */
static void offer(struct stat_row *row, double metric, const char *unit)
{
	if (row->metric_unit || !isfinite(metric))
		return;
	row->metric = metric;
	row->metric_unit = unit;
}

static void derive_metric(const struct neighbours *place, struct stat_row *row, double elapsed)
{
	const uint64_t miss = (uint64_t)PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
	double rate = row->value / cpu_seconds(place, row);

	if (row->fault)
		return;
	if (is_clock(row))
		offer(row, (double)row->sum.value / row->value_count / 1e9 / elapsed,
		      "CPUs utilized");
	if (is_event(row, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		offer(row, rate / 1e9, "GHz");
	if (is_event(row, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS))
		offer(row, row->value / partner(place, row, PERF_COUNT_HW_CPU_CYCLES),
		      "insn per cycle");
	if (is_event(row, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES))
		offer(row,
		      100 * row->value / partner(place, row, PERF_COUNT_HW_BRANCH_INSTRUCTIONS),
		      "% of all branches");
	if (is_event(row, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES))
		offer(row, 100 * row->value / partner(place, row, PERF_COUNT_HW_CACHE_REFERENCES),
		      "% of all cache refs");
	if (row->attr.type == PERF_TYPE_HW_CACHE && row->attr.config & miss)
		offer(row, 100 * row->value / partner(place, row, row->attr.config & (miss - 1)),
		      "% of all accesses");
	if (*row->unit || row->hidden_in_kernel)
		return;
	if (rate >= 1e9)
		offer(row, rate / 1e9, "G/sec");
	else if (rate >= 1e6)
		offer(row, rate / 1e6, "M/sec");
	else
		offer(row, rate >= 1e3 ? rate / 1e3 : rate, rate >= 1e3 ? "K/sec" : "/sec");
}

static void summarize(struct stat_row *row)
{
	row->read = lm_mean(row->values, row->value_count);
	row->value = row->fault ? NAN : row->read;
	row->deviation = lm_standard_deviation(row->values, row->value_count) /
			 sqrt(row->value_count) / (row->value ?: 1);
	row->running = row->sum.time_running >= row->sum.time_enabled
			       ? 1
			       : (double)row->sum.time_running / row->sum.time_enabled;
}

/* Event by event; within each, CPUs in order or the busiest thread first. */
static int compare_rows(const void *left, const void *right)
{
	const struct stat_row *a = left, *b = right;

	return COMPARE(a->event_index, b->event_index) ?:
	       COMPARE(a->place.cpu.number, b->place.cpu.number) ?:
	       COMPARE(a->place.socket, b->place.socket) ?: COMPARE(a->place.die, b->place.die) ?:
	       COMPARE(a->place.core, b->place.core) ?:
	       COMPARE(fmax(b->value, -1), fmax(a->value, -1)) ?:
	       COMPARE(a->thread.tid, b->thread.tid);
}

void stat_table_finish(struct stat_table *table)
{
	double elapsed = lm_mean(table->seconds, table->run_count);

	for (size_t first = 0; first < table->row_count;) {
		struct neighbours place = { .rows = &table->rows[first] };

		for (; first < table->row_count &&
		       is_at(&table->rows[first], &place.rows->place, place.rows->thread.tid);
		     first++, place.count++)
			summarize(&table->rows[first]);
		for (size_t i = 0; i < place.count; i++)
			derive_metric(&place, &place.rows[i], elapsed);
	}
	if (table->aggregation == LM_AGGREGATE_CPU || table->aggregation == LM_AGGREGATE_THREAD)
		sort_array(table->rows, table->row_count, sizeof(*table->rows), compare_rows);
}
