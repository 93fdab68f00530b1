// SPDX-License-Identifier: GPL-2.0
// Appended to arch/x86/kernel/resource.c
/*
 * What a process is said to access, and which cache would serve it. A process adds a cue to its
 * script, which outlasts exec, with each write to /sys/module/stage/parameters/cue:
 *
 *   main|other CPU ADDRESS SIZE r|w WEIGHT [CODE]
 *
 * On that CPU, its main thread or any other then reads or writes those bytes in proportion to the
 * weight. A CODE is the raw source of those accesses. Code without a cue works on its stack.
 */
#include "stage.h"

#include <linux/mm.h>
#include <linux/hash.h>
#include <linux/topology.h>

#define STAGE_SCRIPTS NR_CPUS
#define STAGE_CUES 192
#define NO_CODE (-1)
/* One access in this many is to the stack whatever the script says; and of those, one misses. */
#define STACK_ACCESSES 16
#define STACK_MISSES 4

struct stage_cue {
	bool main_thread;
	int cpu, code;
	enum stage_kind kind;
	u64 address, size;
	u32 weight;
};

struct stage_script {
	pid_t process;
	u64 birth; /* since process ids come round again */
	int count;
	struct stage_cue cues[STAGE_CUES];
};

static struct stage_script stage_scripts[STAGE_SCRIPTS];
static DEFINE_PER_CPU(u64, stage_throws);
static DEFINE_PER_CPU(u32[(STAGE_LOAD | STAGE_STORE) + 1], stage_turns);

static struct stage_script *stage_own_script(void)
{
	for (int i = 0; i < STAGE_SCRIPTS; i++)
		if (stage_scripts[i].process == current->tgid &&
		    stage_scripts[i].birth == current->group_leader->start_time)
			return &stage_scripts[i];
	return NULL;
}

/* The kernel sets one parameter at a time. */
static int stage_add_cue(const char *text, const struct kernel_param *parameter)
{
	static unsigned int scripts_begun;
	struct stage_script *script = stage_own_script();
	struct stage_cue cue = { .code = NO_CODE };
	char thread[6], kind;

	if (sscanf(text, "%5s %d %llx %llu %c %u %x", thread, &cue.cpu, &cue.address, &cue.size,
		   &kind, &cue.weight, &cue.code) < 6 ||
	    (strcmp(thread, "main") && strcmp(thread, "other")) || (kind != 'r' && kind != 'w') ||
	    (unsigned int)cue.cpu >= nr_cpu_ids || !cue.size || cue.size > U32_MAX)
		return -EINVAL;
	cue.main_thread = strcmp(thread, "main") == 0;
	cue.kind = kind == 'r' ? STAGE_LOAD : STAGE_STORE;
	if (!script) {
		script = &stage_scripts[scripts_begun++ % STAGE_SCRIPTS];
		script->count = 0;
		script->process = current->tgid;
		script->birth = current->group_leader->start_time;
	}
	if (script->count == STAGE_CUES)
		return -ENOSPC;
	script->cues[script->count] = cue;
	smp_wmb(); /* a beat sees no cue before it is whole */
	script->count++;
	return 0;
}
module_param_call(cue, stage_add_cue, NULL, NULL, 0200);

static u32 stage_dice(u32 sides)
{
	u64 *state = this_cpu_ptr(&stage_throws);

	*state = *state * 6364136223846793005 + 1442695040888963407;
	return reciprocal_scale(*state >> 32, sides);
}

static u32 stage_weight(const struct stage_cue *cue, unsigned int kinds)
{
	bool ours =
		cue->cpu == smp_processor_id() && cue->main_thread == thread_group_leader(current);

	return ours && cue->kind & kinds ? cue->weight : 0;
}

