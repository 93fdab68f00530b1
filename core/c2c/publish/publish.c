/* After both passes: each line's verdict, the order of the lines, and the totals. */
#include "c2c/publish/publish.h"

#include "c2c/passes/count.h"
#include "c2c/publish/crowd.h"
#include "c2c/publish/findings.h"
#include "c2c/publish/naming.h"
#include "c2c/publish/publish_access.h"
#include "c2c/publish/rulings.h"
#include "c2c/publish/runtime.h"
#include "c2c/publish/verdict.h"
#include "symbol/resolver.h"
#include "unmeasured.h"

#include <linesman/sample.h>

#include <math.h>
#include <string.h>

/*
 * With this many samples, a line that takes a tenth of them is missed once in 200 runs. With fewer,
 * finding nothing says little.
 */
#define ENOUGH_SAMPLES 50

/* Brief threads are judged where one tick in so many has another beside it. */
#define CROWD_ONE_IN 2
/* Starting and ending threads takes less than this part of their time on lines that they share. */
#define DIVIDED_ONE_IN 20

#define NANOSECONDS 1e9

static double share_of(uint64_t part, uint64_t whole)
{
	return whole ? (double)part / (double)whole : 0;
}

static int sum_line(struct lm_c2c *c2c, const struct lm_line *line)
{
	struct lm_line_detail *detail = line->detail;

	detail->stats.set = &c2c->classes;
	LM_FOREACH_ROW(row, detail) {
		__builtin_prefetch(&row->key);
		if (lm_tally_merge(&detail->stats.tally, &row->stats.tally))
			return -ENOMEM;
	}
	lm_tally_compact(&detail->stats.tally);
	lm_tally_compact(&detail->physical.nodes);
	if (!line->shared)
		return 0;
	detail->line.runtime = lm_c2c_runtime_of_line(c2c, detail);
	c2c->totals.runtime_lines += detail->line.runtime != NULL;
	return lm_tally_merge(&c2c->shared_stats.tally, &detail->stats.tally);
}

static double seconds_into_recording(const struct lm_c2c *c2c, uint64_t time)
{
	return time > c2c->first_time ? (double)(time - c2c->first_time) / NANOSECONDS : 0;
}

static int publish_windows(struct lm_c2c *c2c, struct lm_line_detail *detail)
{
	size_t count = detail->judgement.window_count;
	const struct lm_c2c_window **list = lm_c2c_allocate(c2c, count, sizeof(*list));
	struct lm_c2c_window *windows = lm_c2c_allocate(c2c, count, sizeof(*windows));

	if (!list || !windows)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const struct lm_judge_window *window = &detail->judgement.windows[i];

		windows[i] = (struct lm_c2c_window){
			.start = seconds_into_recording(c2c, window->start),
			.end = seconds_into_recording(c2c, window->end),
			.cost = window->cost,
			.sharing = detail->judgement.overruled ? detail->line.sharing
							       : lm_c2c_sharing_of(window->verdict),
		};
		list[i] = &windows[i];
	}
	detail->line.windows = list;
	detail->line.window_count = count;
	return 0;
}

static int publish_line(struct lm_c2c *c2c, const struct lm_line *line)
{
	struct lm_line_detail *detail = line->detail;
	struct lm_c2c_line *public = &detail->line;

	public->rank = LM_C2C_UNLISTED;
	public->metric = line->metric;
	public->share = share_of(line->metric, c2c->total_metric);
	public->cpu_time_share =
		lm_c2c_is_inferred(c2c) ? MIN(share_of(line->metric, c2c->tick_time), 1) : NAN;
	public->stats = &detail->stats;
	if (line->listed)
		c2c->listed[c2c->listed_count++] = public;
	if (line->kept)
		c2c->kept[c2c->kept_count++] = public;
	if (lm_c2c_publish_placement(c2c, &detail->physical, &public->placement) ||
	    publish_windows(c2c, detail))
		return -ENOMEM;
	return lm_c2c_publish_accesses(c2c, detail);
}

/* Both orders are total, so that two runs print the same. */
static int by_address(const void *a, const void *b)
{
	const struct lm_c2c_line *left = *(struct lm_c2c_line *const *)a;
	const struct lm_c2c_line *right = *(struct lm_c2c_line *const *)b;

	return COMPARE(left->address, right->address) ?: COMPARE(left->pid, right->pid) ?:
	       COMPARE(left, right);
}

static int by_cost(const void *a, const void *b)
{
	return COMPARE((*(struct lm_c2c_line *const *)b)->metric,
		       (*(struct lm_c2c_line *const *)a)->metric)
		       ?: by_address(a, b);
}

