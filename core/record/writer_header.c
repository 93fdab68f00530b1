#include "record/writer_header.h"

#include "base/error.h"
#include "old_headers.h"

/* For events that have no id of their own. The kernel counts up from 1. */
#define FIRST_INVENTED_ID (1ULL << 48)

/* perf refuses an attribute that is longer than its own, so unused room at the end is left off. */
static size_t attr_size_needed(const struct perf_event_attr *attr)
{
	size_t size = attr->size;

	while (size > PERF_ATTR_SIZE_VER7 && !((const char *)attr)[size - 1])
		size--;
	return MAX(roundup(size, 8), PERF_ATTR_SIZE_VER7);
}

static int compare_ids(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static int declare_ids(struct lm_declared_ids *declared, const struct lm_record_event *event,
		       size_t limit)
{
	declared->count = MIN(MAX(event->id_count, 1), limit);
	declared->ids = calloc(2 * declared->count, sizeof(uint64_t));
	if (!declared->ids)
		return -ENOMEM;
	declared->sorted = declared->ids + declared->count;
	for (size_t i = 0; i < declared->count; i++)
		declared->ids[i] = declared->sorted[i] =
			event->id_count ? event->ids[i] : FIRST_INVENTED_ID + event->index;
	qsort(declared->sorted, declared->count, sizeof(uint64_t), compare_ids);
	return 0;
}

int lm_declaration_make(struct lm_declaration *declaration, const struct lm_recording *recording,
			bool pipe_mode, struct lm_error *err)
{
	size_t count = recording->event_count, id_limit = SIZE_MAX;

	*declaration = (struct lm_declaration){ .recording = recording };
	if (!count)
		return LM_FAIL(err, -EINVAL, "a recording needs an event, if only the dummy one");
	declaration->events = calloc(count, sizeof(*declaration->events));
	if (!declaration->events)
		return LM_FAIL_MEMORY(err);
	declaration->event_count = count;
	for (size_t i = 0; i < count; i++)
		declaration->attr_size = MAX(declaration->attr_size,
					     attr_size_needed(recording->events[i]->event.attr));
	/* In a pipe, an event and its ids are one record. */
	if (pipe_mode)
		id_limit = (LM_RECORD_SIZE_LIMIT - sizeof(struct perf_event_header) -
			    declaration->attr_size) /
			   sizeof(uint64_t);
	for (size_t i = 0; i < count; i++)
		if (declare_ids(&declaration->events[i], &recording->events[i]->event, id_limit))
			return LM_FAIL_MEMORY(err);
	return 0;
}

void lm_declaration_release(struct lm_declaration *declaration)
{
	for (size_t i = 0; i < declaration->event_count; i++)
		free(declaration->events[i].ids);
	free(declaration->events);
	*declaration = (struct lm_declaration){ 0 };
}

bool lm_declaration_has_id(const struct lm_declaration *declaration,
			   const struct lm_record_event *event, uint64_t id)
{
	const struct lm_declared_ids *declared = &declaration->events[event->index];

	return bsearch(&id, declared->sorted, declared->count, sizeof(id), compare_ids);
}

static void pack_ids(const struct lm_declared_ids *declared, struct lm_packer *packer)
{
	lm_pack_array(packer, declared->ids, declared->count, sizeof(uint64_t));
}

static void pack_tracing_data_record(struct lm_bytes data, struct lm_packer *packer)
{
	size_t start = lm_pack_record_begin(packer, LM_RECORD_TRACING_DATA, 0);

	lm_pack_u32(packer, roundup(data.size, 8));
	lm_pack_record_end(packer, start);
	lm_pack_bytes(packer, data.data, data.size);
	lm_pack_align(packer, 0);
}

void lm_pipe_header_pack(const struct lm_declaration *declaration, struct lm_packer *packer)
{
	const struct lm_recording *recording = declaration->recording;

	lm_pack_u64(packer, LM_FILE_MAGIC);
	lm_pack_u64(packer, LM_PIPE_HEADER_SIZE);
	for (size_t i = 0; i < declaration->event_count; i++) {
		size_t start = lm_pack_record_begin(packer, LM_RECORD_ATTR, 0);

		lm_attr_pack(declaration, i, packer);
		pack_ids(&declaration->events[i], packer);
		lm_pack_record_end(packer, start);
	}
	/* The first two features have record types of their own. */
	for (enum lm_feature_id id = LM_FEATURE_HOSTNAME; id < LM_FEATURE_LIMIT; id++) {
		size_t start = lm_pack_record_begin(packer, LM_RECORD_FEATURE, 0);

		lm_pack_u64(packer, id);
		if (id != LM_FEATURE_AUXTRACE && lm_feature_pack(declaration, id, packer))
			lm_pack_record_end(packer, start);
		else
			packer->size = start;
	}
	if (recording->tracing_data.size)
		pack_tracing_data_record(recording->tracing_data, packer);
	for (size_t i = 0; i < recording->binary_count; i++)
		lm_binary_pack(&recording->binaries[i], LM_RECORD_BUILD_ID, packer);
}

static void pack_early_features(const struct lm_declaration *declaration, struct lm_packer *packer)
{
	lm_pack_u64(packer, LM_EARLY_FEATURES_MAGIC);
	for (enum lm_feature_id id = 1; id < LM_FEATURE_LIMIT; id++) {
		size_t start = packer->size;
		uint64_t size;

		lm_pack_u64(packer, id);
		lm_pack_u64(packer, 0);
		if (!lm_feature_pack(declaration, id, packer)) {
			packer->size = start;
			continue;
		}
		size = packer->size - start - 2 * sizeof(uint64_t);
		lm_pack_at(packer, start + sizeof(uint64_t), &size, sizeof(size));
	}
}

void lm_file_header_pack(const struct lm_declaration *declaration, struct lm_file_header *header,
			 struct lm_packer *packer)
{
	struct lm_file_section ids = { .offset = sizeof(*header) };

	*header =
		(struct lm_file_header){ .magic = LM_FILE_MAGIC,
					 .size = sizeof(*header),
					 .attr_entry_size = declaration->attr_size + sizeof(ids) };
	lm_pack_bytes(packer, NULL, sizeof(*header));
	for (size_t i = 0; i < declaration->event_count; i++)
		pack_ids(&declaration->events[i], packer);
	header->attrs.offset = packer->size;
	for (size_t i = 0; i < declaration->event_count; i++, ids.offset += ids.size) {
		ids.size = declaration->events[i].count * sizeof(uint64_t);
		lm_attr_pack(declaration, i, packer);
		lm_pack_bytes(packer, &ids, sizeof(ids));
	}
	header->attrs.size = packer->size - header->attrs.offset;
	header->early_features.offset = packer->size;
	pack_early_features(declaration, packer);
	header->early_features.size = packer->size - header->early_features.offset;
	lm_pack_align(packer, 0);
	header->data.offset = packer->size;
	lm_pack_at(packer, 0, header, sizeof(*header));
}

void lm_file_trailer_pack(const struct lm_declaration *declaration, uint64_t offset,
			  struct lm_file_header *header, struct lm_packer *packer)
{
	struct lm_file_section sections[LM_FEATURE_LIMIT];
	LM_AUTOPACKER contents = { 0 };
	size_t count = 0;

	header->data.size = offset - header->data.offset;
	for (enum lm_feature_id id = 1; id < LM_FEATURE_LIMIT; id++) {
		size_t start = contents.size;

		if (!lm_feature_pack(declaration, id, &contents))
			continue;
		header->features[0] |= 1ULL << id;
		sections[count++] = (struct lm_file_section){ start, contents.size - start };
	}
	for (size_t i = 0; i < count; i++)
		sections[i].offset += offset + count * sizeof(*sections);
	lm_pack_array(packer, sections, count, sizeof(*sections));
	lm_pack_bytes(packer, contents.data, contents.size);
	packer->failed |= contents.failed;
}
