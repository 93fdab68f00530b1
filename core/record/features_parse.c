/* Reads attributes and features into a recording. */
#include "base/error.h"
#include "record/byte_order.h"
#include "record/features.h"

#include <inttypes.h>

int lm_attr_parse(struct lm_recording *recording, struct lm_cursor *cursor, size_t room,
		  const struct lm_record_event **event, struct lm_error *err)
{
	union {
		struct perf_event_attr attr;
		char bytes[LM_ATTR_SIZE_LIMIT];
	} copy = { .bytes = { 0 } };

	if (room < PERF_ATTR_SIZE_VER0 || room > sizeof(copy) || room > lm_cursor_left(cursor))
		return LM_FAIL(err, -EBADMSG, "an event's attribute cannot have %zu bytes here",
			       room);
	lm_cursor_copy(cursor, &copy, room);
	if (cursor->swap)
		lm_swap_attr(&copy.attr, room);
	if (copy.attr.size < PERF_ATTR_SIZE_VER0 || copy.attr.size > room)
		copy.attr.size = room;
	return lm_recording_add_event(recording, &copy.attr, NULL, event, err);
}

int lm_ids_parse(struct lm_recording *recording, const struct lm_record_event *event,
		 struct lm_cursor *cursor, struct lm_error *err)
{
	while (lm_cursor_left(cursor) >= sizeof(uint64_t)) {
		int ret = lm_recording_add_id(recording, event, lm_cursor_u64(cursor), err);

		if (ret && ret != -EEXIST)
			return ret;
	}
	return 0;
}

int lm_binary_parse(struct lm_recording *recording, struct lm_cursor *cursor, struct lm_error *err)
{
	struct lm_recorded_binary binary;
	struct lm_cursor entry;
	uint16_t misc;

	lm_cursor_u32(cursor); /* the type */
	misc = lm_cursor_u16(cursor);
	entry = lm_cursor_split(cursor, lm_cursor_u16(cursor) - sizeof(struct perf_event_header));
	binary.cpumode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	binary.pid = (int32_t)lm_cursor_u32(&entry);
	lm_cursor_copy(&entry, binary.build_id.bytes, LM_BUILD_ID_LIMIT);
	binary.build_id.size = lm_cursor_u8(&entry);
	if (!(misc & LM_MISC_BUILD_ID_SIZE))
		binary.build_id.size = LM_BUILD_ID_LIMIT;
	lm_cursor_bytes(&entry, 3);
	binary.path = lm_cursor_string(&entry);
	if (entry.failed || binary.build_id.size > LM_BUILD_ID_LIMIT)
		return LM_FAIL(err, -EBADMSG, "an entry is cut short or its id is too long");
	return lm_recording_add_binary(recording, &binary, err);
}

static int parse_binaries(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			  struct lm_error *err)
{
	int ret = 0;

	while (!ret && lm_cursor_left(cursor) >= sizeof(struct perf_event_header))
		ret = lm_binary_parse(parser->recording, cursor, err);
	return ret;
}

static int parse_tracing_data(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			      struct lm_error *err)
{
	struct lm_bytes data = { cursor->at, lm_cursor_left(cursor) };

	return lm_recording_set_tracing_data(parser->recording, data, err);
}

static int parse_cpu_count(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			   struct lm_error *err)
{
	uint32_t count = lm_cursor_u32(cursor);

	if (count > LM_CPU_LIMIT)
		return LM_FAIL(err, -EBADMSG, "%u CPUs are more than the limit of %d", count,
			       LM_CPU_LIMIT);
	parser->cpu_count = count;
	return 0;
}

static int parse_command_line(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			      struct lm_error *err)
{
	size_t count = lm_cursor_u32(cursor);
	AUTOFREE const char **words = NULL;

	if (!lm_cursor_holds(cursor, count, sizeof(uint32_t)))
		return 0;
	words = calloc(count + 1, sizeof(*words));
	if (!words)
		return LM_FAIL_MEMORY(err);
	for (size_t i = 0; i < count; i++)
		words[i] = lm_cursor_counted_string(cursor);
	return lm_recording_set_command_line(parser->recording, (char *const *)words, err);
}

static int parse_event_names(struct lm_feature_parser *parser, struct lm_cursor *cursor,
			     struct lm_error *err)
{
	uint32_t count = lm_cursor_u32(cursor);
	uint32_t attr_size = lm_cursor_u32(cursor);
	int ret = 0;

