// SPDX-License-Identifier: GPL-2.0
// Appended to arch/x86/kernel/resource.c
/* Intel's records, written to the debug store. Only their IP is the program's own. */
#include "stage.h"

#include <linux/bitfield.h>

#include <asm/intel_ds.h>

#define PEBS_FORMAT GENMASK(11, 8)
/* In words. Format 3 starts with the registers, and ends with what format 4 has in groups. */
enum {
	FORMAT3_FLAGS,
	FORMAT3_IP,
	FORMAT3_COUNTERS = 18,
	FORMAT3_ADDRESS,
	FORMAT3_SOURCE,
	FORMAT3_LATENCY,
	FORMAT3_EVENTING_IP,
	FORMAT3_TIME = 24,
	FORMAT3_WORDS,
};
#define PEBS_MOST_BYTES                                                                       \
	(sizeof(struct pebs_basic) + sizeof(struct pebs_meminfo) + sizeof(struct pebs_gprs) + \
	 sizeof(struct pebs_xmm))
/* A beat has many loads, so it takes more than one quick one to leave it without a slow one. */
#define LOADS_IN_A_BEAT 4

static bool stage_pebs_choose(u64 select, struct pt_regs *regs, struct stage_access *access)
{
	const struct stage_core *core = stage_core_of(smp_processor_id());
	u16 event = select, threshold = this_cpu_read(stage_registers.latency_threshold);

	if (event == core->store_event && stage_fault != STAGE_NO_STORES)
		*access = stage_next_access(STAGE_STORE, regs);
	for (int i = 0; event == core->load_event && !access->kind && i < LOADS_IN_A_BEAT; i++) {
		struct stage_access load = stage_next_access(STAGE_LOAD, regs);

		if (load.latency > threshold)
			*access = load;
	}
	return event == core->load_event || event == core->store_event;
}

static size_t stage_write_format3(u64 *record, int index, struct pt_regs *regs,
				  const struct stage_access *access)
{
	record[FORMAT3_FLAGS] = regs->flags;
	record[FORMAT3_IP] = record[FORMAT3_EVENTING_IP] = regs->ip;
	record[FORMAT3_COUNTERS] = BIT_ULL(index);
	record[FORMAT3_ADDRESS] = access->address;
	record[FORMAT3_SOURCE] = access->code;
	record[FORMAT3_LATENCY] = access->latency;
	record[FORMAT3_TIME] = rdtsc();
	return FORMAT3_WORDS * sizeof(*record);
}

static size_t stage_write_groups(void *record, int index, u64 groups, struct pt_regs *regs,
				 const struct stage_access *access)
{
	struct pebs_basic *basic = record;
	void *next = basic + 1;

	if (groups & PEBS_DATACFG_MEMINFO) {
		struct pebs_meminfo *memory = next;

		memory->address = access->address;
		memory->aux = access->code;
		memory->mem_latency = access->latency;
		if (stage_core_of(smp_processor_id())->two_latencies)
			memory->cache_latency = access->latency;
		next = memory + 1;
	}
	if (groups & PEBS_DATACFG_GP) {
		*(struct pebs_gprs *)next = (struct pebs_gprs){ regs->flags, regs->ip };
		next += sizeof(struct pebs_gprs);
	}
	if (groups & PEBS_DATACFG_XMMS)
		next += sizeof(struct pebs_xmm);
	*basic = (struct pebs_basic){ .format_group = groups,
				      .format_size = next - record,
				      .ip = regs->ip,
				      .applicable_counters = BIT_ULL(index),
				      .tsc = rdtsc() };
	return next - record;
}

static bool stage_pebs_record(int index, u64 select, u64 *count, struct pt_regs *regs,
			      const struct stage_access *access)
{
	struct stage_registers *all = this_cpu_ptr(&stage_registers);
	struct debug_store *store = (struct debug_store *)all->debug_store;
	int format = FIELD_GET(PEBS_FORMAT, stage_model->capabilities);
	u64 groups = select & ICL_EVENTSEL_ADAPTIVE ? all->pebs_groups : 0;
	u64 record[PEBS_MOST_BYTES / sizeof(u64)] = {};
	size_t size = format == 3 ? stage_write_format3(record, index, regs, access)
				  : stage_write_groups(record, index, groups, regs, access);

	if (store->pebs_index + size <= store->pebs_absolute_maximum) {
		memcpy((void *)store->pebs_index, record, size);
		store->pebs_index += size;
	}
	if (index >= INTEL_PMC_IDX_FIXED && format < 5)
		index += MAX_PEBS_EVENTS_FMT4 - INTEL_PMC_IDX_FIXED;
	*count = store->pebs_event_reset[index];
	if (store->pebs_index < store->pebs_interrupt_threshold)
		return false;
	all->global_status |= GLOBAL_STATUS_BUFFER_OVF;
	return true;
}
