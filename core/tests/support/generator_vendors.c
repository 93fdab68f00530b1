/* How each vendor's driver encodes where an access was served from. */
#include "support/generator.h"

#include <linux/perf_event.h>

#define HIT(levels) ((uint64_t)(PERF_MEM_LVL_HIT | (levels)) << PERF_MEM_LVL_SHIFT)
#define MISS(levels) ((uint64_t)(PERF_MEM_LVL_MISS | (levels)) << PERF_MEM_LVL_SHIFT)
#define NO_LEVEL PERF_MEM_S(LVL, NA)
#define NUMBER(level) ((uint64_t)PERF_MEM_LVLNUM_##level << PERF_MEM_LVLNUM_SHIFT)
#define SNOOP(result) PERF_MEM_S(SNOOP, result)
#define PEER PERF_MEM_S(SNOOPX, PEER)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)
#define HOPS(count) (REMOTE | PERF_MEM_S(HOPS, count))

#define L1 (HIT(PERF_MEM_LVL_L1) | NUMBER(L1))
#define L2 (HIT(PERF_MEM_LVL_L2) | NUMBER(L2))
#define L3 (HIT(PERF_MEM_LVL_L3) | NUMBER(L3))
#define FILL_BUFFER (HIT(PERF_MEM_LVL_LFB) | NUMBER(LFB))
#define LOCAL_MEMORY (HIT(PERF_MEM_LVL_LOC_RAM) | NUMBER(RAM))
#define REMOTE_MEMORY (HIT(PERF_MEM_LVL_REM_RAM1) | NUMBER(RAM))
#define UNCACHED (HIT(PERF_MEM_LVL_UNC) | NUMBER(NA))
/* IBS gives it a level number, 8, which is newer than the oldest headers we build against. */
#define IBS_UNCACHED (HIT(PERF_MEM_LVL_UNC) | 8ULL << PERF_MEM_LVLNUM_SHIFT)
#define THIS_NODE (NEAR_CACHE | HIT(PERF_MEM_LVL_L3) | PERF_MEM_S(HOPS, 0))
#define NEAR_CACHE (HIT(PERF_MEM_LVL_REM_CCE1) | NUMBER(ANY_CACHE))
#define FAR_CACHE (HIT(PERF_MEM_LVL_REM_CCE2) | NUMBER(ANY_CACHE))
#define UNKNOWN (NO_LEVEL | NUMBER(NA))

static const uint64_t intel_loads[SERVED_COUNT] = {
	[SERVED_L1] = L1 | SNOOP(NONE),
	[SERVED_FILL_BUFFER] = FILL_BUFFER | SNOOP(NONE),
	[SERVED_L2] = L2 | SNOOP(NONE),
	[SERVED_LLC] = L3 | SNOOP(HIT),
	[SERVED_LOCAL_HITM] = L3 | SNOOP(HITM),
	[SERVED_REMOTE_HITM] = HIT(0) | NUMBER(ANY_CACHE) | REMOTE | SNOOP(HITM),
	[SERVED_REMOTE_CACHE] = HIT(0) | NUMBER(ANY_CACHE) | REMOTE | PERF_MEM_S(SNOOPX, FWD),
	[SERVED_LOCAL_MEMORY] = LOCAL_MEMORY | SNOOP(HIT),
	[SERVED_REMOTE_MEMORY] = HIT(0) | NUMBER(RAM) | REMOTE | SNOOP(NONE),
	[SERVED_UNCACHED] = UNCACHED | SNOOP(NONE),
	[SERVED_UNKNOWN] = MISS(0) | NUMBER(L3) | SNOOP(NA),
};

/* Zen 2 and Zen 3 cannot tell the node's own L3 from a neighbour's, and flag both. */
static const uint64_t zen2_loads[SERVED_COUNT] = {
	[SERVED_L1] = L1 | SNOOP(NA),
	[SERVED_FILL_BUFFER] = FILL_BUFFER | SNOOP(NA),
	[SERVED_L2] = L2 | SNOOP(NA),
	[SERVED_LLC] = THIS_NODE | SNOOP(NA),
	[SERVED_LOCAL_HITM] = THIS_NODE | SNOOP(HITM),
	[SERVED_REMOTE_HITM] = FAR_CACHE | HOPS(1) | SNOOP(NA),
	[SERVED_REMOTE_CACHE] = FAR_CACHE | HOPS(1) | SNOOP(NA),
	[SERVED_LOCAL_MEMORY] = LOCAL_MEMORY | SNOOP(NA),
	[SERVED_REMOTE_MEMORY] = REMOTE_MEMORY | HOPS(1) | SNOOP(NA),
	[SERVED_UNCACHED] = IBS_UNCACHED | SNOOP(NA),
	[SERVED_UNKNOWN] = UNKNOWN | SNOOP(NA),
};

static const uint64_t zen4_loads[SERVED_COUNT] = {
	[SERVED_L1] = L1 | SNOOP(NA),
	[SERVED_FILL_BUFFER] = FILL_BUFFER | SNOOP(NA),
	[SERVED_L2] = L2 | SNOOP(NA),
	[SERVED_LLC] = L3 | SNOOP(NA),
	[SERVED_LOCAL_HITM] = L3 | SNOOP(HITM),
	[SERVED_REMOTE_HITM] = FAR_CACHE | HOPS(1) | SNOOP(HITM),
	[SERVED_REMOTE_CACHE] = FAR_CACHE | HOPS(1) | SNOOP(NA),
	[SERVED_LOCAL_MEMORY] = LOCAL_MEMORY | SNOOP(NA),
	[SERVED_REMOTE_MEMORY] = REMOTE_MEMORY | HOPS(1) | SNOOP(NA),
	[SERVED_UNCACHED] = IBS_UNCACHED | SNOOP(NA),
	[SERVED_UNKNOWN] = UNKNOWN | SNOOP(NA),
};

