#include "commands/c2c_report/report.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static const struct lm_c2c_stats *stats_of(const struct subject *subject)
{
	return subject->access ? subject->access->stats : subject->line->stats;
}

static uint64_t rounded(double value)
{
	return value > 0 && value < 0x1p63 ? (uint64_t)llrint(value) : 0;
}

/* In hundredths of a percent. */
static uint64_t percent(double part, double whole)
{
	return whole > 0 ? rounded(10000 * part / whole) : 0;
}

static uint64_t counter(const struct subject *subject, int which)
{
	return lm_c2c_count(stats_of(subject), which);
}

static uint64_t part_of_line(const struct subject *subject, int which)
{
	uint64_t part = counter(subject, which);

	return part ? percent(part, lm_c2c_count(subject->line->stats, which)) : 0;
}

static uint64_t part_of_recording(const struct subject *subject, int which)
{
	return percent(counter(subject, which),
		       lm_c2c_count(subject->report->totals->stats, which));
}

static uint64_t loads_from(const struct subject *subject, int source)
{
	return lm_c2c_loads_from(stats_of(subject), source);
}

static uint64_t mean_latency(const struct subject *subject, int latency)
{
	return rounded(lm_c2c_mean_latency(stats_of(subject), latency));
}

enum line_property {
	INDEX,
	ADDRESS,
	SHARE,
	CPU_TIME_SHARE
};

static uint64_t of_line(const struct subject *subject, int property)
{
	switch (property) {
	case INDEX:
		return subject->index;
	case ADDRESS:
		return subject->line->address;
	case SHARE:
		return percent(subject->line->share, 1);
	default:
		return percent(subject->line->cpu_time_share, 1);
	}
}

enum access_property {
	OFFSET,
	SIZE,
	PID,
	TID,
	CODE_ADDRESS,
	CPU_COUNT,
	TIME_SHARE
};

static uint64_t of_access(const struct subject *subject, int property)
{
	const struct lm_c2c_access *access = subject->access;

	switch (property) {
	case OFFSET:
		return access->offset;
	case SIZE:
		return access->size;
	case PID:
		return access->pid;
	case TID:
		return access->tid;
	case CODE_ADDRESS:
		return access->code->address;
	case CPU_COUNT:
		return lm_cpu_map_count(access->cpus);
	default:
		return percent(access->metric, subject->report->totals->cpu_seconds * 1e9);
	}
}

static uint64_t physical_changes(const struct subject *subject, int unused)
{
	(void)unused;
	return (subject->access ? subject->access->placement : subject->line->placement)->changes;
}

#define ALWAYS (WITH_HARDWARE | WITH_INFERRED)
#define LINE (FOR_LINES | ALWAYS)
#define ACCESS (FOR_ACCESSES | ALWAYS)
#define ANY (FOR_LINES | FOR_ACCESSES | ALWAYS)
#define HARDWARE (FOR_LINES | FOR_ACCESSES | WITH_HARDWARE)
#define HARDWARE_LINE (FOR_LINES | WITH_HARDWARE)
#define HARDWARE_ACCESS (FOR_ACCESSES | WITH_HARDWARE)

#define NUMBER(kind_, number_, argument_) \
	.kind = COLUMN_##kind_, .number = (number_), .argument = (argument_)
#define TEXT(kind_, text_) .kind = COLUMN_##kind_, .text = (text_)
#define COUNTER(which) NUMBER(COUNT, counter, LM_C2C_##which)
#define PART(which) NUMBER(PERCENT, part_of_line, LM_C2C_##which)
#define PART_OF_ALL(which) NUMBER(PERCENT, part_of_recording, LM_C2C_##which)
#define MEAN(which) NUMBER(COUNT, mean_latency, LM_C2C_LATENCY_##which)
#define FROM(which) NUMBER(COUNT, loads_from, LM_C2C_FROM_##which)

