/* A recording's events, and which of them a record belongs to. */
#include "base/array.h"
#include "base/cursor.h"
#include "base/error.h"
#include "record/recording.h"
#include "record/sample.h"

#include <inttypes.h>
#include <stdio.h>

/* Room for the attribute of a caller that was built with later kernel headers. */
#define ATTR_ROOM 256

/* A range takes 8 bytes in a file, and up to 256 KiB as a map. */
#define UPDATED_CPU_LIMIT (1 << 22)

static size_t bytes_of_fields(uint64_t sample_type, uint64_t fields)
{
	return __builtin_popcountll(sample_type & fields) * sizeof(uint64_t);
}

static void plan_decoding(struct lm_event_plan *plan)
{
	const uint64_t before_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	const uint64_t before_id = before_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t from_id = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	const uint64_t trailer =
		PERF_SAMPLE_TID | PERF_SAMPLE_TIME | from_id | PERF_SAMPLE_IDENTIFIER;
	const size_t header = sizeof(struct perf_event_header);
	const struct perf_event_attr *attr = plan->event.attr;
	uint64_t type = attr->sample_type;

	plan->sample_type = type;
	plan->fixed = lm_fixed_layout_of(type);
	plan->default_period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;
	if (type & PERF_SAMPLE_TIME)
		plan->sample_time_offset = header + bytes_of_fields(type, before_time);
	if (type & PERF_SAMPLE_IDENTIFIER) {
		plan->sample_id_offset = header;
		plan->trailer_id_offset = sizeof(uint64_t);
	} else if (type & PERF_SAMPLE_ID) {
		plan->sample_id_offset = header + bytes_of_fields(type, before_id);
		plan->trailer_id_offset = bytes_of_fields(type, from_id);
	}
	if (attr->sample_id_all)
		plan->trailer_size = bytes_of_fields(type, trailer);
	else
		plan->trailer_id_offset = 0;
}

static void lm_event_plan_free(struct lm_event_plan *plan)
{
	if (!plan)
		return;
	free((void *)plan->event.name);
	free((void *)plan->event.attr);
	free((void *)plan->event.ids);
	free((void *)plan->event.unit);
	lm_cpu_map_free((struct lm_cpu_map *)plan->event.cpus);
	free(plan);
}
DEFINE_AUTO(lm_event_plan);

static struct lm_event_plan *plan_new(const struct perf_event_attr *attr, size_t attr_size,
				      const char *name)
{
	AUTO(lm_event_plan) *plan = calloc(1, sizeof(*plan));
	struct perf_event_attr *copy = plan ? calloc(1, MAX(attr_size, ATTR_ROOM)) : NULL;
	char made_up[64];

	if (!copy)
		return NULL;
	memcpy(copy, attr, attr_size);
	copy->size = attr_size;
	if (!name)
		lm_attr_name(copy, made_up, sizeof(made_up));
	plan->event = (struct lm_record_event){
		.name = strdup(name ?: made_up), .attr = copy, .unit = strdup(""), .scale = 1
	};
	if (!plan->event.name || !plan->event.unit)
		return NULL;
	plan_decoding(plan);
	return TAKE(plan);
}

int lm_recording_add_event(struct lm_recording *recording, const struct perf_event_attr *attr,
			   const char *name, const struct lm_record_event **event,
			   struct lm_error *err)
{
	size_t attr_size = attr->size ?: sizeof(*attr);
	AUTO(lm_event_plan) *plan = NULL;

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > LM_ATTR_SIZE_LIMIT)
		return LM_FAIL(err, -EINVAL, "an event's attribute cannot have %zu bytes",
			       attr_size);
	if (recording->event_count == LM_EVENT_LIMIT)
		return LM_FAIL(err, -E2BIG, "a recording holds at most %d events", LM_EVENT_LIMIT);
	plan = plan_new(attr, attr_size, name);
	if (!plan || lm_array_reserve(&recording->events, &recording->event_capacity,
				      recording->event_count + 1, sizeof(*recording->events)))
		return LM_FAIL_MEMORY(err);
	plan->event.index = recording->event_count;
	if (event)
		*event = &plan->event;
	recording->events[recording->event_count++] = TAKE(plan);
	return 0;
}

void lm_recording_release_events(struct lm_recording *recording)
{
	for (size_t i = 0; i < recording->event_count; i++)
		lm_event_plan_free(recording->events[i]);
	free(recording->events);
	lm_table_release(&recording->ids);
}

int lm_recording_add_id(struct lm_recording *recording, const struct lm_record_event *event,
			uint64_t id, struct lm_error *err)
{
	const struct lm_record_event *owner = lm_recording_event_by_id(recording, id);
	struct lm_event_by_id *entry;
	struct lm_event_plan *plan;

	if (!event || event != lm_recording_event_at(recording, event->index))
		return LM_FAIL(err, -EINVAL, "the event is not one of this recording's");
	if (owner == event)
		return 0;
	if (owner)
		return LM_FAIL(err, -EEXIST, "id %" PRIu64 " already belongs to %s", id,
			       owner->name);
	plan = recording->events[event->index];
	if (lm_array_reserve(&plan->event.ids, &plan->id_capacity, event->id_count + 1, sizeof(id)))
		return LM_FAIL_MEMORY(err);
	entry = lm_table_add(&recording->ids, &id);
	if (!entry)
		return LM_FAIL_MEMORY(err);
	entry->event = event;
	recording->ids_by_low_bits[id % ARRAY_SIZE(recording->ids_by_low_bits)] = *entry;
	((uint64_t *)plan->event.ids)[plan->event.id_count++] = id;
	return 0;
}

