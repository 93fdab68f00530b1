#include "machine/platform.h"

#include "base/escape.h"
#include "base/memory.h"
#include "input/folder.h"
#include "input/words.h"

#include <limits.h>

#define DMI "/sys/class/dmi/id/"
#define CPUS "/sys/devices/system/cpu/"
#define HUGE_PAGES "/sys/kernel/mm/hugepages/"
#define HUGE_PAGE_PREFIX "hugepages-"

DEFINE_AUTO(lm_topology);

/* Without the blanks that firmware pads its strings with; null if nothing is left. */
static json_t *setting(struct lm_context *context, const char *path)
{
	AUTOFREE char *text = NULL;
	size_t length;

	if (lm_context_read(context, &text, NULL, "%s", path))
		return json_null();
	for (length = strlen(text); length && text[length - 1] == ' ';)
		length--;
	return length ? json_text_sized(text, length) : json_null();
}

static void describe_firmware(struct lm_context *context, json_t *machine)
{
	json_t *model = setting(context, DMI "product_name");

	json_object_set_new(machine, "vendor", setting(context, DMI "sys_vendor"));
	json_object_set_new(machine, "model",
			    json_is_null(model)
				    ? setting(context, "/sys/firmware/devicetree/base/model")
				    : model);
	json_object_set_new(machine, "bios", setting(context, DMI "bios_version"));
}

static json_t *count_or_null(size_t count)
{
	return count ? json_integer(count) : json_null();
}

static void describe_cpus(struct lm_context *context, const struct lm_topology *topology,
			  json_t *machine)
{
	const struct lm_cpu_map *cpus = lm_topology_cpus(topology);
	json_auto_t *sockets = json_object();
	json_auto_t *cores = json_object();
	json_auto_t *seen = json_object();
	AUTOWORDS char **governors = NULL;
	AUTOFREE char *listed = NULL;

	for (size_t i = 0; i < lm_cpu_map_count(cpus); i++) {
		const struct lm_cpu_place *place =
			lm_topology_place(topology, lm_cpu_map_at(cpus, i));
		AUTOFREE char *socket = xasprintf("%d", place->socket);
		AUTOFREE char *core = xasprintf("%d %d %d", place->socket, place->die, place->core);
		AUTOFREE char *path =
			xasprintf(CPUS "cpu%d/cpufreq/scaling_governor", place->cpu.number);
		json_auto_t *governor = setting(context, path);

		json_object_set_new(sockets, socket, json_true());
		if (place->core >= 0)
			json_object_set_new(cores, core, json_true());
		if (json_is_string(governor) &&
		    !json_object_get(seen, json_string_value(governor))) {
			json_object_set_new(seen, json_string_value(governor), json_true());
			words_add(&governors, json_string_value(governor));
		}
	}
	listed = governors ? words_quote(governors) : xstrdup("none");
	json_object_update_new(machine, json_pack("{so so so so}", "cpus",
						  count_or_null(lm_cpu_map_count(cpus)), "cores",
						  count_or_null(json_object_size(cores)), "sockets",
						  count_or_null(json_object_size(sockets)),
						  "governor", json_text(listed)));
}

static void describe_nodes(const struct lm_topology *topology, json_t *machine)
{
	json_t *memory = json_object();
	const struct lm_node *node;

	for (size_t i = 0; (node = lm_topology_node(topology, i)); i++) {
		AUTOFREE char *id = xasprintf("%d", node->id);

		json_object_set_new(memory, id, json_integer(node->memory_total));
	}
	json_object_set_new(machine, "nodes", count_or_null(json_object_size(memory)));
	json_object_set_new(machine, "node_memory", memory);
}

/* The sum of each kind, as lscpu gives it: on a hybrid CPU no one size is typical. */
static json_t *describe_caches(const struct lm_topology *topology)
{
	json_t *sizes = json_object();
	const struct lm_cache *cache;

	for (size_t i = 0; (cache = lm_topology_cache(topology, i)); i++) {
		const char *kind = cache->type[0] == 'D' ? "d" : cache->type[0] == 'I' ? "i" : "";
		AUTOFREE char *name = xasprintf("L%u%s", cache->level, kind);
		json_int_t so_far = json_integer_value(json_object_get(sizes, name));

		json_object_set_new(sizes, name, json_integer(so_far + cache->size));
	}
	return sizes;
}

static json_t *describe_huge_pages(struct lm_context *context)
{
	json_auto_t *modes = setting(context, "/sys/kernel/mm/transparent_hugepage/enabled");
	const char *chosen = strchr(json_string_value(modes) ?: "", '[');
	json_t *pages = json_pack("{so}", "transparent",
				  chosen ? json_text_sized(chosen + 1, strcspn(chosen + 1, "]"))
					 : json_null());
	AUTOWORDS char **names = NULL;
	char folder[PATH_MAX];
	int64_t count;

	if (lm_context_path(context, folder, sizeof(folder), HUGE_PAGES) == 0)
		names = folder_names(folder, HUGE_PAGE_PREFIX "*");
	for (char **name = names; name && *name; name++)
		if (lm_context_read_number(context, &count, HUGE_PAGES "%s/nr_hugepages", *name) ==
		    0)
			json_object_set_new(pages, *name + strlen(HUGE_PAGE_PREFIX),
					    json_integer(count));
	return pages;
}

void describe_platform(struct lm_context *context, json_t *machine)
{
	AUTO(lm_topology) *topology = NULL;

	describe_firmware(context, machine);
	if (lm_topology_load(context, LM_TOPOLOGY_CACHES, &topology, NULL) == 0) {
		describe_cpus(context, topology, machine);
		describe_nodes(topology, machine);
		json_object_set_new(machine, "caches", describe_caches(topology));
	} else {
		json_object_update_new(machine, json_pack("{sn sn}", "cpus", "nodes"));
	}
	json_object_set_new(machine, "smt", setting(context, CPUS "smt/control"));
	json_object_set_new(machine, "huge_pages", describe_huge_pages(context));
}
