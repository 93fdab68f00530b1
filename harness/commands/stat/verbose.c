#include "commands/stat/verbose.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "commands/stat/time_events.h"

#include <inttypes.h>
#include <string.h>

/* Kernel headers before Linux 6.3 have no name for it. */
#define CONFIG3_OFFSET 128

#define READING "value %" PRIu64 ", enabled %" PRIu64 " ns, running %" PRIu64 " ns"

static char *describe_attributes(const struct perf_event_attr *attr)
{
	const struct {
		const char *name;
		bool set;
	} flags[] = {
		{ "exclude_user", attr->exclude_user },
		{ "exclude_kernel", attr->exclude_kernel },
		{ "exclude_hv", attr->exclude_hv },
		{ "exclude_idle", attr->exclude_idle },
		{ "exclude_host", attr->exclude_host },
		{ "exclude_guest", attr->exclude_guest },
		{ "pinned", attr->pinned },
		{ "exclusive", attr->exclusive },
		{ "inherit", attr->inherit },
	};
	uint64_t config3 = 0;
	size_t length;
	char *text;
	FILE *out = xmemstream(&text, &length);

	fprintf(out, "type %u, config 0x%" PRIx64, attr->type, (uint64_t)attr->config);
	if (attr->config1 || attr->config2)
		fprintf(out, ", config1 0x%" PRIx64 ", config2 0x%" PRIx64, (uint64_t)attr->config1,
			(uint64_t)attr->config2);
	if (attr->size >= CONFIG3_OFFSET + sizeof(config3))
		memcpy(&config3, (const char *)attr + CONFIG3_OFFSET, sizeof(config3));
	if (config3)
		fprintf(out, ", config3 0x%" PRIx64, config3);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].set)
			fprintf(out, ", %s", flags[i].name);
	fclose(out);
	return text;
}

void stat_explain_events(const struct lm_counters *counters, const struct lm_counts *counts)
{
	const struct lm_event *event;

	for (size_t i = 0; (event = lm_event_list_at(lm_counts_events(counts), i)); i++) {
		AUTOFREE char *attributes = describe_attributes(event->attr);

		if (!is_time_event(event))
			print_message("%s: %s", event->name, attributes);
		if (lm_counters_refusal(counters, i))
			print_message("%s: not supported: %s", event->name,
				      lm_counters_refusal(counters, i));
	}
}

static void explain_counters(const struct lm_counts *counts, size_t event, const char *name)
{
	const struct lm_thread_map *threads = lm_counts_threads(counts);
	const struct lm_cpu_map *cpus = lm_counts_cpus(counts);

	for (size_t cpu = 0; cpu < lm_cpu_map_count(cpus); cpu++) {
		for (size_t thread = 0; thread < lm_thread_map_count(threads); thread++) {
			const struct lm_reading *reading =
				lm_counts_reading(counts, event, cpu, thread);

			if (reading)
				print_message("%s, CPU %d, thread %d: " READING, name,
					      lm_cpu_map_at(cpus, cpu).number,
					      lm_thread_map_at(threads, thread)->tid,
					      reading->value, reading->time_enabled,
					      reading->time_running);
		}
	}
}

void stat_explain_readings(const struct lm_counts *counts, bool each_counter)
{
	for (size_t i = 0; i < lm_event_list_count(lm_counts_events(counts)); i++) {
		struct lm_count total;

		lm_counts_total(counts, i, &total);
		if (each_counter)
			explain_counters(counts, i, total.event->name);
		if (total.status != LM_NOT_SUPPORTED)
			print_message("%s: " READING, total.event->name, total.sum.value,
				      total.sum.time_enabled, total.sum.time_running);
	}
}