size_t lm_recording_event_count(const struct lm_recording *recording)
{
	return recording->event_count;
}

const struct lm_record_event *lm_recording_event_at(const struct lm_recording *recording,
						    size_t index)
{
	return index < recording->event_count ? &recording->events[index]->event : NULL;
}

const struct lm_record_event *lm_recording_event_by_id(const struct lm_recording *recording,
						       uint64_t id)
{
	const struct lm_event_by_id *entry =
		&recording->ids_by_low_bits[id % ARRAY_SIZE(recording->ids_by_low_bits)];

	if (entry->id != id)
		entry = lm_table_find(&recording->ids, &id);
	return entry ? entry->event : NULL;
}

const struct lm_record_event *lm_recording_event_of(const struct lm_recording *recording,
						    uint32_t type, const void *bytes, size_t size,
						    bool swap)
{
	struct lm_cursor cursor = lm_cursor_over(bytes, size, swap);
	const struct lm_record_event *event;
	const struct lm_event_plan *first;
	bool sample = type == PERF_RECORD_SAMPLE;
	size_t offset;
	uint64_t id;

	if (!recording->event_count || type >= LM_RECORD_ATTR)
		return NULL;
	/* All events keep the id in one place, or no reader could find it. */
	first = recording->events[0];
	offset = sample ? first->sample_id_offset : first->trailer_id_offset;
	if (recording->event_count == 1 || !offset)
		return &first->event;
	lm_cursor_bytes(&cursor, sample ? offset : size - offset);
	id = lm_cursor_u64(&cursor);
	event = lm_recording_event_by_id(recording, id);
	/* What perf makes up has id 0 and the first event's layout. */
	return event || (sample && id) ? event : &first->event;
}

static int replace_text(const char **field, const char *text, struct lm_error *err)
{
	char *copy;

	if (!strcmp(*field, text))
		return 0;
	copy = strdup(text);
	if (!copy)
		return LM_FAIL_MEMORY(err);
	free((char *)*field);
	*field = copy;
	return 0;
}

int lm_recording_rename_event(struct lm_recording *recording, const struct lm_record_event *event,
			      const char *name, struct lm_error *err)
{
	return *name ? replace_text(&recording->events[event->index]->event.name, name, err) : 0;
}

int lm_recording_update_event(struct lm_recording *recording,
			      const struct lm_event_update_record *update, struct lm_error *err)
{
	const struct lm_record_event *found = lm_recording_event_by_id(recording, update->id);
	struct lm_record_event *event = found ? &recording->events[found->index]->event : NULL;
	struct lm_cpu_map *cpus;
	int ret;

	if (!event)
		return 0;
	switch (update->kind) {
	case LM_EVENT_UPDATE_UNIT:
		return replace_text(&event->unit, update->text, err);
	case LM_EVENT_UPDATE_NAME:
		return lm_recording_rename_event(recording, event, update->text, err);
	case LM_EVENT_UPDATE_SCALE:
		event->scale = update->scale;
		return 0;
	case LM_EVENT_UPDATE_CPUS:
		if (recording->cpus_updated > UPDATED_CPU_LIMIT)
			return LM_FAIL(err, -EBADMSG, "the events list more than %d CPUs",
				       UPDATED_CPU_LIMIT);
		ret = lm_record_cpus(&update->cpus, &cpus, err);
		if (ret)
			return ret;
		lm_cpu_map_free((struct lm_cpu_map *)event->cpus);
		event->cpus = cpus;
		recording->cpus_updated += lm_cpu_map_count(cpus);
		return 0;
	default:
		return 0;
	}
}

bool lm_record_event_is_branch_trace(const struct lm_record_event *event)
{
	const struct perf_event_attr *attr = event->attr;

	/* The kernel turns a count of every single branch into BTS. The top half names a PMU. */
	return attr->type == PERF_TYPE_HARDWARE &&
	       (uint32_t)attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS && !attr->freq &&
	       attr->sample_period == 1;
}

void lm_attr_name(const struct perf_event_attr *attr, char *buffer, size_t size)
{
	static const char *const generic[][12] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses", "bus-cycles",
					 "stalled-cycles-frontend", "stalled-cycles-backend",
					 "ref-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults", "alignment-faults", "emulation-faults",
					 "dummy", "bpf-output", "cgroup-switches" },
	};
	uint64_t config = attr->config;

	if (attr->type < ARRAY_SIZE(generic) && config < ARRAY_SIZE(generic[0]) &&
	    generic[attr->type][config])
		snprintf(buffer, size, "%s", generic[attr->type][config]);
	else if (attr->type == PERF_TYPE_RAW)
		snprintf(buffer, size, "r%" PRIx64, config);
	else if (attr->type == PERF_TYPE_BREAKPOINT)
		snprintf(buffer, size, "mem:%#" PRIx64, (uint64_t)attr->bp_addr);
	else
		snprintf(buffer, size, "type=%u,config=%#" PRIx64, attr->type, config);
}