/* clang-format off */
static const struct column columns[] = {
	{ "cl_idx", "", "Index", 5, LINE, NUMBER(ID, of_line, INDEX) },
	{ "dcacheline", "Cacheline", "Address", 18, LINE, NUMBER(ADDRESS, of_line, ADDRESS) },
	{ "dcacheline_node", "Cacheline", "Node", 4, HARDWARE_LINE, TEXT(LIST, data_nodes_text) },
	{ "dcacheline_count", "Cacheline", "PA cnt", 6, HARDWARE_LINE,
	  NUMBER(COUNT, physical_changes, 0) },
	{ "percent_hitm", "Tot", "Hitm", 7, HARDWARE_LINE, PART_OF_ALL(TOT_HITM) },
	{ "percent_lcl", "Lcl", "Hitm", 7, HARDWARE_LINE, PART_OF_ALL(LCL_HITM) },
	{ "percent_rmt", "Rmt", "Hitm", 7, HARDWARE_LINE, PART_OF_ALL(RMT_HITM) },
	{ "percent_peer", "Peer", "Snoop", 7, HARDWARE_LINE, PART_OF_ALL(TOT_PEER) },
	{ "share", "", "Share", 7, LINE, NUMBER(PERCENT, of_line, SHARE) },
	{ "cpu_time", "CPU", "time", 7, FOR_LINES | WITH_INFERRED,
	  NUMBER(PERCENT, of_line, CPU_TIME_SHARE) },
	{ "sharing", "", "Sharing", 7, LINE, TEXT(TEXT, sharing_text) },
	{ "object", "", "Variable", 8, LINE, TEXT(TEXT, variable_text) },

	{ "samples", "", "Samples", 7, ANY, COUNTER(NR_ENTRIES) },
	{ "reads", "", "Reads", 7, ANY, COUNTER(LOAD) },
	{ "writes", "", "Writes", 7, ANY, COUNTER(STORE) },
	{ "locks", "", "Locked", 7, ANY, COUNTER(LOCKS) },
	{ "tot_hitm", "Load Hitm", "Total", 7, HARDWARE, COUNTER(TOT_HITM) },
	{ "lcl_hitm", "Load Hitm", "LclHitm", 7, HARDWARE, COUNTER(LCL_HITM) },
	{ "rmt_hitm", "Load Hitm", "RmtHitm", 7, HARDWARE, COUNTER(RMT_HITM) },
	{ "tot_peer", "Load Peer", "Total", 7, HARDWARE, COUNTER(TOT_PEER) },
	{ "lcl_peer", "Load Peer", "Local", 7, HARDWARE, COUNTER(LCL_PEER) },
	{ "rmt_peer", "Load Peer", "Remote", 7, HARDWARE, COUNTER(RMT_PEER) },
	{ "tot_recs", "Total", "records", 7, HARDWARE, COUNTER(TOTAL_RECORDS) },
	{ "tot_loads", "Total", "Loads", 7, HARDWARE, COUNTER(TOTAL_LOADS) },
	{ "tot_stores", "Total", "Stores", 7, HARDWARE, COUNTER(STORE) },
	{ "stores_l1hit", "Stores", "L1Hit", 7, HARDWARE, COUNTER(ST_L1HIT) },
	{ "stores_l1miss", "Stores", "L1Miss", 7, HARDWARE, COUNTER(ST_L1MISS) },
	{ "stores_na", "Stores", "N/A", 7, HARDWARE, COUNTER(ST_NA) },
	{ "ld_fbhit", "Core Load Hit", "FB", 7, HARDWARE, COUNTER(LD_FBHIT) },
	{ "ld_l1hit", "Core Load Hit", "L1", 7, HARDWARE, COUNTER(LD_L1HIT) },
	{ "ld_l2hit", "Core Load Hit", "L2", 7, HARDWARE, COUNTER(LD_L2HIT) },
	{ "ld_lclhit", "LLC Load Hit", "LclHit", 8, HARDWARE, COUNTER(LD_LLCHIT) },
	{ "ld_lclhitm", "LLC Load Hit", "LclHitm", 7, HARDWARE, COUNTER(LCL_HITM) },
	{ "ld_rmthit", "RMT Load Hit", "RmtHit", 8, HARDWARE, COUNTER(RMT_HIT) },
	{ "ld_rmthitm", "RMT Load Hit", "RmtHitm", 7, HARDWARE, COUNTER(RMT_HITM) },
	{ "ld_llcmiss", "LLC", "Ld Miss", 7, HARDWARE, COUNTER(LLC_MISSES) },
	{ "dram_lcl", "Load Dram", "Lcl", 8, HARDWARE, COUNTER(LCL_DRAM) },
	{ "dram_rmt", "Load Dram", "Rmt", 8, HARDWARE, COUNTER(RMT_DRAM) },
	{ "mean_rmt", "cycles", "rmt hitm", 8, HARDWARE, MEAN(RMT_HITM) },
	{ "mean_lcl", "cycles", "lcl hitm", 8, HARDWARE, MEAN(LCL_HITM) },
	{ "mean_rmt_peer", "cycles", "rmt peer", 8, HARDWARE, MEAN(RMT_PEER) },
	{ "mean_lcl_peer", "cycles", "lcl peer", 8, HARDWARE, MEAN(LCL_PEER) },
	{ "mean_load", "cycles", "load", 8, HARDWARE, MEAN(LOAD) },

	{ "from_l1", "Exact", "L1", 7, HARDWARE, FROM(L1) },
	{ "from_fill_buffer", "Exact", "FB", 7, HARDWARE, FROM(FILL_BUFFER) },
	{ "from_l2", "Exact", "L2", 7, HARDWARE, FROM(L2) },
	{ "from_llc", "Exact", "LLC", 7, HARDWARE, FROM(LLC) },
	{ "from_local_hitm", "Exact", "LclHitm", 7, HARDWARE, FROM(LOCAL_HITM) },
	{ "from_local_peer", "Exact", "LclPeer", 7, HARDWARE, FROM(LOCAL_PEER) },
	{ "from_remote_cache", "Exact", "RmtHit", 7, HARDWARE, FROM(REMOTE_CACHE) },
	{ "from_remote_hitm", "Exact", "RmtHitm", 7, HARDWARE, FROM(REMOTE_HITM) },
	{ "from_remote_peer", "Exact", "RmtPeer", 7, HARDWARE, FROM(REMOTE_PEER) },
	{ "from_local_memory", "Exact", "LclDram", 7, HARDWARE, FROM(LOCAL_MEMORY) },
	{ "from_remote_memory", "Exact", "RmtDram", 7, HARDWARE, FROM(REMOTE_MEMORY) },
	{ "from_uncached", "Exact", "Uncached", 7, HARDWARE, FROM(UNCACHED) },
	{ "from_io", "Exact", "IO", 7, HARDWARE, FROM(IO) },
	{ "from_unknown", "Exact", "Unknown", 7, HARDWARE, FROM(UNKNOWN) },

	{ "percent_rmt_hitm", "HITM", "RmtHitm", 7, HARDWARE_ACCESS, PART(RMT_HITM) },
	{ "percent_lcl_hitm", "HITM", "LclHitm", 7, HARDWARE_ACCESS, PART(LCL_HITM) },
	{ "percent_rmt_peer", "Peer Snoop", "Rmt", 7, HARDWARE_ACCESS, PART(RMT_PEER) },
	{ "percent_lcl_peer", "Peer Snoop", "Lcl", 7, HARDWARE_ACCESS, PART(LCL_PEER) },
	{ "percent_stores_l1hit", "Store Refs", "L1 Hit", 7, HARDWARE_ACCESS, PART(ST_L1HIT) },
	{ "percent_stores_l1miss", "Store Refs", "L1 Miss", 7, HARDWARE_ACCESS, PART(ST_L1MISS) },
	{ "percent_stores_na", "Store Refs", "N/A", 7, HARDWARE_ACCESS, PART(ST_NA) },
	{ "percent_time", "CPU", "time", 7, FOR_ACCESSES | WITH_INFERRED,
	  NUMBER(PERCENT, of_access, TIME_SHARE) },
	{ "offset", "Data address", "Offset", 6, ACCESS, NUMBER(ADDRESS, of_access, OFFSET) },
	{ "offset_node", "Data address", "Node", 4, HARDWARE_ACCESS, TEXT(LIST, data_nodes_text) },
	{ "offset_count", "Data address", "PA cnt", 6, HARDWARE_ACCESS,
	  NUMBER(COUNT, physical_changes, 0) },
	{ "size", "", "Size", 4, ACCESS, NUMBER(COUNT, of_access, SIZE) },
	{ "field", "", "Field", 5, ACCESS, TEXT(TEXT, field_text) },
	{ "pid", "", "Pid", 7, ACCESS, NUMBER(ID, of_access, PID) },
	{ "tid", "", "Tid", 7, ACCESS, NUMBER(ID, of_access, TID), .text = thread_text },
	{ "threads", "", "Threads", 7, ACCESS, TEXT(TEXT, threads_text) },
	{ "iaddr", "", "Code address", 18, ACCESS, NUMBER(ADDRESS, of_access, CODE_ADDRESS) },
	{ "cpucnt", "cpu", "cnt", 8, ACCESS, NUMBER(COUNT, of_access, CPU_COUNT) },
	{ "cpus", "", "CPUs", 4, ACCESS, TEXT(TEXT, cpus_text) },
	{ "symbol", "", "Symbol", 6, ACCESS, TEXT(TEXT, symbol_text) },
	{ "dso", "Shared", "Object", 6, ACCESS, TEXT(TEXT, binary_text) },
	{ "srcline", "", "Source:Line", 11, ACCESS, TEXT(TEXT, source_text) },
	{ "node", "", "Node", 4, ACCESS, TEXT(TEXT, cpu_nodes_text) },
};
/* clang-format on */

