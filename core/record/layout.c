#include "record/layout.h"

#include "language.h"
#include "old_headers.h"

#define MEMBER(type, name_, form_, kind_, member, ...)                                             \
	{                                                                                          \
		.name = (name_), .form = LM_WIRE_##form_, .kind = LM_VALUE_##kind_,                \
		.offset = offsetof(type, member), .size = sizeof(((type *)0)->member), __VA_ARGS__ \
	}
#define FIELD(...) MEMBER(struct lm_record, __VA_ARGS__)
#define NUMBER(name, kind, ...) FIELD(name, NUMBER, kind, __VA_ARGS__)
#define STRING(name, ...) FIELD(name, STRING, TEXT, __VA_ARGS__)
#define PADDING(size_)                                   \
	{                                                \
		.form = LM_WIRE_PADDING, .size = (size_) \
	}
#define ARRAY(name_, form_, body, array, element_)                                              \
	{                                                                                       \
		.name = (name_), .form = LM_WIRE_##form_,                                       \
		.offset = offsetof(struct lm_record, body) +                                    \
			  offsetof(struct lm_##body##_record, count),                           \
		.size = sizeof(*((struct lm_##body##_record *)0)->array), .element = (element_) \
	}
#define LAYOUT(name, ...) static const struct lm_wire_field name[] = { __VA_ARGS__, { 0 } }

static bool is_mmap2(const struct lm_record *record)
{
	return record->type == PERF_RECORD_MMAP2;
}

static bool has_build_id(const struct lm_record *record)
{
	return is_mmap2(record) && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID;
}

static bool has_inode(const struct lm_record *record)
{
	return is_mmap2(record) && !has_build_id(record);
}

static bool updates_text(const struct lm_record *record)
{
	return record->event_update.kind == LM_EVENT_UPDATE_UNIT ||
	       record->event_update.kind == LM_EVENT_UPDATE_NAME;
}

static bool updates_scale(const struct lm_record *record)
{
	return record->event_update.kind == LM_EVENT_UPDATE_SCALE;
}

static bool updates_cpus(const struct lm_record *record)
{
	return record->event_update.kind == LM_EVENT_UPDATE_CPUS;
}

/* clang-format off */
static const struct lm_wire_field empty_fields[] = { { 0 } };

LAYOUT(mmap_fields,
	NUMBER("pid", SIGNED, mmap.pid),
	NUMBER("tid", SIGNED, mmap.tid),
	NUMBER("start", HEX, mmap.start),
	NUMBER("length", HEX, mmap.length),
	NUMBER("file_offset", HEX, mmap.file_offset),
	NUMBER("major", UNSIGNED, mmap.major, .present = has_inode),
	NUMBER("minor", UNSIGNED, mmap.minor, .present = has_inode),
	NUMBER("inode", UNSIGNED, mmap.inode, .present = has_inode),
	NUMBER("inode_generation", UNSIGNED, mmap.inode_generation, .present = has_inode),
	FIELD("build_id", BUILD_ID, BYTES, mmap.build_id, .present = has_build_id),
	NUMBER("protection", HEX, mmap.protection, .present = is_mmap2),
	NUMBER("flags", HEX, mmap.flags, .present = is_mmap2),
	STRING("path", mmap.path));

LAYOUT(lost_fields,
	NUMBER("lost_id", UNSIGNED, lost.id),
	NUMBER("lost", UNSIGNED, lost.count));

LAYOUT(lost_samples_fields,
	NUMBER("lost", UNSIGNED, lost.count));

LAYOUT(comm_fields,
	NUMBER("pid", SIGNED, comm.pid),
	NUMBER("tid", SIGNED, comm.tid),
	STRING("comm", comm.name));

LAYOUT(task_fields,
	NUMBER("pid", SIGNED, task.pid),
	NUMBER("parent_pid", SIGNED, task.parent_pid),
	NUMBER("tid", SIGNED, task.tid),
	NUMBER("parent_tid", SIGNED, task.parent_tid),
	NUMBER("task_time", UNSIGNED, task.time));

LAYOUT(throttle_fields,
	NUMBER("throttle_time", UNSIGNED, throttle.time),
	NUMBER("id", UNSIGNED, throttle.id),
	NUMBER("stream_id", UNSIGNED, throttle.stream_id));

LAYOUT(read_fields,
	NUMBER("pid", SIGNED, read.pid),
	NUMBER("tid", SIGNED, read.tid),
	FIELD("read", READ_VALUES, GROUP, read.values));

LAYOUT(aux_fields,
	NUMBER("aux_offset", HEX, aux.offset),
	NUMBER("aux_size", UNSIGNED, aux.size),
	NUMBER("flags", HEX, aux.flags));

LAYOUT(itrace_start_fields,
	NUMBER("pid", SIGNED, itrace_start.pid),
	NUMBER("tid", SIGNED, itrace_start.tid));

LAYOUT(switch_fields,
	NUMBER("other_pid", SIGNED, context_switch.pid),
	NUMBER("other_tid", SIGNED, context_switch.tid));

LAYOUT(namespace_link,
	MEMBER(struct perf_ns_link_info, "device", NUMBER, UNSIGNED, dev),
	MEMBER(struct perf_ns_link_info, "inode", NUMBER, UNSIGNED, ino));

LAYOUT(namespaces_fields,
	NUMBER("pid", SIGNED, namespaces.pid),
	NUMBER("tid", SIGNED, namespaces.tid),
	ARRAY("namespaces", ARRAY, namespaces, links, namespace_link));

LAYOUT(ksymbol_fields,
	NUMBER("address", HEX, ksymbol.address),
	NUMBER("length", UNSIGNED, ksymbol.length),
	NUMBER("kind", UNSIGNED, ksymbol.kind),
	NUMBER("flags", HEX, ksymbol.flags),
	STRING("name", ksymbol.name));

LAYOUT(cgroup_fields,
	NUMBER("cgroup", UNSIGNED, cgroup.id),
	STRING("path", cgroup.path));

LAYOUT(id_index_entry,
	MEMBER(struct lm_id_index_entry, "id", NUMBER, UNSIGNED, id),
	MEMBER(struct lm_id_index_entry, "index", NUMBER, UNSIGNED, index),
	MEMBER(struct lm_id_index_entry, "cpu", NUMBER, SIGNED, cpu),
	MEMBER(struct lm_id_index_entry, "tid", NUMBER, SIGNED, tid));

LAYOUT(id_index_fields,
	ARRAY("ids", ARRAY, id_index, entries, id_index_entry));

LAYOUT(word, { .form = LM_WIRE_NUMBER, .kind = LM_VALUE_HEX, .size = sizeof(uint64_t) });

LAYOUT(auxtrace_info_fields,
	NUMBER("kind", UNSIGNED, auxtrace_info.kind),
	PADDING(4),
	ARRAY("words", REST, auxtrace_info, words, word));

LAYOUT(auxtrace_fields,
	NUMBER("payload_size", UNSIGNED, auxtrace.payload.size),
	NUMBER("aux_offset", HEX, auxtrace.offset),
	NUMBER("reference", HEX, auxtrace.reference),
	NUMBER("index", UNSIGNED, auxtrace.index),
	NUMBER("tid", SIGNED, auxtrace.tid),
	NUMBER("cpu", SIGNED, auxtrace.cpu),
	PADDING(4));

LAYOUT(thread_map_entry,
	MEMBER(struct lm_thread_map_entry, "tid", NUMBER, SIGNED, tid),
	MEMBER(struct lm_thread_map_entry, "comm", CHARACTERS, TEXT, comm));

LAYOUT(thread_map_fields,
	ARRAY("threads", ARRAY, thread_map, entries, thread_map_entry));

LAYOUT(cpu_map_fields,
	FIELD("cpus", CPU_MAP, TEXT, cpu_map));

LAYOUT(stat_config_entry,
	MEMBER(struct lm_stat_config_entry, "tag", NUMBER, UNSIGNED, tag),
	MEMBER(struct lm_stat_config_entry, "value", NUMBER, UNSIGNED, value));

LAYOUT(stat_config_fields,
	ARRAY("terms", ARRAY, stat_config, entries, stat_config_entry));

LAYOUT(stat_fields,
	NUMBER("id", UNSIGNED, stat.id),
	NUMBER("cpu", SIGNED, stat.cpu),
	NUMBER("thread", UNSIGNED, stat.thread),
	NUMBER("value", UNSIGNED, stat.value),
	NUMBER("time_enabled", UNSIGNED, stat.time_enabled),
	NUMBER("time_running", UNSIGNED, stat.time_running));

LAYOUT(stat_round_fields,
	NUMBER("kind", UNSIGNED, stat_round.kind),
	NUMBER("elapsed", UNSIGNED, stat_round.time));

LAYOUT(event_update_fields,
	NUMBER("kind", UNSIGNED, event_update.kind),
	NUMBER("id", UNSIGNED, event_update.id),
	STRING("text", event_update.text, .present = updates_text),
	NUMBER("scale", REAL, event_update.scale, .present = updates_scale),
	FIELD("cpus", CPU_MAP, TEXT, event_update.cpus, .present = updates_cpus));

LAYOUT(time_conv_fields,
	NUMBER("shift", UNSIGNED, time_conv.shift),
	NUMBER("multiplier", UNSIGNED, time_conv.multiplier),
	NUMBER("zero", HEX, time_conv.zero),
	NUMBER("cycles", HEX, time_conv.cycles),
	NUMBER("mask", HEX, time_conv.mask),
	NUMBER("has_zero", UNSIGNED, time_conv.has_zero),
	NUMBER("is_short", UNSIGNED, time_conv.is_short));
/* clang-format on */

/* Linux 6.1's header ends with AUX_OUTPUT_HW_ID. */
#define RECORD_CALLCHAIN_DEFERRED 22

static const struct lm_record_layout layouts[] = {
	[PERF_RECORD_MMAP] = { "MMAP", mmap_fields, 0 },
	[PERF_RECORD_LOST] = { "LOST", lost_fields, 0 },
	[PERF_RECORD_COMM] = { "COMM", comm_fields, 0 },
	[PERF_RECORD_EXIT] = { "EXIT", task_fields, 0 },
	[PERF_RECORD_THROTTLE] = { "THROTTLE", throttle_fields, 0 },
	[PERF_RECORD_UNTHROTTLE] = { "UNTHROTTLE", throttle_fields, 0 },
	[PERF_RECORD_FORK] = { "FORK", task_fields, 0 },
	[PERF_RECORD_READ] = { "READ", read_fields, 0 },
	[PERF_RECORD_SAMPLE] = { .name = "SAMPLE" },
	[PERF_RECORD_MMAP2] = { "MMAP2", mmap_fields, 0 },
	[PERF_RECORD_AUX] = { "AUX", aux_fields, 0 },
	[PERF_RECORD_ITRACE_START] = { "ITRACE_START", itrace_start_fields, 0 },
	[PERF_RECORD_LOST_SAMPLES] = { "LOST_SAMPLES", lost_samples_fields, 0 },
	[PERF_RECORD_SWITCH] = { "SWITCH", empty_fields, 0 },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { "SWITCH_CPU_WIDE", switch_fields, 0 },
	[PERF_RECORD_NAMESPACES] = { "NAMESPACES", namespaces_fields, 0 },
	[PERF_RECORD_KSYMBOL] = { "KSYMBOL", ksymbol_fields, 0 },
	[PERF_RECORD_BPF_EVENT] = { .name = "BPF_EVENT" },
	[PERF_RECORD_CGROUP] = { "CGROUP", cgroup_fields, 0 },
	[PERF_RECORD_TEXT_POKE] = { .name = "TEXT_POKE" },
	[PERF_RECORD_AUX_OUTPUT_HW_ID] = { .name = "AUX_OUTPUT_HW_ID" },
	[RECORD_CALLCHAIN_DEFERRED] = { .name = "CALLCHAIN_DEFERRED" },
	[LM_RECORD_ATTR] = { .name = "ATTR" },
	[LM_RECORD_EVENT_TYPE] = { .name = "EVENT_TYPE" },
	[LM_RECORD_TRACING_DATA] = { .name = "TRACING_DATA" },
	[LM_RECORD_BUILD_ID] = { .name = "BUILD_ID" },
	[LM_RECORD_FINISHED_ROUND] = { "FINISHED_ROUND", empty_fields, 0 },
	[LM_RECORD_ID_INDEX] = { "ID_INDEX", id_index_fields, 0 },
	[LM_RECORD_AUXTRACE_INFO] = { "AUXTRACE_INFO", auxtrace_info_fields, 0 },
	[LM_RECORD_AUXTRACE] = { "AUXTRACE", auxtrace_fields, 0 },
	[LM_RECORD_AUXTRACE_ERROR] = { .name = "AUXTRACE_ERROR" },
	[LM_RECORD_THREAD_MAP] = { "THREAD_MAP", thread_map_fields, 0 },
	[LM_RECORD_CPU_MAP] = { "CPU_MAP", cpu_map_fields, 0 },
	[LM_RECORD_STAT_CONFIG] = { "STAT_CONFIG", stat_config_fields, 0 },
	[LM_RECORD_STAT] = { "STAT", stat_fields, 0 },
	[LM_RECORD_STAT_ROUND] = { "STAT_ROUND", stat_round_fields, 0 },
	[LM_RECORD_EVENT_UPDATE] = { "EVENT_UPDATE", event_update_fields, 0 },
	[LM_RECORD_TIME_CONV] = { "TIME_CONV", time_conv_fields, .required = 3 },
	[LM_RECORD_FEATURE] = { .name = "FEATURE" },
	[LM_RECORD_COMPRESSED] = { .name = "COMPRESSED" },
	[LM_RECORD_FINISHED_INIT] = { "FINISHED_INIT", empty_fields, 0 },
	[LM_RECORD_COMPRESSED2] = { .name = "COMPRESSED2" },
	[LM_RECORD_BPF_METADATA] = { .name = "BPF_METADATA" },
};

const struct lm_record_layout *lm_record_layout(uint32_t type)
{
	return type < ARRAY_SIZE(layouts) && layouts[type].name ? &layouts[type] : NULL;
}

const char *lm_record_type_name(uint32_t type)
{
	return type < ARRAY_SIZE(layouts) ? layouts[type].name : NULL;
}
