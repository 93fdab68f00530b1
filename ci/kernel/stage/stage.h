/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stage stands for the silicon of an x86 PMU, which QEMU's emulation lacks: CPUID, MSRs,
 * counters that move, and raw records. Everything above that is the kernel's own driver.
 * docs/stage.md says how to use it.
 */
#ifndef LAB_STAGE_H
#define LAB_STAGE_H

#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include <asm/perf_event.h>

#undef MODULE_PARAM_PREFIX
#define MODULE_PARAM_PREFIX "stage."

#define STAGE_GENERAL 8
#define STAGE_FIXED 4
#define STAGE_COUNTER_BITS 48
#define STAGE_COUNTER_MASK GENMASK_ULL(STAGE_COUNTER_BITS - 1, 0)
/*
 * Time passes in beats. A counter counts one for each nanosecond; but one that samples memory runs
 * out at every beat, since the kernel finds no steady period where time is so uneven.
 */
#define STAGE_BEAT_NS 400000

enum stage_source {
	FROM_L1,
	FROM_L2,
	FROM_L3,
	FROM_LOCAL_HITM,
	FROM_REMOTE_HITM,
	FROM_REMOTE_HITM_AT_HOME, /* another socket had modified a line of this socket's memory */
	FROM_LOCAL_MEMORY,
	FROM_REMOTE_MEMORY,
	STAGE_SOURCES,
};

/* A code of IBS is IbsOpData2, with these for the bits of IbsOpData3. */
enum {
	IBS_CODE_L1_MISS = 0x100,
	IBS_CODE_L2_MISS = 0x200,
	IBS_CODE_IN_FLIGHT = 0x400,
	IBS_CODE_UNCACHED = 0x800,
};

struct stage_core {
	u16 codes[STAGE_SOURCES];
	/* The rest is Intel's. */
	u16 load_event, store_event;
	bool stores_have_codes; /* or else only a bit for a hit in L1 */
	bool two_latencies; /* the instruction's and the cache's */
	bool paired; /* CPUs 2n and 2n + 1 share an L2 */
	u8 hybrid_type;
};

/* Bits to set in the answer to a CPUID leaf: EAX, EBX, ECX and EDX. */
struct stage_leaf {
	u32 number, bits[4];
};

struct stage_model {
	const char *name;
	const struct stage_core *core;
	const struct stage_core *small_core; /* of a hybrid, from its third CPU on */
	struct stage_leaf leaves[4];
	u64 capabilities; /* IA32_PERF_CAPABILITIES */
	bool amd;
	bool guest; /* it does not hide the hypervisor */
};

enum stage_fault {
	STAGE_HEALTHY,
	STAGE_NO_HITM,
	STAGE_SWAPPED,
	STAGE_NO_ADDRESSES,
	STAGE_NO_STORES,
	STAGE_DEAD_COUNTER,
	STAGE_BAD_CORE,
};

struct stage_registers {
	u64 selects[STAGE_GENERAL], counts[STAGE_GENERAL];
	u64 fixed_control, fixed_counts[STAGE_FIXED];
	u64 global_control, global_status;
	u64 pebs_enable, pebs_groups, latency_threshold, debug_store;
	u64 ibs[MSR_AMD64_IBSOP_REG_COUNT];
};

enum stage_kind {
	STAGE_LOAD = 1,
	STAGE_STORE = 2
};

struct stage_access {
	enum stage_kind kind;
	u64 address, physical; /* 0 if not known */
	u16 code, latency;
};

static const struct stage_model *stage_model;
static enum stage_fault stage_fault;
static DEFINE_PER_CPU(struct stage_registers, stage_registers);

static const struct stage_core *stage_core_of(int cpu);
/* A number below @sides. */
static u32 stage_dice(u32 sides);
/* The next access of those @kinds that the code interrupted at @regs makes. */
static struct stage_access stage_next_access(unsigned int kinds, struct pt_regs *regs);
/* Has time pass on this CPU, for as long as something counts. Safe in any context. */
static void stage_wind_clock(void);
/* Whether @select is for memory accesses; if so, @access is one that it counts, or of kind 0. */
static bool stage_pebs_choose(u64 select, struct pt_regs *regs, struct stage_access *access);
/* Writes a record for the counter that has bit @index in the global registers, and reloads it. */
static bool stage_pebs_record(int index, u64 select, u64 *count, struct pt_regs *regs,
			      const struct stage_access *access);
static bool stage_ibs_is_on(void);
static bool stage_ibs_beat(struct pt_regs *regs);

#endif