/* Source lines need only their own units, so they are found while the others are indexed. */
static int name_sites(struct lm_c2c *c2c)
{
	for (size_t i = 0; !c2c->options.no_source && i < c2c->lines.count; i++) {
		const struct lm_line *line = lm_table_at(&c2c->lines, i);

		if (!line->detail || !(line->listed || line->kept))
			continue;
		LM_FOREACH_ROW(row, line->detail) {
			lm_c2c_expect_fields(c2c, row->site);
			if (lm_c2c_name_site(c2c, row->site, true))
				return -ENOMEM;
		}
	}
	return 0;
}

static int publish_lines(struct lm_c2c *c2c)
{
	struct lm_line *lines = (struct lm_line *)c2c->lines.entries;

	for (size_t i = 0; i < c2c->spreads.count; i++)
		c2c->total_metric += lm_spread_unlisted_cost(&c2c->spreads.all[i]);
	for (size_t i = 0; i < c2c->lines.count; i++) {
		struct lm_line *line = &lines[i];

		c2c->total_metric += line->metric;
		c2c->totals.shared_lines +=
			line->shared && (line->detail || !lm_c2c_is_inferred(c2c));
	}
	c2c->listed = lm_c2c_allocate(c2c, c2c->detail_count, sizeof(*c2c->listed));
	c2c->kept = lm_c2c_allocate(c2c, c2c->detail_count, sizeof(*c2c->kept));
	if (!c2c->listed || !c2c->kept || name_sites(c2c))
		return -ENOMEM;
	/* One line at a time, so that its rows are fetched from memory once. */
	for (size_t i = 0; i < c2c->lines.count; i++) {
		const struct lm_line *line = &lines[i];

		if (line->detail && (sum_line(c2c, line) ||
				     ((line->listed || line->kept) && publish_line(c2c, line))))
			return -ENOMEM;
	}
	lm_tally_compact(&c2c->shared_stats.tally);
	qsort(c2c->listed, c2c->listed_count, sizeof(*c2c->listed), by_cost);
	qsort(c2c->kept, c2c->kept_count, sizeof(*c2c->kept), by_address);
	for (size_t rank = 0; rank < c2c->listed_count; rank++)
		c2c->listed[rank]->rank = rank;
	return 0;
}

static int publish_events(struct lm_c2c *c2c)
{
	size_t count = lm_recording_event_count(c2c->recording);
	const char **names = lm_c2c_allocate(c2c, count + 1, sizeof(*names));

	if (!names)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		names[i] = lm_recording_event_at(c2c->recording, i)->name;
	c2c->totals.events = names;
	return 0;
}

/* A program may well have none, and that says much. */
static bool asked_for_slow_loads(const struct lm_c2c *c2c)
{
	const struct lm_record_event *event;

	for (size_t i = 0; (event = lm_recording_event_at(c2c->recording, i)); i++)
		if (strstr(event->name, "mem-loads") && strstr(event->name, "ldlat"))
			return true;
	return false;
}

/* Finds the sampled CPUs of different cores that are behind one L2 cache. */
static void find_shared_l2(struct lm_c2c *c2c)
{
	struct lm_c2c_totals *totals = &c2c->totals;
	const struct lm_tally *cpus = &c2c->overlap.cpus;
	const struct lm_cache *cache;

	lm_tally_compact(&c2c->overlap.cpus);
	for (size_t i = 0; (cache = lm_topology_cache(totals->topology, i)); i++) {
		const struct lm_cpu_place *first = NULL;
		bool several = false;
		size_t behind = 0;

		for (uint32_t at = 0; cache->level == 2 && at < cpus->count; at++) {
			struct lm_cpu cpu = { cpus->entries[at].id };
			const struct lm_cpu_place *place = lm_topology_place(totals->topology, cpu);

			if (!place || lm_cpu_map_index(cache->cpus, cpu) < 0)
				continue;
			first = first ?: place;
			several |=
				place != first && (place->core < 0 || place->core != first->core);
			behind++;
		}
		totals->shared_l2 |= several;
		totals->one_l2 |= several && behind == cpus->count;
	}
}

/* A sample that shows a transfer refutes whatever the CPU's id suggests. */
static const char *blind_reason(const struct lm_c2c *c2c)
{
	const char *architecture = lm_recording_text(c2c->recording, LM_RECORDING_ARCHITECTURE);
	const char *of_cpu = lm_memory_blind_spot(
		architecture ?: "", lm_recording_text(c2c->recording, LM_RECORDING_CPU_ID));
	const struct lm_c2c_stats *stats = &c2c->stats;
	uint64_t loads = lm_c2c_count(stats, LM_C2C_LOAD);

	for (size_t i = 0; i < c2c->classes.classes.count; i++) {
		if (lm_class_at(&c2c->classes, i)->transfer)
			return NULL;
	}
	if (!loads && lm_c2c_count(stats, LM_C2C_STORE) && !asked_for_slow_loads(c2c))
		return "only stores were sampled, and a transfer between caches shows only in "
		       "loads";
	if (!loads && lm_c2c_count(stats, LM_C2C_NOPARSE))
		return "no sample says whether it is a load or a store (IBS needs Linux 6.1 for "
		       "that)";
	if (!of_cpu && loads && lm_c2c_loads_from(stats, LM_C2C_FROM_UNKNOWN) == loads)
		return "no sampled load says where it was served from";
	return of_cpu;
}

