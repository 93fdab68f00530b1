/*
 * Machines that are not at hand, as their sysfs and /proc/cpuinfo describe them. The files go to
 * "sys" and "proc" in the test's folder, for fixture_context(), LINESMAN_SYSFS and perf's
 * SYSFS_PATH. Each machine has this one's online CPUs, so that real events can stand in for its
 * own.
 */
#ifndef TESTS_SUPPORT_MACHINES_H
#define TESTS_SUPPORT_MACHINES_H

#include <linesman/machine.h>

enum fixture_machine {
	FIXTURE_SKYLAKE,
	FIXTURE_SAPPHIRE_RAPIDS, /* loads need a group leader */
	FIXTURE_ALDER_LAKE, /* the first CPU is a P-core and the rest are E-cores */
	FIXTURE_LOADS_ONLY, /* PEBS without mem-stores */
	FIXTURE_ZEN3, /* no HITM, and no privilege filter */
	FIXTURE_ZEN4,
	FIXTURE_ZEN5, /* with swfilt and ldlat */
	FIXTURE_NEOVERSE_N1,
	FIXTURE_UNKNOWN_ARM, /* SPE, with data-source codes of its own */
	FIXTURE_POWER9,
	FIXTURE_GUEST_WITHOUT_PMU,
	FIXTURE_GUEST_WITHOUT_PEBS,
	FIXTURE_GUEST_SHOWN_PEBS, /* as KVM has it: the events, and records without an address */
	FIXTURE_METAL_WITHOUT_PMU,
	FIXTURE_ARM_WITHOUT_SPE,
	/*
	 * Advertises PEBS, but its loads are cpu-clock and its stores page faults, which do open.
	 */
	FIXTURE_IMPOSTOR,
};

/* Writes the machine's files, in place of any earlier one's. */
void write_fixture_machine(enum fixture_machine machine);

/* Writes or replaces one file of a PMU, such as "ibs_op/caps/ldlat". */
void write_pmu_file(const char *name, const char *text);

#endif
