#include "base/memory.h"
#include "machine/description.h"
#include "support/run.h"
#include "support/scratch.h"

#include <criterion/criterion.h>

static void add_cpu(int cpu, const char *governor)
{
	const char *const files[][2] = {
		{ "topology/physical_package_id", text_of("%d", cpu / 2) },
		{ "topology/core_id", "0" },
		{ "cpufreq/scaling_governor", governor },
		{ "cache/index0/level", "2" },
		{ "cache/index0/type", "Unified" },
		{ "cache/index0/size", "1024K" },
		{ "cache/index0/shared_cpu_list", cpu < 2 ? "0-1" : "2-3" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		scratch_file(text_of("sys/devices/system/cpu/cpu%d/%s", cpu, files[i][0]),
			     files[i][1]);
}

Test(description, a_machine_is_described_without_its_serial_number)
{
	static const char *const files[][2] = {
		{ "class/dmi/id/sys_vendor", "Maker  \n" },
		{ "class/dmi/id/bios_version", "2.1\n" },
		{ "class/dmi/id/product_serial", "SERIAL\n" },
		{ "firmware/devicetree/base/model", "Board" },
		{ "devices/system/cpu/online", "0-3\n" },
		{ "devices/system/cpu/smt/control", "on\n" },
		{ "devices/system/node/online", "2\n" },
		{ "devices/system/node/node2/cpulist", "0-3\n" },
		{ "devices/system/node/node2/meminfo",
		  "Node 2 MemTotal: 1024 kB\nNode 2 MemFree: 1 kB\n" },
		{ "kernel/mm/transparent_hugepage/enabled", "always [madvise] never\n" },
		{ "kernel/mm/hugepages/hugepages-2048kB/nr_hugepages", "7\n" },
	};
	json_t *expected = parse_json(
		"{\"vendor\": \"Maker\", \"model\": \"Board\", \"bios\": \"2.1\", \"cpus\": 4, "
		"\"cores\": 2, \"sockets\": 2, \"governor\": \"performance powersave\", \"smt\": "
		"\"on\", \"node_memory\": {\"2\": 1048576}, \"caches\": {\"L2\": 2097152}, "
		"\"huge_pages\": {\"transparent\": \"madvise\", \"2048kB\": 7}}");
	json_t *machine, *value;
	const char *key;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		scratch_file(text_of("sys/%s", files[i][0]), files[i][1]);
	for (int cpu = 0; cpu < 4; cpu++)
		add_cpu(cpu, cpu == 3 ? "powersave" : "performance");
	machine = machine_describe(fixture_context());
	json_object_foreach(expected, key, value)
		cr_assert(json_equal(json_object_get(machine, key), value), "%s", key);
	cr_assert_null(strstr(keep(json_dumps(machine, 0)), "SERIAL"));
	json_decref(machine);
}
