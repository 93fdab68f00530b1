/* Capabilities that the topology and the processor's identity decide. */
#include "capability/survey.h"
#include "language.h"
#include "machine/status.h"
#include "machine/topology.h"
#include "unmeasured.h"

#include <string.h>
#include <sys/utsname.h>

DEFINE_AUTO(lm_cpu_map);
DEFINE_AUTO(lm_topology);

#define MORE_CPUS "allow more CPUs (taskset, cpuset, --cpus) or use a larger machine"
#define MORE_NODES "use a machine with more nodes, or a guest that has them"

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static void probe_cpus(const struct survey *survey, struct finding *finding)
{
	size_t count = lm_cpu_map_count(survey->cpus);

	lm_finding_set(finding, count, "this run has %zu CPU%s; " MORE_CPUS, count, plural(count));
}

static bool same_core(const struct lm_cpu_place *a, const struct lm_cpu_place *b)
{
	return a && b && a->core >= 0 && a->core == b->core && a->die == b->die &&
	       a->socket == b->socket;
}

static void probe_cores(const struct survey *survey, struct finding *finding)
{
	size_t cores = 0;

	for (size_t i = 0; i < lm_cpu_map_count(survey->cpus); i++) {
		const struct lm_cpu_place *place =
			lm_topology_place(survey->topology, lm_cpu_map_at(survey->cpus, i));
		size_t earlier = 0;

		while (earlier < i &&
		       !same_core(place, lm_topology_place(survey->topology,
							   lm_cpu_map_at(survey->cpus, earlier))))
			earlier++;
		cores += earlier == i;
	}
	lm_finding_set(finding, cores, "this run has %zu physical core%s; " MORE_CPUS, cores,
		       plural(cores));
}

/* The nodes from which the cpuset lets us take memory, and if @with_cpus, on which we may run. */
static size_t count_nodes(const struct survey *survey, bool with_cpus)
{
	AUTOFREE char *list = lm_own_status_field(survey->context, "Mems_allowed_list");
	AUTO(lm_cpu_map) *allowed = NULL; /* of nodes: the syntax is the same */
	const struct lm_node *node;
	size_t count = 0;

	if (list)
		lm_cpu_map_parse(list, &allowed, NULL);
	for (size_t i = 0; (node = lm_topology_node(survey->topology, i)); i++) {
		/* A kernel without NUMA does not say how much memory its one node has. */
		bool has_memory = node->memory_total || !lm_topology_node(survey->topology, 1);

		count +=
			has_memory &&
			(!allowed || lm_cpu_map_index(allowed, (struct lm_cpu){ node->id }) >= 0) &&
			(!with_cpus || lm_survey_has_any_cpu(survey, node->cpus));
	}
	return count;
}

static void probe_nodes(const struct survey *survey, struct finding *finding)
{
	size_t count = count_nodes(survey, true);

	lm_finding_set(finding, count,
		       "this run has %zu NUMA node%s with CPUs and memory; " MORE_NODES, count,
		       plural(count));
}

static void probe_memory_nodes(const struct survey *survey, struct finding *finding)
{
	size_t count = count_nodes(survey, false);

	lm_finding_set(finding, count, "this run has %zu NUMA node%s with memory; " MORE_NODES,
		       count, plural(count));
}

static void probe_cache_domains(const struct survey *survey, struct finding *finding)
{
	AUTO(lm_topology) *topology = NULL;
	const struct lm_cache *cache;
	unsigned int last_level = 0;
	size_t count = 0;

	lm_topology_load(survey->context, LM_TOPOLOGY_CACHES, &topology, NULL);
	for (size_t i = 0; topology && (cache = lm_topology_cache(topology, i)); i++) {
		if (cache->level < last_level || strcmp(cache->type, "Instruction") == 0)
			continue;
		if (cache->level > last_level)
			count = 0;
		last_level = cache->level;
		count += lm_survey_has_any_cpu(survey, cache->cpus);
	}
	count = MAX(count, 1);
	lm_finding_set(finding, count, "this run has %zu last-level cache%s; " MORE_CPUS, count,
		       plural(count));
}

/* A load that a shared L2 serves is a plain hit, whoever wrote the line. */
static void probe_l2_caches(const struct survey *survey, struct finding *finding)
{
	AUTO(lm_topology) *topology = NULL;
	size_t count;

	lm_topology_load(survey->context, LM_TOPOLOGY_CACHES, &topology, NULL);
	count = topology ? lm_topology_count_caches(topology, 2, survey->cpus) : 0;
	if (count)
		lm_finding_set(finding, count, "this run has %zu L2 cache%s; " MORE_CPUS, count,
			       plural(count));
	else
		probe_cores(survey, finding);
}

static void probe_core_types(const struct survey *survey, struct finding *finding)
{
	const struct lm_pmu *pmu;
	size_t count = 0;

	for (size_t i = 0; (pmu = lm_pmu_list_at(survey->pmus, i)); i++)
		count += lm_survey_has_core_pmu(survey, pmu);
	count = MAX(count, 1);
	lm_finding_set(finding, count, "this run has %zu kind%s of core; use a hybrid CPU", count,
		       plural(count));
}

static void probe_bare_metal(const struct survey *survey, struct finding *finding)
{
	if (survey->processor->virtualized)
		lm_finding_set(finding, 0, "this is a virtual machine; run on bare metal");
	else
		lm_finding_set(finding, 1, "no hypervisor shows itself");
}

