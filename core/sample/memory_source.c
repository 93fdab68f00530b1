/* Which hardware here samples memory accesses, and what it cannot see. */
#include "sample/memory_source.h"

#include "base/error.h"
#include "decode/spe_source.h"
#include "language.h"
#include "machine/cpu_map.h"

#include <stdio.h>
#include <string.h>

#define EVENT_LIMIT 3
#define PMU_LIMIT 8

struct source {
	struct lm_memory_source public;
	struct lm_memory_event events[EVENT_LIMIT];
	struct lm_pmu_list *list;
	struct lm_pmu *pmus[PMU_LIMIT];
	size_t pmu_count;
};

DEFINE_AUTO(lm_processor);

enum {
	AMD_FAMILY_ZEN3 = 0x19, /* Zen 4 too */
};

static const char *amd_blind_spot(const char *numbers)
{
	char *rest;
	unsigned long family = strtoul(numbers, &rest, 10);
	unsigned long model = *rest ? strtoul(rest + 1, NULL, 10) : 0;

	if (family == AMD_FAMILY_ZEN3 && (model <= 0x0f || (model >= 0x20 && model <= 0x5f)))
		return "IBS on Zen 3 does not say whether a line was modified in another cache, so "
		       "HITM cannot be observed";
	return NULL;
}

const char *lm_memory_blind_spot(const char *architecture, const char *cpu_id)
{
	static const char amd[] = "AuthenticAMD";
	bool is_arm = architecture &&
		      (strcmp(architecture, "aarch64") == 0 || strcmp(architecture, "arm64") == 0);

	if (!cpu_id)
		return NULL;
	if (starts_with(cpu_id, amd) && cpu_id[strlen(amd)])
		return amd_blind_spot(cpu_id + strlen(amd) + 1);
	if (is_arm && !lm_spe_codes_of(cpu_id))
		return "the SPE data-source codes of this Arm core are not known, so neither HITM "
		       "nor peer hits can be observed";
	return NULL;
}

static bool has_cpus(const struct lm_pmu *pmu)
{
	return !lm_pmu_cpus(pmu) || lm_cpu_map_count(lm_pmu_cpus(pmu));
}

static bool is_ibs(struct lm_pmu *pmu)
{
	return strcmp(lm_pmu_name(pmu), "ibs_op") == 0;
}

bool lm_pmu_is_spe(struct lm_pmu *pmu)
{
	return starts_with(lm_pmu_name(pmu), "arm_spe");
}

/* The kernel hides the event without PEBS. caps/max_precise is 0 until the first event opens. */
static bool names_memory_events(struct lm_pmu *pmu)
{
	return lm_pmu_is_core(pmu) && lm_pmu_event_find(pmu, "mem-loads");
}

static bool gather(struct source *source, bool (*provides)(struct lm_pmu *pmu))
{
	struct lm_pmu *pmu;

	for (size_t i = 0; (pmu = lm_pmu_list_at(source->list, i)); i++)
		if (source->pmu_count < PMU_LIMIT && provides(pmu) && has_cpus(pmu))
			source->pmus[source->pmu_count++] = pmu;
	return source->pmu_count > 0;
}

static void offer(struct source *source, const char *name, bool loads, bool stores)
{
	source->events[source->public.event_count++] = (struct lm_memory_event){
		.name = name,
		.loads = loads,
		.stores = stores,
		.available = !stores || source->public.stores,
	};
}

static void describe_core_source(struct source *source, const struct lm_processor *processor)
{
	bool is_power = starts_with(processor->architecture, "ppc");

	source->public.kind = is_power ? LM_MEMORY_POWER : LM_MEMORY_PEBS;
	source->public.name = is_power ? "POWER marked events" : "Intel PEBS";
	for (size_t i = 0; i < source->pmu_count; i++)
		source->public.stores |= lm_pmu_event_find(source->pmus[i], "mem-stores") != NULL;
	offer(source, "ldlat-loads", true, false);
	offer(source, "ldlat-stores", false, true);
}

static bool describe(struct source *source, const struct lm_processor *processor)
{
	struct lm_memory_source *public = &source->public;

	if (gather(source, is_ibs)) {
		*public = (struct lm_memory_source){ LM_MEMORY_IBS, "AMD IBS", .stores = true };
		offer(source, "mem-ldst", true, true);
	} else if (gather(source, lm_pmu_is_spe)) {
		*public = (struct lm_memory_source){ LM_MEMORY_SPE, "Arm SPE", .stores = true };
		offer(source, "spe-load", true, false);
		offer(source, "spe-store", false, true);
		offer(source, "spe-ldst", true, true);
	} else if (gather(source, names_memory_events)) {
		describe_core_source(source, processor);
	} else {
		return false;
	}
	public->events = source->events;
	if (public->kind == LM_MEMORY_IBS || public->kind == LM_MEMORY_SPE)
		source->public.blind_spot =
			lm_memory_blind_spot(processor->architecture, processor->id);
	public->peer = !public->blind_spot && public->kind == LM_MEMORY_SPE;
	public->hitm = !public->blind_spot && !public->peer;
	return true;
}

