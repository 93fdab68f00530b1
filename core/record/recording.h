/* The inside of a recording and of its events. */
#ifndef LM_RECORD_RECORDING_H
#define LM_RECORD_RECORDING_H

#include "base/table.h"
#include "language.h"

#include <linesman/record.h>

#define LM_EVENT_LIMIT 65536
#define LM_ATTR_SIZE_LIMIT 4096 /* the kernel's too */

/* Where each field is in a sample that has only single words, counting its header as word 0. */
struct lm_fixed_layout {
	uint16_t size; /* bytes; 0 when the samples have other fields too */
	uint8_t ip, thread, time, address, id, stream_id, cpu, period, weight, data_source,
		physical;
};

/* An event and what decoding needs of it, worked out once. Offsets are in bytes; 0 is "absent". */
struct lm_event_plan {
	struct lm_record_event event;
	uint64_t sample_type;
	uint64_t default_period;
	uint8_t sample_id_offset; /* from the start of a sample */
	uint8_t sample_time_offset;
	uint8_t trailer_size; /* of what sample_id_all appends to other records */
	uint8_t trailer_id_offset; /* back from their end */
	struct lm_fixed_layout fixed;
	size_t id_capacity;
};

static inline const struct lm_event_plan *lm_event_plan(const struct lm_record_event *event)
{
	return (const struct lm_event_plan *)event;
}

/* The id under which a record of @event is encoded. */
static inline uint64_t lm_event_id_or_first(const struct lm_record_event *event, uint64_t id)
{
	return id || !event->id_count ? id : event->ids[0];
}

struct lm_event_by_id {
	uint64_t id;
	const struct lm_record_event *event;
};

struct lm_recorded_pmu {
	uint32_t type;
	char *name;
};

struct lm_recording {
	struct lm_event_plan **events;
	size_t event_count, event_capacity;
	struct lm_table ids; /* of struct lm_event_by_id */
	/* The kernel hands out ids in sequence, so their low bits nearly always find the event. */
	struct lm_event_by_id ids_by_low_bits[256];

	size_t cpus_updated; /* by all the event updates so far */

	char *texts[LM_RECORDING_CPU_ID + 1];
	char **command_line;
	struct lm_topology *topology;
	struct lm_recorded_binary *binaries;
	size_t binary_count, binary_capacity;
	struct lm_table pmus; /* of struct lm_recorded_pmu */
	struct lm_bytes tracing_data;
	unsigned int flags;
	uint64_t written_ns; /* when the file that it was read from last changed; 0 for a pipe */
};

DEFINE_AUTO(lm_recording);

void lm_recording_release_events(struct lm_recording *recording);

/* These change an event that @recording owns. */
int lm_recording_rename_event(struct lm_recording *recording, const struct lm_record_event *event,
			      const char *name, struct lm_error *err);
int lm_recording_update_event(struct lm_recording *recording,
			      const struct lm_event_update_record *update, struct lm_error *err);

/*
 * The event of the record at @bytes, whose header says @type and @size. NULL for a tool's record,
 * and for a sample whose id no event has.
 */
const struct lm_record_event *lm_recording_event_of(const struct lm_recording *recording,
						    uint32_t type, const void *bytes, size_t size,
						    bool swap);

/* A name for an event that was recorded without one. */
void lm_attr_name(const struct perf_event_attr *attr, char *buffer, size_t size);

#endif