	for (uint32_t i = 0; !ret && !cursor->failed && i < count; i++) {
		const struct lm_record_event *event = NULL;
		struct lm_cursor ids;
		uint64_t id_count;
		const char *name;

		lm_cursor_bytes(cursor, attr_size);
		id_count = lm_cursor_u32(cursor);
		name = lm_cursor_counted_string(cursor);
		ids = lm_cursor_split(cursor, id_count * sizeof(uint64_t));
		if (id_count)
			event = lm_recording_event_by_id(parser->recording, lm_cursor_u64(&ids));
		event = event ?: lm_recording_event_at(parser->recording, i);
		if (event && !cursor->failed)
			ret = lm_recording_rename_event(parser->recording, event, name, err);
	}
	return ret;
}

static int parse_pmus(struct lm_feature_parser *parser, struct lm_cursor *cursor,
		      struct lm_error *err)
{
	int ret = 0;

	for (uint32_t left = lm_cursor_u32(cursor); !ret && !cursor->failed && left; left--) {
		uint32_t type = lm_cursor_u32(cursor);
		const char *name = lm_cursor_counted_string(cursor);

		if (!cursor->failed)
			ret = lm_recording_add_pmu(parser->recording, type, name, err);
	}
	return ret;
}

static const struct feature {
	const char *name;
	int (*parse)(struct lm_feature_parser *parser, struct lm_cursor *cursor,
		     struct lm_error *err);
	unsigned int flag;
	bool is_text;
	enum lm_recording_text text;
} features[LM_FEATURE_LIMIT] = {
#define TEXT(which) .is_text = true, .text = LM_RECORDING_##which
	[LM_FEATURE_TRACING_DATA] = { "tracing data", .parse = parse_tracing_data },
	[LM_FEATURE_BUILD_ID] = { "build ids", .parse = parse_binaries },
	[LM_FEATURE_HOSTNAME] = { "host name", TEXT(HOSTNAME) },
	[LM_FEATURE_KERNEL_RELEASE] = { "kernel release", TEXT(KERNEL_RELEASE) },
	[LM_FEATURE_VERSION] = { "tool version", TEXT(TOOL_VERSION) },
	[LM_FEATURE_ARCHITECTURE] = { "architecture", TEXT(ARCHITECTURE) },
	[LM_FEATURE_CPU_COUNT] = { "CPU count", .parse = parse_cpu_count },
	[LM_FEATURE_CPU_NAME] = { "CPU name", TEXT(CPU_NAME) },
	[LM_FEATURE_CPU_ID] = { "CPU id", TEXT(CPU_ID) },
	[LM_FEATURE_COMMAND_LINE] = { "command line", .parse = parse_command_line },
	[LM_FEATURE_EVENT_NAMES] = { "event names", .parse = parse_event_names },
	[LM_FEATURE_CPU_TOPOLOGY] = { "CPU topology", .parse = lm_cpu_topology_parse },
	[LM_FEATURE_NUMA_TOPOLOGY] = { "NUMA topology", .parse = lm_numa_topology_parse },
	[LM_FEATURE_PMU_MAPPINGS] = { "PMU names", .parse = parse_pmus },
	[LM_FEATURE_AUXTRACE] = { "AUX index", .flag = LM_RECORDING_AUXTRACE },
	[LM_FEATURE_STAT] = { "stat mark", .flag = LM_RECORDING_STAT },
	[LM_FEATURE_CACHES] = { "caches", .parse = lm_caches_parse },
	[LM_FEATURE_MEMORY_TOPOLOGY] = { "memory topology", .parse = lm_memory_topology_parse },
	[LM_FEATURE_COMPRESSED] = { "compression", .flag = LM_RECORDING_COMPRESSED },
#undef TEXT
};

bool lm_feature_is_known(uint64_t id)
{
	return id < ARRAY_SIZE(features) && features[id].name;
}

int lm_feature_text(uint64_t id)
{
	return lm_feature_is_known(id) && features[id].is_text ? (int)features[id].text : -1;
}

int lm_feature_parse(struct lm_feature_parser *parser, uint64_t id, struct lm_cursor *cursor,
		     struct lm_error *err)
{
	const struct feature *feature;
	int ret = 0;

	if (!lm_feature_is_known(id) || parser->seen >> id & 1)
		return 0;
	feature = &features[id];
	parser->seen |= 1ULL << id;
	parser->recording->flags |= feature->flag;
	/* perf leaves a section empty when it could not find out what belongs there. */
	if (!lm_cursor_left(cursor) && !cursor->failed)
		return 0;
	if (feature->is_text)
		ret = lm_recording_set_text(parser->recording, feature->text,
					    lm_cursor_counted_string(cursor), err);
	else if (feature->parse)
		ret = feature->parse(parser, cursor, err);
	if (ret == -ENOMEM || (!ret && !cursor->failed))
		return ret;
	if (!ret)
		lm_error_set(err, -EBADMSG, "a count or a size runs past its end");
	lm_error_prefix(err, "cannot read the header's %s", feature->name);
	if (err)
		err->code = -EBADMSG;
	return -EBADMSG;
}
