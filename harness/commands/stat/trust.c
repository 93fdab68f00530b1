#include "commands/stat/trust.h"

#include "base/diagnostics.h"
#include "commands/stat/time_events.h"
#include "recorder/event_kind.h"

static const struct {
	const char *name;
	const char *reason;
} faults[] = {
	[STAT_DEAD] = { "dead", "the counter ran and stayed at 0 while code was running; `linesman "
				"check counters` tells which counters work" },
	[STAT_DETACHED] = { "detached",
			    "the kernel detached the events from a program that gains privilege or "
			    "may not be read; count as a user to whom it adds none" },
	[STAT_FORBIDDEN] = { "forbidden", "it happens only in the kernel, which "
					  "kernel.perf_event_paranoid keeps "
					  "from being counted; run as root or with CAP_PERFMON" },
};

const char *stat_fault_name(enum stat_fault fault)
{
	return faults[fault].name;
}

const char *stat_fault_reason(enum stat_fault fault)
{
	return faults[fault].reason;
}

enum stat_fault stat_fault_of(const struct stat_source *source, const struct lm_count *count)
{
	struct lm_counters *counters = source->counters;
	size_t event = count->event_index;

	if (count->status == LM_NOT_SUPPORTED || is_time_event(count->event))
		return STAT_SOUND;
	/* A probe in user space is a tracepoint too, and does count. */
	if (counters && lm_counters_user_only(counters, event) &&
	    is_kernel_only_event(count->event) && !count->sum.value)
		return STAT_FORBIDDEN;
	if (source->detached)
		return STAT_DETACHED;
	if (lm_count_is_dead(count) || (counters && lm_counters_dead(counters, event)))
		return STAT_DEAD;
	return STAT_SOUND;
}

void stat_discard_faulty(const struct stat_source *source)
{
	for (size_t i = 0; i < lm_event_list_count(lm_counts_events(source->counts)); i++) {
		struct lm_count total;

		lm_counts_total(source->counts, i, &total);
		if (stat_fault_of(source, &total) && !lm_count_is_dead(&total))
			lm_counters_discard(source->counters, i);
	}
}

/* A thread that slept throughout had nothing to count, which is an answer too. */
static bool is_answered(const struct stat_row *row)
{
	return !row->fault && (row->status == LM_COUNTED ||
			       (row->status == LM_NOT_COUNTED && !row->sum.time_enabled));
}

int stat_judge_dead(const struct stat_table *table)
{
	for (size_t i = 0; i < table->row_count; i++)
		if (table->rows[i].fault == STAT_DEAD)
			return FAIL(EXIT_NOT_MEASURED, "%s is dead: %s", table->rows[i].event,
				    stat_fault_reason(STAT_DEAD));
	return EXIT_FINE;
}

int stat_judge_empty(const struct stat_table *table)
{
	const struct stat_row *first = table->rows;

	for (size_t i = 0; i < table->row_count; i++)
		if (is_answered(&table->rows[i]))
			return EXIT_FINE;
	if (!table->row_count)
		return EXIT_FINE;
	return FAIL(EXIT_NOT_MEASURED, "no event could be counted; %s: %s", first->event,
		    first->refusal ?: stat_fault_reason(first->fault) ?: "it never got a counter");
}