const struct column *column_at(size_t index)
{
	return index < ARRAY_SIZE(columns) ? &columns[index] : NULL;
}

static int find_column(const char *name, enum lm_c2c_evidence evidence,
		       const struct column **column, struct lm_error *err)
{
	struct nearest nearest = { .typed = name };

	for (size_t i = 0; (*column = column_at(i)); i++) {
		if (!strcmp((*column)->name, name))
			break;
	}
	for (size_t i = 0; !*column && column_at(i); i++)
		nearest_consider(&nearest, column_at(i)->name);
	if (!*column && nearest.name)
		return LM_FAIL(err, -EINVAL,
			       "no column '%s': did you mean '%s'? `--fields list` has all", name,
			       nearest.name);
	if (!*column)
		return LM_FAIL(err, -EINVAL, "no column '%s': `--fields list` has all", name);
	if (!((*column)->use & (evidence == LM_C2C_INFERRED ? WITH_INFERRED : WITH_HARDWARE)))
		return LM_FAIL(err, -EINVAL, "a recording with %s evidence has no column '%s'",
			       lm_c2c_evidence_name(evidence), name);
	return 0;
}

int column_list_add(struct column_list *list, const char *names, enum lm_c2c_evidence evidence,
		    unsigned int tables, struct lm_error *err)
{
	AUTOFREE char *copy = xstrdup(names);
	char *rest;

	for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
		const struct column *column;
		int result = find_column(name, evidence, &column, err);

		if (result)
			return result;
		if (column->use & tables)
			*APPEND(list->columns, list->count) = column;
	}
	return 0;
}

