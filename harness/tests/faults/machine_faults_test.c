/* Faults that lie ahead of the capability probing, which must not turn them into skips. */
#include "tests/faults/fault.h"

#include "support/machines.h"

static void write_bare_metal(bool faulty, const void *data)
{
	(void)data;
	write_fixture_machine(faulty ? FIXTURE_METAL_WITHOUT_PMU : FIXTURE_SKYLAKE);
}

static const struct fault rows[] = {
	{ "the PMU is gone on bare metal", "counters/pmu-offered",
	  .write_machine = write_bare_metal },
	{ "a memory source whose samples have no address", "sharing/memory-trial",
	  .machine = "memory-trial", .faulty_machine = "memory-trial=0" },
};
FAULT_TABLE(machine, rows);
