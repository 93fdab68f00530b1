#include "event/names.h"

#include "language.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <string.h>

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct lm_generic_event generic_events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles", "Core clock cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL, "Instructions retired" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL,
	  "Cache accesses, usually of the last level" },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL, "Cache misses, usually of the last level" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "Branches retired" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL, "Branches mispredicted" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL, "Bus clock cycles" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles in which nothing was issued" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "Cycles in which nothing retired" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL, "Cycles at the nominal frequency" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL, "Time by the CPU's clock" },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL, "Time for which the task ran" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults", "Page faults taken" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs", "Times the task left its CPU" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations", "Moves to another CPU" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL, "Page faults served without I/O" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL, "Page faults that needed I/O" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL,
	  "Unaligned accesses that the kernel fixed up" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL,
	  "Instructions that the kernel emulated" },
	{ SOFTWARE(DUMMY), "dummy", NULL, "Counts nothing; carries side-band records" },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL, "Carries the output of BPF programs" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL,
	  "Context switches into another cgroup" },
};

#define SPELLINGS 5
#define READS (1U << PERF_COUNT_HW_CACHE_OP_READ)
#define WRITES (1U << PERF_COUNT_HW_CACHE_OP_WRITE)
#define PREFETCHES (1U << PERF_COUNT_HW_CACHE_OP_PREFETCH)

/* These three tables are in the ABI's order. The first spelling is the usual one. */
static const struct {
	const char *spellings[SPELLINGS];
	unsigned int operations;
} caches[PERF_COUNT_HW_CACHE_MAX] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" }, READS | WRITES | PREFETCHES },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" }, READS | PREFETCHES },
	{ { "LLC", "L2" }, READS | WRITES | PREFETCHES },
	{ { "dTLB", "d-tlb", "Data-TLB" }, READS | WRITES | PREFETCHES },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, READS },
	{ { "branch", "bpu", "btb", "bpc" }, READS },
	{ { "node" }, READS | WRITES | PREFETCHES },
};

static const char *const operations[PERF_COUNT_HW_CACHE_OP_MAX][SPELLINGS] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};

static const char *const results[PERF_COUNT_HW_CACHE_RESULT_MAX][SPELLINGS] = {
	{ "refs", "reference", "ops", "access" },
	{ "misses", "miss" },
};

const struct lm_generic_event *lm_generic_event_at(size_t index)
{
	return index < ARRAY_SIZE(generic_events) ? &generic_events[index] : NULL;
}

/* Steps over one of @spellings if it comes next as a whole word, with the dash after it. */
static bool take_word(const char **text, const char *const spellings[SPELLINGS])
{
	for (size_t i = 0; i < SPELLINGS && spellings[i]; i++) {
		size_t length = strlen(spellings[i]);
		const char *after;

		if (strncasecmp(*text, spellings[i], length) != 0)
			continue;
		after = *text + length;
		if (!*after || (*after == '-' && after[1])) {
			*text = after + (*after == '-');
			return true;
		}
	}
	return false;
}

/* CACHE[-OPERATION][-RESULT]; what is left out means loads, and all of them. */
static bool find_cache_event(const char *name, __u64 *config)
{
	unsigned int cache = 0, operation = 0, result = 0;

	while (cache < ARRAY_SIZE(caches) && !take_word(&name, caches[cache].spellings))
		cache++;
	if (cache == ARRAY_SIZE(caches))
		return false;
	while (operation < ARRAY_SIZE(operations) && !take_word(&name, operations[operation]))
		operation++;
	while (result < ARRAY_SIZE(results) && !take_word(&name, results[result]))
		result++;
	operation %= ARRAY_SIZE(operations);
	result %= ARRAY_SIZE(results);
	if (*name || !(caches[cache].operations & 1U << operation))
		return false;
	*config = cache | operation << 8 | result << 16;
	return true;
}

bool lm_cache_event_name(uint64_t config, char *buffer, size_t size)
{
	unsigned int cache = config & 0xff, operation = config >> 8 & 0xff;
	unsigned int result = config >> 16 & 0xffff;

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(operations) ||
	    result >= ARRAY_SIZE(results) || !(caches[cache].operations & 1U << operation))
		return false;
	snprintf(buffer, size, "%s-%s%s", caches[cache].spellings[0],
		 operations[operation][!result], result ? "-misses" : "");
	return true;
}

static bool find_raw_event(const char *name, __u64 *config)
{
	const char *digits;
	size_t length;

	if (*name != 'r')
		return false;
	digits = name + (strncmp(name, "r0x", 3) == 0 ? 3 : 1);
	length = strspn(digits, "0123456789abcdefABCDEF");
	if (!length || length > 16 || digits[length])
		return false;
	*config = strtoull(digits, NULL, 16);
	return true;
}

bool lm_generic_event_find(const char *name, struct perf_event_attr *attr)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		const struct lm_generic_event *event = &generic_events[i];

		if (strcasecmp(name, event->name) == 0 ||
		    (event->alias && strcasecmp(name, event->alias) == 0)) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	if (find_cache_event(name, &attr->config))
		attr->type = PERF_TYPE_HW_CACHE;
	else if (find_raw_event(name, &attr->config))
		attr->type = PERF_TYPE_RAW;
	else
		return false;
	return true;
}

bool lm_is_core_type(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

bool lm_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

static void write_base_name(const struct perf_event_attr *attr, char *buffer, size_t size)
{
	uint64_t config = attr->config;

	/* The upper half of a generic event's config picks a PMU of a hybrid CPU. */
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
		config &= PERF_HW_EVENT_MASK;
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++) {
		if (generic_events[i].type == attr->type && generic_events[i].config == config) {
			snprintf(buffer, size, "%s", generic_events[i].name);
			return;
		}
	}
	if (attr->type == PERF_TYPE_HW_CACHE && lm_cache_event_name(config, buffer, size))
		return;
	if (attr->type == PERF_TYPE_RAW)
		snprintf(buffer, size, "r%" PRIx64, config);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		snprintf(buffer, size, "mem:0x%" PRIx64 "/%" PRIu64 ":%s%s%s",
			 (uint64_t)attr->bp_addr, (uint64_t)attr->bp_len,
			 attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			 attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			 attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	else
		snprintf(buffer, size, "type-%u/config=0x%" PRIx64 "/", attr->type, config);
}

size_t lm_event_name(const struct perf_event_attr *attr, char *buffer, size_t size)
{
	bool narrowed = attr->exclude_user || attr->exclude_kernel;
	bool colon = narrowed || attr->precise_ip;
	char base[80];

	write_base_name(attr, base, sizeof(base));
	return snprintf(buffer, size, "%s%s%s%s%s%.*s", base,
			colon && base[strlen(base) - 1] != '/' ? ":" : "",
			narrowed && !attr->exclude_user ? "u" : "",
			narrowed && !attr->exclude_kernel ? "k" : "",
			narrowed && !attr->exclude_hv ? "h" : "", (int)attr->precise_ip, "ppp");
}

bool lm_is_scheduler_event(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		attr->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}
