// SPDX-License-Identifier: GPL-2.0
// Appended to arch/x86/kernel/resource.c
/* The CPUs that stage.model can name. QEMU gives vendor, family and model: ci/guest/profiles.sh. */
#include "stage.h"

/* Codes are in the order of enum stage_source. */
#define XEON_CODES                                     \
	{                                              \
		0x1, 0x3, 0x4, 0x7, 0xd, 0xd, 0xa, 0xb \
	}
#define PAST_L2(data2) (IBS_CODE_L1_MISS | IBS_CODE_L2_MISS | (data2))

static const struct stage_core stage_skylake = { XEON_CODES, 0x01cd, 0x82d0 };

static const struct stage_core stage_golden_cove = {
	XEON_CODES,	     0x01cd, 0x02cd, .stores_have_codes = true, .two_latencies = true,
	.hybrid_type = 0x40,
};

/* Real modules have four cores. Two show the same with half the CPUs. */
static const struct stage_core stage_gracemont = {
	{ 0x1, 0x3, 0x4, 0x6, 0x6, 0x6, 0xa, 0xa },
	0x05d0,
	0x06d0,
	.stores_have_codes = true,
	.two_latencies = true,
	.paired = true,
	.hybrid_type = 0x20,
};

static const struct stage_core stage_crestmont = {
	{ 0x1, 0x3, 0x4, 0x8, 0xd, 0xd, 0xa, 0xb },
	0x05d0,
	0x06d0,
	.stores_have_codes = true,
	.two_latencies = true,
	.paired = true,
};

static const struct stage_core stage_zen3 = {
	{ 0, IBS_CODE_L1_MISS, PAST_L2(0x22), PAST_L2(0x02), PAST_L2(0x14), PAST_L2(0x02),
	  PAST_L2(0x03), PAST_L2(0x13) },
};

/* A cache is near or far by the node of the line's memory. */
static const struct stage_core stage_zen4 = {
	{ 0, IBS_CODE_L1_MISS, PAST_L2(0x21), PAST_L2(0x01), PAST_L2(0x15), PAST_L2(0x02),
	  PAST_L2(0x03), PAST_L2(0x13) },
};

/* A debug store of 64 bits, and IA32_PERF_CAPABILITIES. */
#define DEBUG_STORE                                     \
	{                                               \
		1,                                      \
		{                                       \
			0, 0, BIT(2) | BIT(15), BIT(21) \
		}                                       \
	}
#define HYBRID                           \
	{                                \
		7,                       \
		{                        \
			0, 0, 0, BIT(15) \
		}                        \
	}
#define PERFMON(version, general, fixed, events)                                                   \
	{                                                                                          \
		0xa,                                                                               \
		{                                                                                  \
			(events) << 24 | STAGE_COUNTER_BITS << 16 | (general) << 8 | (version), 0, \
				(version) >= 5 ? BIT(fixed) - 1 : 0,                               \
				STAGE_COUNTER_BITS << 5 | (fixed)                                  \
		}                                                                                  \
	}
/* Trap-like records with registers, and counters that are written at full width. */
#define PEBS(format) (BIT(6) | BIT(7) | (format) << 8 | BIT(13))
#define ADAPTIVE BIT(14)
#define METRICS BIT(15)

/* IBS, and six core counters. */
#define IBS(capabilities)                            \
	{ 0x80000001, { 0, 0, BIT(10) | BIT(23) } }, \
	{                                            \
		0x8000001b,                          \
		{                                    \
			capabilities                 \
		}                                    \
	}
#define GLOBAL_CONTROL            \
	{                         \
		0x80000022,       \
		{                 \
			BIT(0), 6 \
		}                 \
	}

static const struct stage_model stage_models[] = {
	{ "skylake", &stage_skylake, .leaves = { DEBUG_STORE, PERFMON(4, 4, 3, 7) }, PEBS(3) },
	{ "icelake", &stage_skylake, .leaves = { DEBUG_STORE, PERFMON(5, 8, 4, 8) },
	  PEBS(4) | ADAPTIVE | METRICS },
	{ "sapphire-rapids", &stage_golden_cove, .leaves = { DEBUG_STORE, PERFMON(5, 8, 4, 8) },
	  PEBS(4) | ADAPTIVE | METRICS },
	/* KVM offers version 2, and keeps adaptive records to itself. */
	{ "sapphire-rapids-kvm", &stage_golden_cove, .leaves = { DEBUG_STORE, PERFMON(2, 8, 3, 8) },
	  PEBS(4), .guest = true },
	{ "sierra-forest", &stage_crestmont, .leaves = { DEBUG_STORE, PERFMON(5, 8, 3, 8) },
	  PEBS(5) | ADAPTIVE },
	{ "alder-lake",
	  &stage_golden_cove,
	  &stage_gracemont,
	  { DEBUG_STORE, PERFMON(5, 6, 3, 7), HYBRID },
	  PEBS(4) | ADAPTIVE },
	{ "zen3", &stage_zen3, .leaves = { IBS(0x3ff) }, .amd = true },
	{ "zen4", &stage_zen4, .leaves = { IBS(0xbff), GLOBAL_CONTROL }, .amd = true },
};

static const struct stage_core *stage_core_of(int cpu)
{
	return stage_model->small_core && cpu >= 2 ? stage_model->small_core : stage_model->core;
}

static const char *const stage_fault_names[] = {
	[STAGE_HEALTHY] = "none",
	[STAGE_NO_HITM] = "no-hitm",
	[STAGE_SWAPPED] = "local-and-remote-swapped",
	[STAGE_NO_ADDRESSES] = "no-addresses",
	[STAGE_NO_STORES] = "no-stores",
	[STAGE_DEAD_COUNTER] = "dead-counter",
	[STAGE_BAD_CORE] = "bad-core",
};

static int stage_set_fault(const char *name, const struct kernel_param *parameter)
{
	int number = sysfs_match_string(stage_fault_names, name);

	if (number < 0)
		return number;
	WRITE_ONCE(stage_fault, number);
	return 0;
}
module_param_call(fault, stage_set_fault, NULL, NULL, 0200);