/* The time on lines that several threads use, one writing, beside each line's costliest bytes. */
static uint64_t cost_of_divided_lines(const struct lm_c2c *c2c)
{
	uint64_t cost = 0;

	for (size_t i = 0; i < c2c->lines.count; i++) {
		const struct lm_line *line = lm_table_at(&c2c->lines, i);
		const struct lm_row *costliest;

		if (!line->detail || !line->shared || !line->written)
			continue;
		costliest = lm_costliest_row(line->detail);
		LM_FOREACH_ROW(row, line->detail)
			cost += row->key.offset != costliest->key.offset ? row->metric : 0;
	}
	return cost;
}

/*
 * Brief threads may end before the next has started, however idle the CPUs. Watchpoints do not
 * reach them anyway, so running at once would add nothing unless they divide some line.
 */
static bool took_turns(const struct lm_c2c *c2c)
{
	const struct lm_coverage *coverage = &c2c->coverage;
	const struct lm_overlap *overlap = &c2c->overlap;

	if (!lm_coverage_is_of_brief_threads(coverage) || !overlap->accompanied)
		return lm_overlap_took_turns(overlap) ||
		       lm_coverage_missed_each_other(coverage, overlap->accompanied);
	return !lm_overlap_is_settled(overlap) &&
	       overlap->accompanied * CROWD_ONE_IN < coverage->ticks - coverage->busiest &&
	       cost_of_divided_lines(c2c) * DIVIDED_ONE_IN > coverage->shortfall.brief_sampled;
}

static void publish_coverage(struct lm_c2c *c2c)
{
	const struct lm_coverage *coverage = &c2c->coverage;
	struct lm_c2c_totals *totals = &c2c->totals;
	uint64_t missed = lm_c2c_is_inferred(c2c) ? coverage->shortfall.missed : 0;

	totals->took_turns = took_turns(c2c);
	totals->unsampled_share = share_of(missed, missed + c2c->tick_time);
	totals->unseen_thread = lm_coverage_unseen_thread(coverage);
}

int lm_c2c_publish(struct lm_c2c *c2c)
{
	struct lm_c2c_totals *totals = &c2c->totals;
	uint64_t evidence = totals->ticks;
	bool failed;

	if (lm_relay_finish(c2c->relay) || lm_c2c_settle_kinds(c2c))
		return -ENOMEM;
	lm_tally_compact(&c2c->stats.tally);
	totals->stats = &c2c->stats;
	totals->shared = &c2c->shared_stats;
	totals->topology = lm_recording_topology(c2c->recording);
	/* perf ends a file by counting again, as lost samples, what the LOST records have told. */
	totals->lost = MAX(c2c->lost_records, c2c->lost_samples);
	totals->seconds = seconds_into_recording(c2c, c2c->last_time);
	totals->generated = recording_is_generated(c2c->recording);
	totals->cpu_seconds = (double)c2c->tick_time / NANOSECONDS;
	totals->undecoded_share = share_of(c2c->undecoded_ticks, totals->ticks);
	totals->jit_share = share_of(c2c->jit_ticks, totals->ticks);
	if (!lm_c2c_is_inferred(c2c)) {
		totals->blind_reason = blind_reason(c2c);
		find_shared_l2(c2c);
		if (c2c->overlap.cpus.count != 1)
			totals->refill_share = share_of(c2c->refills.count,
							lm_c2c_count(&c2c->stats, LM_C2C_LOAD));
		evidence = lm_c2c_count(&c2c->stats, LM_C2C_LOAD) +
			   lm_c2c_count(&c2c->stats, LM_C2C_STORE);
	}
	publish_coverage(c2c);
	totals->too_short = evidence < ENOUGH_SAMPLES;
	totals->detached |= c2c->detachment.found.tid != 0;
	totals->truncated = c2c->reader && lm_reader_summary(c2c->reader)->truncated;
	failed = publish_events(c2c) || lm_c2c_rule_on_lines(c2c) || publish_lines(c2c) ||
		 lm_c2c_publish_crowds(c2c) || lm_c2c_publish_findings(c2c);
	lm_resolver_stop_reading_ahead(c2c->resolver);
	if (failed)
		return -ENOMEM;
	lm_c2c_reach_verdict(totals, c2c->options.totals_only ? NULL : c2c->listed,
			     c2c->listed_count, &c2c->verdict);
	return 0;
}
