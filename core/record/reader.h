/* The state of a reader, which its parts share. */
#ifndef LM_RECORD_READER_H
#define LM_RECORD_READER_H

#include "record/codec.h"
#include "record/features.h"
#include "record/sample.h"
#include "record/skim.h"
#include "record/sorter.h"
#include "record/stream.h"
#include "record/stretch.h"

/* One of the files in which `perf record --threads` keeps the records of one ring buffer. */
struct lm_reader_part {
	char *name;
	struct lm_stream stream; /* owns its descriptor */
	uint64_t newest; /* of the times read from it */
	uint64_t floor; /* nothing that is still to come from it is older; UINT64_MAX at its end */
};

struct lm_reader {
	const struct lm_context *context;
	char *name;
	int fd;
	bool file_order;
	struct lm_recording *recording;
	struct lm_feature_parser features;
	struct lm_packer early_names; /* a feature that came before the events that it names */
	struct lm_stream stream;
	uint64_t data_start;
	uint64_t data_end; /* UINT64_MAX when the data runs to the end */
	bool unfinished;
	bool has_parts; /* the header says that the samples are in files beside this one */
	struct lm_reader_part *parts;
	size_t part_count, part_capacity;
	uint64_t descriptions_applied; /* records that describe the recording count only once */
	bool started, warned;
	struct lm_stretch_list chart; /* of the whole file: it spares the next pass looking ahead */

	struct lm_skimmer skimmer; /* may have no functions */

	/* The state of one pass. */
	struct lm_sink sink;
	struct lm_sorter sorter;
	size_t records_held; /* in it, beside a skimmer's notes */
	struct lm_sink screen; /* may have no function */
	struct lm_stretch_list stretches; /* empty until looking ahead has worked */
	size_t stretch;
	const struct lm_record_event *last_sampled;
	bool charting; /* @chart is being made */
	bool looked_ahead;
	bool overflowed; /* records were delivered that a later one may yet precede */
	bool in_order; /* the current stretch needs no sorting */
	uint64_t descriptions_seen;
	uint64_t part_bytes; /* read from the parts */
	uint64_t time_taken; /* of the last record, or 0 */
	uint64_t latest; /* the newest time delivered */
	struct lm_reader_summary summary;
	struct lm_error first_malformed;

	struct lm_record fixed_sample; /* the fields that such samples lack are set only once */
	struct lm_record_space scratch;
};

/* Keeps a record until its turn comes. */
static inline int lm_reader_hold(struct lm_reader *reader, const struct lm_held_record *held,
				 const void *bytes, struct lm_error *err)
{
	reader->records_held++;
	reader->sorter.any_order = false;
	return lm_sorter_add(&reader->sorter, held, bytes, err);
}

/* Decodes bytes of any alignment and either byte order. The record lasts until the next call. */
static inline int lm_reader_decode(struct lm_reader *reader, const struct lm_record_event *event,
				   const void *bytes, size_t size, struct lm_record *record,
				   struct lm_error *err)
{
	if (reader->stream.swap || (uintptr_t)bytes % sizeof(uint64_t))
		bytes = memcpy(&reader->scratch, bytes, size);
	return lm_record_decode_ordered(event, bytes, size, reader->stream.swap, record, err);
}

/* A quick way for samples of fixed layout, or NULL. The record lasts until the next call. */
static inline __attribute__((always_inline)) struct lm_record *
lm_reader_decode_fixed(struct lm_reader *reader, const struct lm_record_event *event,
		       const void *bytes, size_t size)
{
	size_t fixed_size = event ? lm_event_plan(event)->fixed.size : 0;
	struct lm_record *record = &reader->fixed_sample;
	struct perf_event_header header;

	memcpy(&header, bytes, sizeof(header));
	if (header.type != PERF_RECORD_SAMPLE || !fixed_size || size < fixed_size ||
	    reader->stream.swap || (uintptr_t)bytes % sizeof(uint64_t))
		return NULL;
	record->misc = record->sample.misc = header.misc;
	record->size = header.size;
	record->bytes = bytes;
	record->event = record->sample.event = event;
	lm_sample_decode_fixed(lm_event_plan(event), &lm_event_plan(event)->fixed, bytes,
			       &record->sample);
	return record;
}

#endif