/* Steps of the golden ratio give each cue its share sooner than chance would. */
static const struct stage_cue *stage_next_cue(const struct stage_script *script, unsigned int kinds)
{
	u32 turn = this_cpu_add_return(stage_turns[kinds], GOLDEN_RATIO_32);
	u64 total = 0, place;

	for (int i = 0; i < script->count; i++)
		total += stage_weight(&script->cues[i], kinds);
	place = mul_u64_u32_shr(total, turn, 32);
	for (int i = 0; i < script->count; i++) {
		if (place < stage_weight(&script->cues[i], kinds))
			return &script->cues[i];
		place -= stage_weight(&script->cues[i], kinds);
	}
	return NULL;
}

static struct page *stage_page_at(u64 address)
{
	struct page *page = NULL;

	pagefault_disable();
	if (address < TASK_SIZE_MAX && current->mm && get_user_page_fast_only(address, 0, &page))
		put_page(page);
	pagefault_enable();
	return page;
}

/* Another CPU that writes the line of @address, or -1. */
static int stage_rival(const struct stage_script *script, u64 address)
{
	for (int i = 0; i < script->count; i++) {
		const struct stage_cue *cue = &script->cues[i];

		if (cue->kind == STAGE_STORE && cue->cpu != smp_processor_id() &&
		    cue->address / L1_CACHE_BYTES == address / L1_CACHE_BYTES)
			return cue->cpu;
	}
	return -1;
}

/* A cue of more than a page misses every cache. A rival's line does every other time. */
static enum stage_source stage_serve(const struct stage_script *script, const struct stage_cue *cue,
				     const struct page *page)
{
	int cpu = smp_processor_id(), rival = stage_rival(script, cue->address);
	bool at_home = !page || page_to_nid(page) == cpu_to_node(cpu);
	bool swapped = stage_fault == STAGE_SWAPPED;

	if (cue->size > PAGE_SIZE)
		return at_home != swapped ? FROM_LOCAL_MEMORY : FROM_REMOTE_MEMORY;
	if (rival < 0 || stage_dice(2))
		return FROM_L1;
	if (stage_core_of(cpu)->paired && rival / 2 == cpu / 2)
		return FROM_L2;
	if (stage_fault == STAGE_NO_HITM)
		return FROM_L3;
	if ((topology_physical_package_id(rival) == topology_physical_package_id(cpu)) != swapped)
		return FROM_LOCAL_HITM;
	return at_home && !swapped ? FROM_REMOTE_HITM_AT_HOME : FROM_REMOTE_HITM;
}

static u16 stage_code(enum stage_kind kind, enum stage_source source)
{
	const struct stage_core *core = stage_core_of(smp_processor_id());

	if (kind == STAGE_STORE && !stage_model->amd && !core->stores_have_codes)
		return source == FROM_L1;
	return core->codes[source];
}

static struct stage_access stage_next_access(unsigned int kinds, struct pt_regs *regs)
{
	/* In cycles, and made up: only their order means anything. */
	static const u16 latencies[STAGE_SOURCES] = { 5, 16, 70, 120, 300, 300, 250, 400 };
	const struct stage_script *script = stage_own_script();
	const struct stage_cue *cue = NULL;
	enum stage_source source = stage_dice(STACK_MISSES) ? FROM_L1 : FROM_L3;
	struct stage_access access = { kinds & STAGE_LOAD ?: STAGE_STORE, regs->sp };
	const struct page *page;

	if (script && user_mode(regs) && stage_dice(STACK_ACCESSES))
		cue = stage_next_cue(script, kinds);
	if (cue) {
		access.kind = cue->kind;
		access.address = cue->address + round_down(stage_dice(cue->size), sizeof(u64));
	}
	page = stage_page_at(access.address);
	if (cue)
		source = cue->code == NO_CODE ? stage_serve(script, cue, page) : FROM_LOCAL_MEMORY;
	access.code = cue && cue->code != NO_CODE ? cue->code : stage_code(access.kind, source);
	access.latency = latencies[source];
	if (stage_fault == STAGE_NO_ADDRESSES)
		access.address = 0;
	else if (page)
		access.physical = page_to_phys(page) + offset_in_page(access.address);
	return access;
}
