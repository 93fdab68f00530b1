#include "recorder/custom_document.h"

#include "base/escape.h"
#include "base/memory.h"

#include <string.h>

static json_t *describe_frame(struct lm_resolver *resolver, const struct custom_frame *frame)
{
	const struct lm_symbol *symbol =
		lm_resolver_symbol(resolver, frame->mapping, frame->address);
	const struct lm_source *source =
		lm_resolver_source(resolver, frame->mapping, frame->address);
	uint64_t offset = frame->address - frame->mapping->start + frame->mapping->offset;
	AUTOFREE char *line = NULL;

	if (source) {
		source = lm_source_user(source);
		line = xasprintf("%s:%u", source->file, source->line);
	}
	return json_pack("{so so so so}", "symbol", json_text(symbol ? symbol->name : NULL),
			 "source", json_text(line), "object", json_text(frame->mapping->name),
			 "offset", symbol ? json_null() : json_address(offset));
}

static json_t *describe_place(struct lm_resolver *resolver, const struct custom_tally *tally)
{
	const struct custom_place *place = &tally->place;
	json_t *frames;

	if (place->tid)
		return json_pack("{si si so}", "pid", place->pid, "tid", place->tid, "name",
				 json_text(tally->thread_name));
	frames = json_array();
	for (size_t i = 0; i < CUSTOM_FRAME_LIMIT && place->frames[i].mapping; i++)
		json_array_append_new(frames, describe_frame(resolver, &place->frames[i]));
	return json_pack("{so}", "frames", frames);
}

/* Processes that run the same code have their own mappings, but their sites read alike. */
static void merge_row(json_t *rows, json_t *row, const struct lm_custom_event *kind,
		      const struct custom_tally *tally)
{
	AUTOFREE char *key = json_dumps(row, JSON_COMPACT);
	json_t *amounts = json_object_get(json_object_get(rows, key), "amounts");

	if (!amounts) {
		amounts = json_object();
		json_object_set_new(row, "amounts", amounts);
		json_object_set(rows, key, row);
	}
	for (size_t i = 0; i < kind->metric_count; i++) {
		json_int_t before =
			json_integer_value(json_object_get(amounts, kind->metrics[i].name));

		json_object_set_new(amounts, kind->metrics[i].name,
				    json_integer(before + (json_int_t)tally->amounts[i]));
	}
}

/* A row's size is the sum of the metrics that have the first one's unit. */
static json_int_t size_of(const json_t *row, const struct lm_custom_event *kind)
{
	json_int_t sum = 0;

	for (size_t i = 0; i < kind->metric_count; i++)
		if (strcmp(kind->metrics[i].unit ?: "", kind->metrics[0].unit ?: "") == 0)
			sum += json_integer_value(json_object_get(json_object_get(row, "amounts"),
								  kind->metrics[i].name));
	return sum;
}

struct ranked_row {
	json_int_t size;
	const char *key;
	json_t *row;
};

static int compare_rows(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	return COMPARE(b->size, a->size) ?: strcmp(a->key, b->key);
}

static json_t *list_rows(const struct custom_tallies *event, bool threads)
{
	const struct lm_custom_event *kind = lm_custom_event_of(event->instance);
	AUTOFREE struct ranked_row *ranked = xcalloc(event->count + 1, sizeof(*ranked));
	json_auto_t *rows = json_object();
	json_t *list = json_array(), *row;
	const char *key;
	size_t count = 0;

	for (size_t i = 0; i < event->count; i++) {
		if ((event->all[i]->place.tid != 0) != threads)
			continue;
		row = describe_place(event->resolver, event->all[i]);
		merge_row(rows, row, kind, event->all[i]);
		json_decref(row);
	}
	json_object_foreach(rows, key, row)
		ranked[count++] = (struct ranked_row){ size_of(row, kind), key, row };
	qsort(ranked, count, sizeof(*ranked), compare_rows);
	for (size_t i = 0; i < count; i++)
		json_array_append(list, ranked[i].row);
	return list;
}

static json_t *describe_event(const struct custom_tallies *event)
{
	const struct lm_custom_event *kind = lm_custom_event_of(event->instance);
	json_t *metrics = json_array();

	for (size_t i = 0; i < kind->metric_count; i++)
		json_array_append_new(metrics,
				      json_pack("{ss ss? sI}", "name", kind->metrics[i].name,
						"unit", kind->metrics[i].unit, "total",
						(json_int_t)custom_tallies_total(event, i)));
	return json_pack("{ss ss so so so}", "event", kind->name, "description", kind->description,
			 "metrics", metrics, "sites", list_rows(event, false), "threads",
			 list_rows(event, true));
}

json_t *custom_document(const struct custom_tallies *events, size_t count, uint64_t lost_records)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, describe_event(&events[i]));
	return json_pack("{ss si ss sI so}", "format", "linesman-custom", "version", 1, "evidence",
			 "kernel", "lost", (json_int_t)lost_records, "events", list);
}
