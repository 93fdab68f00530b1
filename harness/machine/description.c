#include "machine/description.h"

#include "base/escape.h"
#include "base/memory.h"
#include "input/folder.h"
#include "input/words.h"
#include "output/cpu_list.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities"

DEFINE_AUTO(lm_processor);
DEFINE_AUTO(lm_topology);

static json_t *file_text(struct lm_context *context, const char *path, const char *fallback)
{
	AUTOFREE char *text = NULL;

	return json_text(lm_context_read(context, &text, NULL, "%s", path) ? fallback : text);
}

static json_t *text_or_null(const char *text)
{
	return json_text(text && text[0] ? text : NULL);
}

static json_t *describe_mitigations(struct lm_context *context)
{
	json_t *mitigations = json_object();
	AUTOWORDS char **names = NULL;
	char folder[PATH_MAX];

	if (lm_context_path(context, folder, sizeof(folder), VULNERABILITIES) == 0)
		names = folder_names(folder, "*");
	for (char **name = names; name && *name; name++) {
		AUTOFREE char *path = xasprintf(VULNERABILITIES "/%s", *name);

		json_object_set_new(mitigations, *name, file_text(context, path, NULL));
	}
	return mitigations;
}

/* Results get published, and the rest of a kernel's command line may hold addresses and secrets. */
static json_t *describe_parameters(struct lm_context *context)
{
	static const char relevant[] =
		"@(mitigations|spec*|nospec*|retbleed|l1tf|mds|tsx*|pti|nopti|kpti|nokaslr|nosmt|"
		"maxcpus|nr_cpus|isolcpus|nohz*|rcu_nocbs|irqaffinity|preempt|nmi_watchdog|"
		"nowatchdog|numa*|transparent_hugepage|*hugepages*|idle|cpuidle.*|intel_*|amd_*|"
		"processor.*|clocksource|tsc|iommu*|perf*|split_lock_detect)?(=*)";
	AUTOFREE char *line = NULL;
	AUTOFREE char *kept = NULL;
	char *end;

	if (lm_context_read(context, &line, NULL, "/proc/cmdline"))
		return json_null();
	end = kept = xcalloc(strlen(line) + 1, 1);
	for (char *rest = line; rest;) {
		const char *word = strsep(&rest, " ");

		if (fnmatch(relevant, word, FNM_EXTMATCH) == 0)
			end = stpcpy(stpcpy(end, end == kept ? "" : " "), word);
	}
	return json_text(kept);
}

static void describe_processor(struct lm_context *context, json_t *machine)
{
	static const struct lm_processor unknown;
	AUTO(lm_processor) *loaded = NULL;
	const struct lm_processor *cpu =
		lm_processor_load(context, &loaded, NULL) ? &unknown : loaded;

	json_object_set_new(machine, "architecture", text_or_null(cpu->architecture));
	json_object_set_new(machine, "cpu",
			    json_text(cpu->name && cpu->name[0] ? cpu->name : "unknown"));
	json_object_set_new(machine, "cpu_id", text_or_null(cpu->id));
	json_object_set_new(machine, "microcode", text_or_null(cpu->microcode));
	json_object_set_new(machine, "virtualized", json_boolean(cpu->virtualized));
	json_object_set_new(machine, "emulated", json_boolean(cpu->emulated));
}

static void describe_topology(struct lm_context *context, json_t *machine)
{
	AUTO(lm_topology) *topology = NULL;
	size_t cpus = 0, nodes = 0;

	if (lm_topology_load(context, 0, &topology, NULL) == 0) {
		cpus = lm_cpu_map_count(lm_topology_cpus(topology));
		while (lm_topology_node(topology, nodes))
			nodes++;
	}
	json_object_set_new(machine, "cpus", cpus ? json_integer(cpus) : json_null());
	json_object_set_new(machine, "nodes", nodes ? json_integer(nodes) : json_null());
}

json_t *machine_describe(struct lm_context *context)
{
	json_t *machine = json_object();
	struct utsname system = { 0 };
	int64_t paranoid;

	uname(&system);
	json_object_set_new(machine, "hostname",
			    file_text(context, "/proc/sys/kernel/hostname", system.nodename));
	json_object_set_new(machine, "kernel",
			    file_text(context, "/proc/sys/kernel/osrelease", system.release));
	describe_processor(context, machine);
	describe_topology(context, machine);
	if (lm_context_read_number(context, &paranoid, "/proc/sys/kernel/perf_event_paranoid"))
		json_object_set_new(machine, "paranoid", json_null());
	else
		json_object_set_new(machine, "paranoid", json_integer(paranoid));
	json_object_set_new(machine, "cmdline", describe_parameters(context));
	json_object_set_new(machine, "mitigations", describe_mitigations(context));
	return machine;
}
