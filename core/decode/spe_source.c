#include "decode/spe_source.h"

#include "language.h"

#include <linux/perf_event.h>

#define CODE_LIMIT 16

struct lm_spe_codes {
	uint64_t sources[CODE_LIMIT]; /* 0 for a code that is not assigned */
};

#define HIT_IN(level, number) \
	(PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level) | PERF_MEM_S(LVLNUM, number))
#define NO_LEVEL (PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA))

#define OWN_L1 (HIT_IN(L1, L1) | PERF_MEM_S(SNOOP, NONE))
#define OWN_L2 (HIT_IN(L2, L2) | PERF_MEM_S(SNOOP, NONE))
#define PEER_CORE (HIT_IN(L2, L2) | PERF_MEM_S(SNOOPX, PEER))
#define SOME_CLUSTER (HIT_IN(L3, L3) | PERF_MEM_S(SNOOPX, PEER))
#define SYSTEM_CACHE (HIT_IN(L3, L3) | PERF_MEM_S(SNOOP, HIT))
/* Its answer may come from a cache or from its memory. */
#define OTHER_SOCKET (NO_LEVEL | PERF_MEM_S(REMOTE, REMOTE) | PERF_MEM_S(SNOOPX, PEER))
#define MEMORY (HIT_IN(LOC_RAM, RAM) | PERF_MEM_S(SNOOP, NONE))

static const struct lm_spe_codes arm_codes = { {
	[0x0] = OWN_L1,
	[0x8] = OWN_L2,
	[0x9] = PEER_CORE,
	[0xa] = SOME_CLUSTER, /* this one */
	[0xb] = SYSTEM_CACHE,
	[0xc] = SOME_CLUSTER, /* another */
	[0xd] = OTHER_SOCKET,
	[0xe] = MEMORY,
} };

static const struct lm_spe_codes ampere_codes = { {
	[0x0] = PEER_CORE, /* any cache or device on this chip */
	[0x3] = SYSTEM_CACHE,
	[0x5] = OTHER_SOCKET,
	[0x7] = MEMORY,
	[0x8] = OWN_L1,
	[0x9] = OWN_L2,
} };

enum implementer {
	ARM = 0x41,
	NVIDIA = 0x4e,
	MICROSOFT = 0x6d,
	AMPERE = 0xc0,
};

/* Wrong codes would give wrong verdicts, so a core is not listed for being like another. */
static const struct {
	enum implementer implementer;
	unsigned int part;
	const struct lm_spe_codes *codes;
} known_cores[] = {
	{ ARM, 0xd0c, &arm_codes }, /* Neoverse N1 */
	{ ARM, 0xd49, &arm_codes }, /* Neoverse N2 */
	{ ARM, 0xd40, &arm_codes }, /* Neoverse V1 */
	{ ARM, 0xd4f, &arm_codes }, /* Neoverse V2 */
	{ ARM, 0xd84, &arm_codes }, /* Neoverse V3 */
	{ ARM, 0xd4b, &arm_codes }, /* Cortex-A78C */
	{ ARM, 0xd4d, &arm_codes }, /* Cortex-A715 */
	{ ARM, 0xd81, &arm_codes }, /* Cortex-A720 */
	{ ARM, 0xd89, &arm_codes }, /* Cortex-A720AE */
	{ ARM, 0xd87, &arm_codes }, /* Cortex-A725 */
	{ ARM, 0xd44, &arm_codes }, /* Cortex-X1 */
	{ ARM, 0xd4c, &arm_codes }, /* Cortex-X1C */
	{ ARM, 0xd4e, &arm_codes }, /* Cortex-X3 */
	{ ARM, 0xd82, &arm_codes }, /* Cortex-X4 */
	{ ARM, 0xd85, &arm_codes }, /* Cortex-X925 */
	{ MICROSOFT, 0xd49, &arm_codes }, /* Cobalt 100, which is a Neoverse N2 */
	{ NVIDIA, 0x010, &arm_codes }, /* Olympus */
	{ AMPERE, 0xac4, &ampere_codes }, /* AmpereOne AC04 */
};

const struct lm_spe_codes *lm_spe_codes_of(const char *cpu_id)
{
	uint64_t midr = cpu_id ? strtoull(cpu_id, NULL, 16) : 0;
	unsigned int implementer = midr >> 24 & 0xff, part = midr >> 4 & 0xfff;

	for (size_t i = 0; i < ARRAY_SIZE(known_cores); i++)
		if (known_cores[i].implementer == implementer && known_cores[i].part == part)
			return known_cores[i].codes;
	return NULL;
}

static uint64_t level_from_code(const struct lm_spe_record *record,
				const struct lm_spe_codes *codes)
{
	if (record->kind == LM_SPE_STORE || !record->has_source)
		return NO_LEVEL | PERF_MEM_S(SNOOP, NA);
	return record->source < CODE_LIMIT ? codes->sources[record->source] : 0;
}

static uint64_t hit_or_miss(uint64_t missed)
{
	return missed ? PERF_MEM_S(LVL, MISS) : PERF_MEM_S(LVL, HIT);
}

/* The architected events tell the deepest cache that was asked, but not who answered. */
static uint64_t level_from_events(uint64_t events)
{
	uint64_t level = events & LM_SPE_REMOTE_ACCESS ? PERF_MEM_S(REMOTE, REMOTE) : 0;

	if (events & (LM_SPE_LAST_LEVEL_ACCESS | LM_SPE_LAST_LEVEL_MISS))
		return level | PERF_MEM_S(LVL, L3) | hit_or_miss(events & LM_SPE_LAST_LEVEL_MISS);
	if (events & (LM_SPE_L1_ACCESS | LM_SPE_L1_REFILL))
		return level | PERF_MEM_S(LVL, L1) | hit_or_miss(events & LM_SPE_L1_REFILL);
	return level;
}

static uint64_t translation(uint64_t events)
{
	if (events & LM_SPE_TLB_WALK)
		return PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, MISS);
	return events & LM_SPE_TLB_ACCESS ? PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, HIT) : 0;
}

uint64_t lm_spe_data_source(const struct lm_spe_record *record, const struct lm_spe_codes *codes)
{
	uint64_t operation =
		record->kind == LM_SPE_STORE ? PERF_MEM_S(OP, STORE) : PERF_MEM_S(OP, LOAD);
	uint64_t level = codes ? level_from_code(record, codes) : level_from_events(record->events);

	return operation | level | translation(record->events);
}