static void probe_native(const struct survey *survey, struct finding *finding)
{
	if (processor_is_staged(survey->processor))
		lm_finding_set(
			finding, 0,
			"the CPU is emulated and its PMU is staged, so times and counts mean "
			"nothing; run on a real CPU");
	else if (survey->processor->emulated)
		lm_finding_set(finding, 0,
			       "the CPU is emulated, so times and sampled addresses mean nothing; "
			       "run on a real CPU, or under KVM");
	else
		lm_finding_set(finding, 1, "the CPU is not emulated");
}

static void probe_disposable(const struct survey *survey, struct finding *finding)
{
	(void)survey;
	if (strcmp(getenv("LINESMAN_DISPOSABLE") ?: "", "1") == 0)
		lm_finding_set(finding, 1,
			       "the user says that this machine may be changed or crashed");
	else
		lm_finding_set(finding, 0,
			       "nobody has said that this machine may be changed or crashed; "
			       "on a test machine, give `linesman check` the option --disposable");
}

static void probe_architecture(const struct survey *survey, struct finding *finding)
{
	const char *architecture = survey->processor->architecture;

	lm_finding_set(finding, strcmp(architecture, finding->argument) == 0, "this machine is %s",
		       architecture);
}

static void probe_vendor(const struct survey *survey, struct finding *finding)
{
	const struct lm_processor *processor = survey->processor;
	const char *vendor = "other";

	if (strcmp(processor->vendor, "GenuineIntel") == 0)
		vendor = "intel";
	else if (strcmp(processor->vendor, "AuthenticAMD") == 0)
		vendor = "amd";
	else if (strcmp(processor->architecture, "aarch64") == 0)
		vendor = "arm";
	else if (strncmp(processor->architecture, "ppc", 3) == 0)
		vendor = "ibm";
	lm_finding_set(finding, strcmp(vendor, finding->argument) == 0, "the CPU's vendor is %s",
		       processor->vendor[0] ? processor->vendor : "unknown");
}

static void probe_intel_model(const struct survey *survey, struct finding *finding)
{
	const struct lm_processor *processor = survey->processor;
	AUTO(lm_cpu_map) *models = NULL; /* the syntax is the same */
	bool listed = strcmp(processor->vendor, "GenuineIntel") == 0 && processor->family == 6 &&
		      lm_cpu_map_parse(finding->argument, &models, NULL) == 0 &&
		      lm_cpu_map_index(models, (struct lm_cpu){ (int)processor->model }) >= 0;

	lm_finding_set(finding, listed, "the CPU is %s",
		       processor->id[0] ? processor->id : "unknown");
}

static void probe_flag(const struct survey *survey, struct finding *finding)
{
	bool has = lm_processor_has_flag(survey->processor, finding->argument);

	lm_finding_set(finding, has, "the CPU %s the flag %s", has ? "has" : "lacks",
		       finding->argument);
}

static void probe_kernel(const struct survey *survey, struct finding *finding)
{
	AUTOFREE char *stated = NULL;
	struct utsname system = { 0 };
	const char *release = system.release;

	if (lm_context_read(survey->context, &stated, NULL, "/proc/sys/kernel/osrelease") == 0)
		release = stated;
	else
		uname(&system);
	lm_finding_set(finding, strverscmp(release, finding->argument) >= 0,
		       "the kernel is %s; use Linux %s or later", release, finding->argument);
}

const struct capability_probe lm_machine_probes[] = {
	{ { "cpus", NULL, "Work on several CPUs", "CPUs that the run may use", true },
	  .run = probe_cpus },
	{ { "cores", NULL, "Sharing between cores", "physical cores among them", true },
	  .run = probe_cores },
	{ { "nodes", NULL, "Work across NUMA nodes", "NUMA nodes with usable CPUs and memory",
	    true },
	  .run = probe_nodes },
	{ { "memory-nodes", NULL, "Placement across NUMA nodes", "NUMA nodes with usable memory",
	    true },
	  .run = probe_memory_nodes },
	{ { "cache-domains", NULL, "Sharing between last-level caches",
	    "last-level caches that serve the usable CPUs", true },
	  .run = probe_cache_domains },
	{ { "l2-caches", NULL, "Transfers between L2 caches",
	    "L2 caches that serve the usable CPUs; cores, if sysfs lists none", true },
	  .run = probe_l2_caches },
	{ { "core-types", NULL, "Hybrid cores", "kinds of core among the usable CPUs", true },
	  .run = probe_core_types },
	{ { "bare-metal", NULL, "Bare-metal behaviour", "there is no hypervisor", false },
	  .run = probe_bare_metal },
	{ { "native", NULL, "Timing", "the CPU is not emulated", false }, .run = probe_native },
	{ { "disposable", NULL, "What could harm a machine",
	    "--disposable was given, or LINESMAN_DISPOSABLE is 1", false },
	  .run = probe_disposable },
	{ { "arch", "NAME", "Another architecture", "the machine is of that architecture", false },
	  .choices = "x86_64|aarch64|ppc64le|riscv64|s390x",
	  .run = probe_architecture },
	{ { "vendor", "NAME", "Another vendor's CPU", "the CPU is that vendor's", false },
	  .choices = "intel|amd|arm|ibm|other",
	  .run = probe_vendor },
	{ { "intel-model", "LIST", "Another CPU model",
	    "the CPU is Intel's, of family 6 and one of those models, such as 143,173-174", false },
	  .run = probe_intel_model },
	{ { "flag", "NAME", "A CPU feature", "/proc/cpuinfo lists that flag", false },
	  .run = probe_flag },
	{ { "kernel", "VERSION", "A kernel feature", "the kernel is that version or later", false },
	  .versioned = true,
	  .run = probe_kernel },
	{ .run = NULL },
};