static bool has_core_pmu(const struct lm_pmu_list *list)
{
	const struct lm_pmu *pmu;

	for (size_t i = 0; (pmu = lm_pmu_list_at(list, i)); i++)
		if (lm_pmu_is_core(pmu))
			return true;
	return false;
}

static const char *explain_absence(const struct lm_pmu_list *list,
				   const struct lm_processor *processor)
{
	bool is_arm = strcmp(processor->architecture, "aarch64") == 0;
	bool is_amd = strcmp(processor->vendor, "AuthenticAMD") == 0;

	if (!lm_pmu_list_at(list, 0))
		return "sysfs lists no PMU at all; mount /sys, or use a kernel with "
		       "CONFIG_PERF_EVENTS";
	if (processor->virtualized && !has_core_pmu(list))
		return "this VM exposes no PMU; use bare metal, or a guest that is given the PMU "
		       "with its memory sampling";
	if (processor->virtualized)
		return "this VM's PMU has no memory sampling (PEBS, IBS or SPE); use bare metal, "
		       "or a hypervisor that passes it through";
	if (is_arm)
		return "the kernel offers no Arm SPE; on a core that has it, load arm_spe_pmu, "
		       "boot with kpti=off and check that the firmware describes its interrupt";
	if (is_amd)
		return "the kernel offers no AMD IBS; enable IBS in the firmware's settings";
	if (!has_core_pmu(list))
		return "the kernel offers no PMU for this CPU; see its boot messages, and use a "
		       "kernel that knows the CPU";
	return "this CPU's PMU publishes no mem-loads event; memory sampling needs Intel PEBS with "
	       "load latency, or POWER9 or later, and a kernel that knows the CPU";
}

int lm_memory_source_find(const struct lm_context *context, struct lm_memory_source **found,
			  struct lm_error *err)
{
	struct source *source = calloc(1, sizeof(*source));
	AUTO(lm_memory_source) *owner = (struct lm_memory_source *)source;
	AUTO(lm_processor) *processor = NULL;
	int result;

	if (!source)
		return LM_FAIL_MEMORY(err);
	result = lm_pmu_list_load(context, &source->list, err);
	if (!result)
		result = lm_processor_load(context, &processor, err);
	if (result)
		return result;
	if (!describe(source, processor))
		return LM_FAIL(err, -ENODEV, "%s", explain_absence(source->list, processor));
	*found = TAKE(owner);
	return 0;
}

void lm_memory_source_free(struct lm_memory_source *public)
{
	struct source *source = (struct source *)public;

	if (source)
		lm_pmu_list_free(source->list);
	free(source);
}

static bool is_permitted(const struct lm_context *context, struct perf_event_attr attr)
{
	AUTOCLOSE int fd = -1;

	attr.size = sizeof(attr);
	attr.sample_type = PERF_SAMPLE_PHYS_ADDR;
	attr.disabled = attr.exclude_kernel = 1;
	fd = lm_context_open_event(context, &attr, 0, -1, -1, 0);
	return fd != -EACCES && fd != -EPERM;
}

/* Some kernels' SPE drivers want CAP_PERFMON for them, whatever perf_event_paranoid allows. */
bool lm_memory_physical_permitted(const struct lm_context *context)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	AUTO(lm_memory_source) *source = NULL;

	if (!is_permitted(context, attr) || lm_memory_source_find(context, &source, NULL))
		return false;
	if (source->kind != LM_MEMORY_SPE)
		return true;
	attr = (struct perf_event_attr){ 0 };
	return lm_pmu_apply(lm_memory_source_pmu(source, 0), "pa_enable=1", &attr, NULL) == 0 &&
	       is_permitted(context, attr);
}

struct lm_pmu *lm_memory_source_pmu(const struct lm_memory_source *source, size_t index)
{
	const struct source *whole = (const struct source *)source;

	return index < whole->pmu_count ? whole->pmus[index] : NULL;
}

static bool serves(const struct lm_memory_source *source, struct lm_cpu cpu)
{
	const struct lm_pmu *pmu;

	for (size_t i = 0; (pmu = lm_memory_source_pmu(source, i)); i++)
		if (!lm_pmu_cpus(pmu) || lm_cpu_map_index(lm_pmu_cpus(pmu), cpu) >= 0)
			return true;
	return false;
}

int lm_memory_source_cpus(const struct lm_memory_source *source, const struct lm_cpu_map *cpus,
			  bool served, struct lm_cpu_map **chosen, struct lm_error *err)
{
	AUTO(lm_cpu_map) *map = NULL;
	int result = lm_cpu_map_new(&map, err);

	for (size_t i = 0; !result && i < lm_cpu_map_count(cpus); i++)
		if (serves(source, lm_cpu_map_at(cpus, i)) == served)
			result = lm_cpu_map_add(map, lm_cpu_map_at(cpus, i), err);
	if (!result)
		*chosen = TAKE(map);
	return result;
}