/* Writes backwards from @at, and returns the start. */
static char *spell_as(enum column_kind kind, uint64_t number, char *at)
{
	if (kind == COLUMN_ID && (int64_t)number < 0)
		return memcpy(at - 2, "-1", sizeof("-1"));
	if (kind == COLUMN_ADDRESS) {
		at = spell_number(at, number, 16, 1);
		*--at = 'x';
		*--at = '0';
		return at;
	}
	if (kind == COLUMN_PERCENT) {
		*--at = '%';
		at = spell_number(at, number % 100, 10, 2);
		*--at = '.';
		number /= 100;
	}
	return spell_number(at, number, 10, 1);
}

void cell_fill(struct cell *cell, const struct column *column, const struct subject *subject)
{
	char *end = &cell->digits[sizeof(cell->digits) - 1];

	cell->text = cell->words = column->text ? column->text(subject) : NULL;
	if (cell->words) {
		cell->length = strlen(cell->words);
		return;
	}
	*end = '\0';
	cell->text = spell_as(column->kind, column->number(subject, column->argument), end);
	cell->length = end - cell->text;
}

void cell_release(struct cell *cell)
{
	free(cell->words);
}

int column_compare(const struct column *column, const struct subject *left,
		   const struct subject *right)
{
	uint64_t first, second;

	if (!column->number) {
		AUTOFREE char *left_text = column->text(left);
		AUTOFREE char *right_text = column->text(right);

		return strcmp(left_text, right_text);
	}
	first = column->number(left, column->argument);
	second = column->number(right, column->argument);
	if (column->kind == COLUMN_COUNT || column->kind == COLUMN_PERCENT)
		return COMPARE(second, first);
	return COMPARE(first, second);
}
