#include "commands/c2c_report/statistics.h"

#include "base/escape.h"
#include "base/memory.h"

#include <inttypes.h>
#include <math.h>

struct statistic {
	const char *label;
	enum lm_c2c_counter counter;
	bool of_llc_misses; /* shown as a percentage of them */
};

#define COUNT(label, counter)                  \
	{                                      \
		label, LM_C2C_##counter, false \
	}
#define MISSES(label, counter)                                 \
	{                                                      \
		"LLC Misses to " label, LM_C2C_##counter, true \
	}

static const struct statistic trace_statistics[] = {
	COUNT("Total records", NR_ENTRIES),
	COUNT("Locked Load/Store Operations", LOCKS),
	COUNT("Load Operations", LOAD),
	COUNT("Loads - uncacheable", LD_UNCACHE),
	COUNT("Loads - IO", LD_IO),
	COUNT("Loads - Miss", LD_MISS),
	COUNT("Loads - no mapping", LD_NOADRS),
	COUNT("Load Fill Buffer Hit", LD_FBHIT),
	COUNT("Load L1D hit", LD_L1HIT),
	COUNT("Load L2D hit", LD_L2HIT),
	COUNT("Load LLC hit", LLC_HITS),
	COUNT("Load Local HITM", LCL_HITM),
	COUNT("Load Remote HITM", RMT_HITM),
	COUNT("Load Remote HIT", RMT_HIT),
	COUNT("Load Local DRAM", LCL_DRAM),
	COUNT("Load Remote DRAM", RMT_DRAM),
	COUNT("Load MESI State Exclusive", LD_EXCL),
	COUNT("Load MESI State Shared", LD_SHARED),
	COUNT("Load LLC Misses", LLC_MISSES),
	COUNT("Load access blocked by data", BLK_DATA),
	COUNT("Load access blocked by address", BLK_ADDR),
	COUNT("Load HIT Local Peer", LCL_PEER),
	COUNT("Load HIT Remote Peer", RMT_PEER),
	MISSES("Local DRAM", LCL_DRAM),
	MISSES("Remote DRAM", RMT_DRAM),
	MISSES("Remote cache (HIT)", RMT_HIT),
	MISSES("Remote cache (HITM)", RMT_HITM),
	COUNT("Store Operations", STORE),
	COUNT("Store - uncacheable", ST_UNCACHE),
	COUNT("Store - no mapping", ST_NOADRS),
	COUNT("Store L1D Hit", ST_L1HIT),
	COUNT("Store L1D Miss", ST_L1MISS),
	COUNT("Store No available memory level", ST_NA),
	COUNT("No Page Map Rejects", NOMAP),
	COUNT("Unable to parse data source", NOPARSE),
	{ 0 },
};

static const struct statistic shared_statistics[] = {
	COUNT("Load HITs on shared lines", LOAD),
	COUNT("Fill Buffer Hits on shared lines", LD_FBHIT),
	COUNT("L1D hits on shared lines", LD_L1HIT),
	COUNT("L2D hits on shared lines", LD_L2HIT),
	COUNT("LLC hits on shared lines", LLC_HITS),
	COUNT("Load hits on peer cache or nodes", TOT_PEER),
	COUNT("Locked Access on shared lines", LOCKS),
	COUNT("Blocked Access on shared lines", BLOCKED),
	COUNT("Store HITs on shared lines", STORE),
	COUNT("Store L1D hits on shared lines", ST_L1HIT),
	COUNT("Store No available memory level", ST_NA),
	COUNT("Total Merged records", MERGED_RECORDS),
	{ 0 },
};

static const struct statistic inferred_statistics[] = {
	COUNT("Accesses recovered", NR_ENTRIES),
	COUNT("Accesses that read", LOAD),
	COUNT("Accesses that write", STORE),
	COUNT("Atomic accesses", LOCKS),
	{ 0 },
};

static const char *const source_labels[] = {
	[LM_C2C_FROM_UNKNOWN] = "From an unknown source",
	[LM_C2C_FROM_L1] = "From L1",
	[LM_C2C_FROM_FILL_BUFFER] = "From a fill buffer",
	[LM_C2C_FROM_L2] = "From L2",
	[LM_C2C_FROM_LLC] = "From the last-level cache",
	[LM_C2C_FROM_LOCAL_HITM] = "From a local cache, modified",
	[LM_C2C_FROM_LOCAL_PEER] = "From a local peer",
	[LM_C2C_FROM_REMOTE_CACHE] = "From a remote cache, clean",
	[LM_C2C_FROM_REMOTE_HITM] = "From a remote cache, modified",
	[LM_C2C_FROM_REMOTE_PEER] = "From a remote peer",
	[LM_C2C_FROM_LOCAL_MEMORY] = "From local memory",
	[LM_C2C_FROM_REMOTE_MEMORY] = "From remote memory",
	[LM_C2C_FROM_UNCACHED] = "From uncached memory",
	[LM_C2C_FROM_IO] = "From I/O",
};

