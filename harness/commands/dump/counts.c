#include "commands/dump/counts.h"

#include "base/escape.h"
#include "base/memory.h"

#include <inttypes.h>

/* Unknown types from here up are counted together, since a corrupt file has any number of them. */
#define RECORD_TYPES_COUNTED 256

struct record_counts {
	uint64_t by_type[RECORD_TYPES_COUNTED + 1];
	uint64_t *samples; /* by event */
	size_t event_count;
};

static int count_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct record_counts *counts = user;

	(void)err;
	counts->by_type[MIN(record->type, RECORD_TYPES_COUNTED)]++;
	if (record->type != PERF_RECORD_SAMPLE)
		return 0;
	while (counts->event_count <= record->event->index)
		APPEND(counts->samples, counts->event_count);
	counts->samples[record->event->index]++;
	return 0;
}

static char *type_label(uint32_t type)
{
	if (type == RECORD_TYPES_COUNTED)
		return xstrdup("UNKNOWN");
	return lm_record_type_name(type) ? xstrdup(lm_record_type_name(type))
					 : xasprintf("UNKNOWN_%u", type);
}

static uint64_t samples_of(const struct record_counts *counts, const struct lm_record_event *event)
{
	return event->index < counts->event_count ? counts->samples[event->index] : 0;
}

static uint64_t total_of(const struct record_counts *counts)
{
	uint64_t total = 0;

	for (size_t type = 0; type < ARRAY_SIZE(counts->by_type); type++)
		total += counts->by_type[type];
	return total;
}

static void put_json_counts(FILE *out, const struct record_counts *counts,
			    const struct lm_reader *reader)
{
	const struct lm_reader_summary *summary = lm_reader_summary(reader);
	json_t *records = json_object(), *events = json_array();
	json_auto_t *document =
		json_pack("{ss si so sI so sI sI sb}", "format", "linesman-dump", "version", 1,
			  "records", records, "total", (json_int_t)total_of(counts), "events",
			  events, "unknown", (json_int_t)summary->unknown, "malformed",
			  (json_int_t)summary->malformed, "truncated", summary->truncated);
	const struct lm_record_event *event;

	for (size_t type = 0; type < ARRAY_SIZE(counts->by_type); type++) {
		AUTOFREE char *label = type_label(type);

		if (counts->by_type[type])
			json_object_set_new(records, label, json_integer(counts->by_type[type]));
	}
	for (size_t i = 0; (event = lm_recording_event_at(lm_reader_recording(reader), i)); i++)
		json_array_append_new(events,
				      json_pack("{so sI}", "name", json_text(event->name),
						"samples", (json_int_t)samples_of(counts, event)));
	put_json(out, document);
}

static void put_text_counts(FILE *out, const struct record_counts *counts,
			    const struct lm_reader *reader)
{
	const struct lm_record_event *event;

	for (size_t type = 0; type < ARRAY_SIZE(counts->by_type); type++) {
		AUTOFREE char *label = type_label(type);

		if (counts->by_type[type])
			fprintf(out, "%-20s %12" PRIu64 "\n", label, counts->by_type[type]);
	}
	fprintf(out, "%-20s %12" PRIu64 "\n", "total", total_of(counts));
	for (size_t i = 0; (event = lm_recording_event_at(lm_reader_recording(reader), i)); i++) {
		AUTOFREE char *name = escape_text(event->name);

		fprintf(out, "%s%12" PRIu64 " samples of %s\n", i ? "" : "\n",
			samples_of(counts, event), name);
	}
}

int put_record_counts(FILE *out, struct lm_reader *reader, bool json, struct lm_error *err)
{
	struct record_counts counts = { 0 };
	int ret = lm_reader_read(reader, (struct lm_sink){ count_record, &counts }, err);

	if (!ret && json)
		put_json_counts(out, &counts, reader);
	else if (!ret)
		put_text_counts(out, &counts, reader);
	free(counts.samples);
	return ret;
}
