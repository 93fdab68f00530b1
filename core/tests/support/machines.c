/* The contents are the strings that each driver publishes, not dumps from real machines. */
#include "support/machines.h"

#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define X86(vendor, family, model, flags)                                                        \
	"processor\t: 0\nvendor_id\t: " vendor "\ncpu family\t: " #family "\nmodel\t\t: " #model \
	"\nmodel name\t: Fixture\nstepping\t: 1\nflags\t\t: fpu " flags "\n"
#define INTEL(model) X86("GenuineIntel", 6, model, "arch_perfmon pebs")
#define AMD(family, model) X86("AuthenticAMD", family, model, "perfctr_core ibs")
#define ARM(implementer, part)                                                     \
	"processor\t: 0\nFeatures\t: fp atomics\nCPU implementer\t: " #implementer \
	"\nCPU variant\t: 0x3\nCPU part\t: " #part "\nCPU revision\t: 1\n"

/* Files are written as NAME=TEXT, separated by spaces. */
#define INTEL_CORE "format/event=config:0-7 format/umask=config:8-15 "
#define PEBS INTEL_CORE "format/ldlat=config1:0-15 caps/max_precise=3 "
#define PEBS_LOADS PEBS "events/mem-loads=event=0xcd,umask=0x1,ldlat=3 "
#define GOLDEN_COVE                                          \
	PEBS_LOADS "events/mem-stores=event=0xcd,umask=0x2 " \
		   "events/mem-loads-aux=event=0x03,umask=0x82"
#define AMD_CORE "type=4 format/event=config:0-7,32-35 caps/max_precise=0"
#define IBS "type=11 format/cnt_ctl=config:19 "
#define ZEN4_IBS IBS "format/l3missonly=config:16 caps/zen4_ibs_extensions=1 "
#define ARM_CORE "type=8 cpus=ALL format/event=config:0-15"
#define SPE                                                                                  \
	"type=9 cpumask=ALL format/ts_enable=config:0 format/pa_enable=config:1 "            \
	"format/pct_enable=config:2 format/jitter=config:16 format/branch_filter=config:32 " \
	"format/load_filter=config:33 format/store_filter=config:34 "                        \
	"format/event_filter=config1:0-63 format/min_latency=config2:0-11 caps/min_interval=1024"

static const struct {
	const char *cpuinfo;
	struct {
		const char *name;
		const char *files;
	} pmus[2];
} machines[] = {
	[FIXTURE_SKYLAKE] = { INTEL(85),
			      { { "cpu", PEBS_LOADS "type=4 caps/pmu_name=skylake "
						    "events/mem-stores=event=0xd0,umask=0x82" } } },
	[FIXTURE_SAPPHIRE_RAPIDS] = { INTEL(143), { { "cpu", "type=4 " GOLDEN_COVE } } },
	[FIXTURE_ALDER_LAKE] = { INTEL(151),
				 { { "cpu_core", "type=4 cpus=FIRST " GOLDEN_COVE },
				   { "cpu_atom",
				     PEBS "type=10 cpus=REST "
					  "events/mem-loads=event=0xd0,umask=0x5,ldlat=3 "
					  "events/mem-stores=event=0xd0,umask=0x6" } } },
	[FIXTURE_LOADS_ONLY] = { INTEL(44), { { "cpu", PEBS_LOADS "type=4" } } },
	[FIXTURE_ZEN3] = { AMD(25, 1), { { "cpu", AMD_CORE }, { "ibs_op", IBS } } },
	[FIXTURE_ZEN4] = { AMD(25, 17), { { "cpu", AMD_CORE }, { "ibs_op", ZEN4_IBS } } },
	[FIXTURE_ZEN5] = { AMD(26, 2),
			   { { "cpu", AMD_CORE },
			     { "ibs_op", ZEN4_IBS "format/swfilt=config2:0 "
						  "format/ldlat=config1:0-11 caps/ldlat=1" } } },
	[FIXTURE_NEOVERSE_N1] = { ARM(0x41, 0xd0c),
				  { { "armv8_pmuv3_0", ARM_CORE }, { "arm_spe_0", SPE } } },
	[FIXTURE_UNKNOWN_ARM] = { ARM(0x46, 0x001),
				  { { "armv8_pmuv3_0", ARM_CORE }, { "arm_spe_0", SPE } } },
	[FIXTURE_POWER9] = { "processor\t: 0\ncpu\t\t: POWER9\nrevision\t: 2.2 (pvr 004e 1202)\n",
			     { { "cpu", "type=4 format/event=config:0-51 "
					"events/mem-loads=event=0x34340401e0 "
					"events/mem-stores=event=0x343c0401e0" } } },
	[FIXTURE_GUEST_WITHOUT_PMU] = { X86("GenuineIntel", 6, 85, "hypervisor") },
	[FIXTURE_GUEST_WITHOUT_PEBS] = { X86("GenuineIntel", 6, 85, "hypervisor arch_perfmon"),
					 { { "cpu", INTEL_CORE "type=4 caps/max_precise=0" } } },
	[FIXTURE_GUEST_SHOWN_PEBS] = { X86("GenuineIntel", 6, 143, "hypervisor arch_perfmon pebs"),
				       { { "cpu", "type=4 " GOLDEN_COVE } } },
	[FIXTURE_METAL_WITHOUT_PMU] = { INTEL(85) },
	[FIXTURE_ARM_WITHOUT_SPE] = { ARM(0x41, 0xd0c), { { "armv8_pmuv3_0", ARM_CORE } } },
	[FIXTURE_IMPOSTOR] = { INTEL(85),
			       { { "cpu", PEBS "type=1 events/mem-loads=event=0,ldlat=3 "
					       "events/mem-stores=event=2" } } },
};

void write_pmu_file(const char *name, const char *text)
{
	scratch_file(text_of("sys/bus/event_source/devices/%s", name), text_of("%s\n", text));
}

/* ALL, FIRST and REST stand for lists of this machine's CPUs. */
static const char *expand(const char *text)
{
	struct lm_cpu_map *online;
	const char *list = "";

	if (strcmp(text, "ALL") != 0 && strcmp(text, "FIRST") != 0 && strcmp(text, "REST") != 0)
		return text;
	if (lm_cpu_map_online(live_context(), &online, NULL))
		abort();
	for (size_t i = 0; i < lm_cpu_map_count(online); i++)
		if (strcmp(text, i ? "FIRST" : "REST") != 0)
			list = text_of("%s%s%d", list, *list ? "," : "",
				       lm_cpu_map_at(online, i).number);
	lm_cpu_map_free(online);
	return list;
}

static void write_pmu(const char *name, const char *files)
{
	for (char *rest = text_of("%s", files), *text; (text = strsep(&rest, " "));) {
		const char *file = strsep(&text, "=");

		if (text)
			write_pmu_file(text_of("%s/%s", name, file), expand(text));
	}
}

void write_fixture_machine(enum fixture_machine machine)
{
	static const char *const lists[] = { "online", "possible", "present" };
	static int replaced;

	rename(scratch_path("sys/bus"), scratch_path("replaced/%d", replaced++));
	scratch_file("proc/cpuinfo", machines[machine].cpuinfo);
	for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++)
		scratch_file(text_of("sys/devices/system/cpu/%s", lists[i]),
			     text_of("%s\n", expand("ALL")));
	write_pmu("software", "type=1");
	for (size_t i = 0; i < 2 && machines[machine].pmus[i].name; i++)
		write_pmu(machines[machine].pmus[i].name, machines[machine].pmus[i].files);
}