/* Returns the block's rows. */
static json_t *add_block(json_t *blocks, const char *title)
{
	json_t *rows = json_array();

	json_array_append_new(blocks, json_pack("{ss so}", "title", title, "rows", rows));
	return rows;
}

/* Takes @value over. */
static void add_row(json_t *rows, const char *label, char *value)
{
	AUTOFREE char *printable = escape_text(value);

	json_array_append_new(rows, json_pack("{ss ss}", "label", label, "value", printable));
	free(value);
}

static void add_count(json_t *rows, const char *label, uint64_t count)
{
	add_row(rows, label, xasprintf("%10" PRIu64, count));
}

static void add_share(json_t *rows, const char *label, double share)
{
	add_row(rows, label, xasprintf("%10.1f%%", 100 * share));
}

static void add_statistics(json_t *rows, const struct statistic *statistics,
			   const struct lm_c2c_stats *stats)
{
	uint64_t misses = lm_c2c_count(stats, LM_C2C_LLC_MISSES);

	for (; statistics->label; statistics++) {
		uint64_t count = lm_c2c_count(stats, statistics->counter);

		if (statistics->of_llc_misses)
			add_share(rows, statistics->label, misses ? (double)count / misses : 0);
		else
			add_count(rows, statistics->label, count);
	}
}

static void add_hardware_blocks(json_t *blocks, const struct lm_c2c_totals *totals)
{
	json_t *rows = add_block(blocks, "Trace Event Information");

	add_statistics(rows, trace_statistics, totals->stats);
	rows = add_block(blocks, "Global Shared Cache Line Event Information");
	add_count(rows, "Total Shared Cache Lines", totals->shared_lines);
	add_statistics(rows, shared_statistics, totals->shared);
	rows = add_block(blocks, "Exact Load Sources (each load once)");
	for (size_t source = 0; source < ARRAY_SIZE(source_labels); source++) {
		uint64_t count = lm_c2c_loads_from(totals->stats, source);

		if (count)
			add_row(rows, source_labels[source],
				xasprintf("%10" PRIu64 "  mean %.0f cycles", count,
					  lm_c2c_mean_latency_from(totals->stats, source)));
	}
}

static void add_inferred_block(json_t *blocks, const struct lm_c2c_totals *totals)
{
	json_t *rows = add_block(blocks, "Timer Sample Information");

	add_count(rows, "Timer samples", totals->ticks);
	add_row(rows, "CPU time", xasprintf("%10.3f s", totals->cpu_seconds));
	add_share(rows, "Samples not decoded", totals->undecoded_share);
	add_share(rows, "Samples in JIT code", totals->jit_share);
	add_statistics(rows, inferred_statistics, totals->stats);
	add_count(rows, "Total Shared Cache Lines", totals->shared_lines);
}

static void add_details(json_t *blocks, const struct report *report)
{
	static const char *const metrics[] = {
		[LM_C2C_DISPLAY_TOTAL] = "Total HITMs",	  [LM_C2C_DISPLAY_LOCAL] = "Local HITMs",
		[LM_C2C_DISPLAY_REMOTE] = "Remote HITMs", [LM_C2C_DISPLAY_PEER] = "Peer Snoop",
		[LM_C2C_DISPLAY_TIME] = "CPU time",
	};
	const struct lm_c2c_totals *totals = report->totals;
	json_t *rows = add_block(blocks, "c2c details");
	unsigned int by = report->style.coalesce;

	for (size_t i = 0; totals->events[i]; i++)
		add_row(rows, i ? "" : "Events", xstrdup(totals->events[i]));
	add_row(rows, "Cachelines sort on",
		xstrdup(report->style.sort ?: metrics[totals->display]));
	add_row(rows, "Cacheline data grouping",
		xasprintf("offset%s%s%s%s", by & LM_C2C_BY_PID ? ",pid" : "",
			  by & LM_C2C_BY_TID ? ",tid" : "", by & LM_C2C_BY_IADDR ? ",iaddr" : "",
			  by & LM_C2C_BY_DSO ? ",dso" : ""));
	add_row(rows, "Line size", xasprintf("%u bytes", totals->line_size));
	add_row(rows, "Evidence",
		xasprintf("%s%s", lm_c2c_evidence_name(totals->evidence),
			  totals->generated ? " (generated, not measured)" : ""));
}

json_t *statistics_blocks(const struct report *report)
{
	json_t *blocks = json_array();

	if (is_inferred(report->totals))
		add_inferred_block(blocks, report->totals);
	else
		add_hardware_blocks(blocks, report->totals);
	add_details(blocks, report);
	return blocks;
}
