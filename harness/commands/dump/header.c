#include "commands/dump/header.h"

#include "base/escape.h"
#include "base/memory.h"
#include "output/cpu_list.h"

static json_t *json_cpus(const struct lm_cpu_map *cpus)
{
	AUTOFREE char *list = cpu_list_text(cpus);

	return json_string(list);
}

static json_t *json_events(const struct lm_recording *recording)
{
	const struct lm_record_event *event;
	json_t *events = json_array();

	for (size_t i = 0; (event = lm_recording_event_at(recording, i)); i++) {
		const struct perf_event_attr *attr = event->attr;

		json_array_append_new(
			events,
			json_pack("{so so sI so so so si si}", "name", json_text(event->name),
				  "pmu", json_text(lm_recording_pmu_name(recording, attr->type)),
				  "type", (json_int_t)attr->type, "config",
				  json_address(attr->config), attr->freq ? "frequency" : "period",
				  json_measure(attr->sample_period), "sample_type",
				  json_address(attr->sample_type), "precise_ip",
				  (int)attr->precise_ip, "ids", (int)event->id_count));
	}
	return events;
}

static json_t *json_binaries(const struct lm_recording *recording)
{
	const struct lm_recorded_binary *binary;
	json_t *binaries = json_array();

	for (size_t i = 0; (binary = lm_recording_binary_at(recording, i)); i++) {
		char id[2 * LM_BUILD_ID_LIMIT + 1] = "";

		for (size_t byte = 0; byte < binary->build_id.size; byte++)
			sprintf(id + 2 * byte, "%02x", binary->build_id.bytes[byte]);
		json_array_append_new(binaries, json_pack("{ss so}", "build_id", id, "path",
							  json_text(binary->path)));
	}
	return binaries;
}

static void add_topology(json_t *document, const struct lm_topology *topology)
{
	json_t *nodes = json_array(), *caches = json_array(), *memory = json_array();
	const struct lm_memory_range *range;
	const struct lm_cache *cache;
	const struct lm_node *node;

	for (size_t i = 0; (node = lm_topology_node(topology, i)); i++)
		json_array_append_new(nodes, json_pack("{si so so}", "id", node->id, "cpus",
						       json_cpus(node->cpus), "bytes",
						       json_measure(node->memory_total)));
	for (size_t i = 0; (cache = lm_topology_cache(topology, i)); i++)
		json_array_append_new(caches, json_pack("{sI so so sI so}", "level",
							(json_int_t)cache->level, "type",
							json_text(cache->type), "bytes",
							json_measure(cache->size), "line_size",
							(json_int_t)cache->line_size, "cpus",
							json_cpus(cache->cpus)));
	for (size_t i = 0; (range = lm_topology_memory(topology, i)); i++)
		json_array_append_new(memory, json_pack("{si so so}", "node", range->node, "start",
							json_address(range->start), "end",
							json_address(range->end)));
	json_object_set_new(document, "cpus", json_cpus(lm_topology_cpus(topology)));
	json_object_set_new(document, "nodes", nodes);
	json_object_set_new(document, "caches", caches);
	json_object_set_new(document, "memory", memory);
}

static json_t *json_recording(const struct lm_recording *recording)
{
	static const char *const texts[] = {
		[LM_RECORDING_HOSTNAME] = "hostname",
		[LM_RECORDING_KERNEL_RELEASE] = "kernel",
		[LM_RECORDING_TOOL_VERSION] = "tool_version",
		[LM_RECORDING_ARCHITECTURE] = "architecture",
		[LM_RECORDING_CPU_NAME] = "cpu",
		[LM_RECORDING_CPU_ID] = "cpu_id",
	};
	/* In the order of enum lm_recording_flag's bits. */
	static const char *const flag_names[] = { "stat", "auxtrace", "pipe", "swapped",
						  "compressed" };
	json_t *document = json_object(), *words = json_array(), *flags = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		json_object_set_new(document, texts[i], json_text(lm_recording_text(recording, i)));
	for (char *const *word = lm_recording_command_line(recording); *word; word++)
		json_array_append_new(words, json_text(*word));
	for (size_t i = 0; i < ARRAY_SIZE(flag_names); i++)
		if (lm_recording_flags(recording) >> i & 1)
			json_array_append_new(flags, json_string(flag_names[i]));
	json_object_set_new(document, "command_line", words);
	json_object_set_new(document, "flags", flags);
	json_object_set_new(document, "events", json_events(recording));
	add_topology(document, lm_recording_topology(recording));
	json_object_set_new(document, "binaries", json_binaries(recording));
	return document;
}

static void put_scalar(FILE *out, const json_t *value)
{
	if (json_is_string(value))
		put_text(out, json_string_value(value));
	else
		fprintf(out, "%.0f", json_number_value(value));
}

/* An object takes a line of its own, and anything else goes on with the line. */
static void put_item(FILE *out, json_t *item)
{
	const char *key;
	json_t *value;

	fputs(json_is_object(item) ? "\n " : " ", out);
	if (!json_is_object(item))
		put_scalar(out, item);
	json_object_foreach(item, key, value) {
		if (json_is_null(value))
			continue;
		fprintf(out, " %s=", key);
		put_scalar(out, value);
	}
}

void put_recording(FILE *out, const struct lm_recording *recording, bool json)
{
	json_auto_t *members = json_recording(recording);
	json_t *value, *item;
	const char *key;
	size_t index;

	if (json) {
		json_auto_t *document =
			json_pack("{ss si}", "format", "linesman-header", "version", 1);

		json_object_update(document, members);
		put_json(out, document);
		return;
	}
	json_object_foreach(members, key, value) {
		if (!json_array_size(value) && !json_string_length(value))
			continue;
		fprintf(out, "%s:", key);
		if (json_is_string(value))
			put_item(out, value);
		json_array_foreach(value, index, item)
			put_item(out, item);
		fputc('\n', out);
	}
}
