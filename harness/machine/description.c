#include "machine/description.h"

#include "base/escape.h"
#include "base/memory.h"
#include "input/folder.h"
#include "input/words.h"
#include "machine/platform.h"
#include "output/json_tables.h"
#include "output/quantity.h"
#include "unmeasured.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities"

DEFINE_AUTO(lm_processor);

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

/* Ends the parameter at @rest, within whose quotes spaces do not count, and moves on to the next.
 */
static const char *take_parameter(char **rest)
{
	char *word = *rest, *at = word;

	for (bool quoted = false; *at && (quoted || *at != ' '); at++)
		quoted ^= *at == '"';
	*rest = at + !!*at;
	*at = '\0';
	return word;
}

/* Results get published, and the rest of a kernel's command line may hold addresses and secrets. */
static json_t *describe_parameters(struct lm_context *context)
{
	static const char relevant[] =
		"@(mitigations|spec_*|spectre_*|nospec*|retbleed|l1tf|mds|tsx*|pti|nopti|kpti|"
		"nokaslr|nosmt|"
		"maxcpus|nr_cpus|isolcpus|nohz*|rcu_nocbs|irqaffinity|preempt|nmi_watchdog|"
		"nowatchdog|numa*|transparent_hugepage|*hugepages*|idle|cpuidle.*|intel_*|amd_*|"
		"processor.*|clocksource|tsc|iommu|iommu.*|perf_*|split_lock_detect)?(=*)";
	AUTOFREE char *line = NULL;
	AUTOFREE char *kept = NULL;
	char *end;

	if (lm_context_read(context, &line, NULL, "/proc/cmdline"))
		return json_null();
	end = kept = xcalloc(strlen(line) + 1, 1);
	for (char *rest = line; *rest;) {
		const char *word = take_parameter(&rest);

		/* The rest is for init. */
		if (strcmp(word, "--") == 0)
			break;
		if (fnmatch(relevant, word, FNM_EXTMATCH) == 0)
			end = stpcpy(stpcpy(end, end == kept ? "" : " "), word);
	}
	return json_text(kept);
}

const char *machine_origin(const struct lm_context *context)
{
	AUTO(lm_processor) *cpu = NULL;

	if (lm_processor_load(context, &cpu, NULL) == 0 && processor_is_staged(cpu))
		return "staged";
	return lm_context_is_fixture(context) ? "fixture" : "live";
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
	describe_platform(context, machine);
	if (lm_context_read_number(context, &paranoid, "/proc/sys/kernel/perf_event_paranoid"))
		json_object_set_new(machine, "paranoid", json_null());
	else
		json_object_set_new(machine, "paranoid", json_integer(paranoid));
	json_object_set_new(machine, "cmdline", describe_parameters(context));
	json_object_set_new(machine, "mitigations", describe_mitigations(context));
	return machine;
}

void machine_flatten(json_t *facts, const char *prefix, json_t *value)
{
	const char *key;
	json_t *inner;

	json_object_foreach(value, key, inner) {
		AUTOFREE char *dotted = xasprintf("%s%s%s", prefix, *prefix ? "." : "", key);

		machine_flatten(facts, dotted, inner);
	}
	if (value && !json_is_object(value))
		json_object_set(facts, prefix, value);
}

char *machine_fact_text(const char *key, const json_t *value)
{
	if (json_is_string(value))
		return xstrdup(json_string_value(value));
	if (json_is_number(value) && (starts_with(key, NODE_MEMORY) || starts_with(key, CACHES)))
		return xstrdup(format_quantity(json_number_value(value), "bytes").text);
	return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

json_t *machine_rows(json_t *machine)
{
	json_auto_t *facts = json_object();
	json_auto_t *shown = json_object();
	const char *key;
	json_t *value;

	machine_flatten(facts, "", machine);
	json_object_foreach(facts, key, value) {
		AUTOFREE char *text = machine_fact_text(key, value);

		if (!json_is_null(value) && !starts_with(key, "mitigations."))
			json_object_set_new(shown, key, json_string(text));
	}
	return table_rows(shown);
}