/* Whatever comes from the other socket has one code, be it from a cache or from memory. */
static const uint64_t neoverse_loads[SERVED_COUNT] = {
	[SERVED_L1] = L1 | SNOOP(NONE),
	[SERVED_FILL_BUFFER] = L1 | SNOOP(NONE),
	[SERVED_L2] = L2 | SNOOP(NONE),
	[SERVED_LLC] = L3 | SNOOP(HIT),
	[SERVED_LOCAL_HITM] = L2 | PEER,
	[SERVED_REMOTE_HITM] = UNKNOWN | REMOTE | PEER,
	[SERVED_REMOTE_CACHE] = UNKNOWN | REMOTE | PEER,
	[SERVED_LOCAL_MEMORY] = LOCAL_MEMORY | SNOOP(NONE),
	[SERVED_REMOTE_MEMORY] = UNKNOWN | REMOTE | PEER,
	[SERVED_UNCACHED] = UNKNOWN,
	[SERVED_UNKNOWN] = UNKNOWN,
};

static const uint64_t power_loads[SERVED_COUNT] = {
	[SERVED_L1] = L1 | SNOOP(HIT),
	[SERVED_FILL_BUFFER] = L1 | SNOOP(HIT),
	[SERVED_L2] = L2 | SNOOP(HIT),
	[SERVED_LLC] = L3 | HOPS(0) | SNOOP(HIT),
	[SERVED_LOCAL_HITM] = L2 | HOPS(0) | SNOOP(HITM),
	[SERVED_REMOTE_HITM] = NEAR_CACHE | HOPS(2) | SNOOP(HITM),
	[SERVED_REMOTE_CACHE] = NEAR_CACHE | HOPS(2) | SNOOP(HIT),
	[SERVED_LOCAL_MEMORY] = LOCAL_MEMORY | SNOOP(HIT),
	[SERVED_REMOTE_MEMORY] = REMOTE_MEMORY | HOPS(2) | SNOOP(HIT),
	[SERVED_UNCACHED] = UNKNOWN,
	[SERVED_UNKNOWN] = MISS(PERF_MEM_LVL_L1) | NUMBER(L1),
};

#define INTEL_EVENTS "cpu/mem-loads,ldlat=30/P", "cpu/mem-stores/P"

static const struct {
	struct vendor_description description;
	const uint64_t *loads;
} vendors[VENDOR_COUNT] = {
	{ { "skylake", "x86_64", "GenuineIntel,6,85,4", INTEL_EVENTS }, intel_loads },
	{ { "sapphire-rapids", "x86_64", "GenuineIntel,6,143,8", INTEL_EVENTS }, intel_loads },
	{ { "zen2", "x86_64", "AuthenticAMD,23,49,0", "ibs_op//", NULL }, zen2_loads },
	{ { "zen3", "x86_64", "AuthenticAMD,25,1,1", "ibs_op//", NULL }, zen2_loads },
	{ { "zen4", "x86_64", "AuthenticAMD,25,17,1", "ibs_op//", NULL }, zen4_loads },
	{ { "neoverse", "aarch64", "0x00000000410fd0c0", "memory", NULL }, neoverse_loads },
	{ { "power", "ppc64le", "0x00800200", "cpu/mem-loads/", "cpu/mem-stores/" }, power_loads },
};

const struct vendor_description *describe_vendor(enum vendor vendor)
{
	return &vendors[vendor].description;
}

static uint64_t encode_load(enum vendor vendor, enum served served)
{
	if (vendor == VENDOR_ZEN3 && served == SERVED_LOCAL_HITM)
		served = SERVED_LLC;
	return vendors[vendor].loads[served];
}

static uint64_t encode_store(enum vendor vendor, enum served served)
{
	switch (vendor) {
	case VENDOR_SKYLAKE:
		return (served == SERVED_L1 ? HIT(PERF_MEM_LVL_L1) : MISS(PERF_MEM_LVL_L1)) |
		       NUMBER(NA) | SNOOP(NA);
	case VENDOR_ZEN2:
	case VENDOR_ZEN3:
	case VENDOR_ZEN4:
		return served <= SERVED_L2 ? encode_load(vendor, served) : UNKNOWN | SNOOP(NA);
	case VENDOR_NEOVERSE:
		return UNKNOWN;
	default:
		return encode_load(vendor, served);
	}
}

uint64_t encode_data_source(enum vendor vendor, bool store, enum served served, bool locked)
{
	bool shows_lock = vendor != VENDOR_NEOVERSE && !(vendor == VENDOR_SKYLAKE && store);
	uint64_t lock = locked && shows_lock ? PERF_MEM_S(LOCK, LOCKED) : 0;

	return lock | (store ? PERF_MEM_S(OP, STORE) | encode_store(vendor, served)
			     : PERF_MEM_S(OP, LOAD) | encode_load(vendor, served));
}
