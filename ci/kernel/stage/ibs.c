// SPDX-License-Identifier: GPL-2.0
// Appended to arch/x86/kernel/resource.c
/* AMD's sampling of operations, whose record is a row of MSRs. */
#include "stage.h"

#include <asm/amd-ibs.h>

#define IBS_REGISTER(name) raw_cpu_ptr(&stage_registers)->ibs[MSR_AMD64_##name - MSR_AMD64_IBSOPCTL]
/* One operation in this many is neither a load nor a store. */
#define IBS_OTHER_OPERATIONS 8

static bool stage_ibs_is_on(void)
{
	return IBS_REGISTER(IBSOPCTL) & IBS_OP_ENABLE;
}

static void stage_ibs_describe(const struct stage_access *access)
{
	union ibs_op_data3 data = {
		.ld_op = access->kind == STAGE_LOAD,
		.st_op = access->kind == STAGE_STORE && stage_fault != STAGE_NO_STORES,
		.dc_miss = !!(access->code & IBS_CODE_L1_MISS),
		.l2_miss = !!(access->code & IBS_CODE_L2_MISS),
		.dc_miss_no_mab_alloc = !!(access->code & IBS_CODE_IN_FLIGHT),
		.dc_uc_mem_acc = !!(access->code & IBS_CODE_UNCACHED),
		.dc_miss_lat = access->code & IBS_CODE_L1_MISS ? access->latency : 0,
		.dc_lin_addr_valid = !!access->address,
		.dc_phy_addr_valid = !!access->physical,
	};

	IBS_REGISTER(IBSOPDATA) = (union ibs_op_data){ .tag_to_ret_ctr = access->latency }.val;
	IBS_REGISTER(IBSOPDATA2) = (u8)access->code;
	IBS_REGISTER(IBSOPDATA3) = data.val;
	IBS_REGISTER(IBSDCLINAD) = access->address;
	IBS_REGISTER(IBSDCPHYSAD) = access->physical;
}

/* Returns whether it interrupts. */
static bool stage_ibs_beat(struct pt_regs *regs)
{
	struct stage_access access = {};

	if (!stage_ibs_is_on() || IBS_REGISTER(IBSOPCTL) & IBS_OP_VAL)
		return false;
	IBS_REGISTER(IBSOPCTL) |= IBS_OP_VAL;
	if (stage_dice(IBS_OTHER_OPERATIONS))
		access = stage_next_access(STAGE_LOAD | STAGE_STORE, regs);
	IBS_REGISTER(IBSOPRIP) = regs->ip;
	stage_ibs_describe(&access);
	return true;
}
