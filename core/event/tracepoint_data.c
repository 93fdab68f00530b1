/* Tracing data: the copy of tracefs's format files that a recording carries. */
#include "base/cursor.h"
#include "base/error.h"
#include "event/tracepoint.h"

#include <inttypes.h>
#include <stdio.h>

#define MAGIC "\027\010\104tracing"
#define BIG_ENDIAN_HOST (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct collection {
	const struct lm_tracefs *tracefs;
	const struct lm_recording *recording;
	struct lm_packer systems;
	uint32_t count;
	bool *described; /* by event */
	size_t missing;
};

static bool is_tracepoint(const struct lm_record_event *event)
{
	return event->attr->type == PERF_TYPE_TRACEPOINT;
}

static void pack_sized(struct lm_packer *packer, const struct lm_packer *contents)
{
	lm_pack_u64(packer, contents->size);
	lm_pack_bytes(packer, contents->data, contents->size);
}

/* Adds the format of @name if an event needs it. Returns 1 once every event has its own. */
static int collect(void *user, const char *name, struct lm_error *err)
{
	struct collection *collection = user;
	size_t missing = collection->missing;
	const struct lm_record_event *event;
	LM_AUTOPACKER format = { 0 };
	uint64_t id;
	int ret;

	if (lm_tracefs_id(collection->tracefs, name, &id, NULL))
		return 0;
	for (size_t i = 0; (event = lm_recording_event_at(collection->recording, i)); i++) {
		if (is_tracepoint(event) && event->attr->config == id &&
		    !collection->described[i]) {
			collection->described[i] = true;
			collection->missing--;
		}
	}
	if (missing == collection->missing)
		return 0;
	ret = lm_tracefs_read_event(collection->tracefs, name, "format", &format, err);
	/* A system may be listed any number of times, so each event comes under its own entry. */
	lm_pack_bytes(&collection->systems, name, strcspn(name, ":"));
	lm_pack_bytes(&collection->systems, "", 1);
	lm_pack_u32(&collection->systems, 1);
	pack_sized(&collection->systems, &format);
	collection->count++;
	return ret ?: !collection->missing;
}

/* An event's name usually leads straight to its format. The others take a search by id. */
static int collect_formats(struct collection *collection, struct lm_error *err)
{
	const struct lm_record_event *event;
	int ret = 0;

	for (size_t i = 0; !ret && (event = lm_recording_event_at(collection->recording, i)); i++)
		if (is_tracepoint(event) && !collection->described[i])
			ret = collect(collection, event->name, err);
	ret = ret ?: lm_tracefs_list(collection->tracefs, NULL, collect, collection, err);
	if (!ret)
		return LM_FAIL(err, -ENOENT, "tracefs lacks %zu of the recording's tracepoints",
			       collection->missing);
	return MIN(ret, 0);
}

static int pack_header_file(const struct lm_tracefs *tracefs, const char *name,
			    struct lm_packer *packer, struct lm_error *err)
{
	LM_AUTOPACKER contents = { 0 };
	int ret = lm_tracefs_read(tracefs, name, &contents, err);

	lm_pack_bytes(packer, name, strlen(name) + 1);
	pack_sized(packer, &contents);
	return ret;
}

static int pack_tracing_data(const struct collection *collection, struct lm_packer *data,
			     struct lm_error *err)
{
	const uint8_t machine[] = { BIG_ENDIAN_HOST, sizeof(long) };
	int ret;

	lm_pack_bytes(data, MAGIC "0.6", sizeof(MAGIC "0.6"));
	lm_pack_bytes(data, machine, sizeof(machine));
	lm_pack_u32(data, sysconf(_SC_PAGESIZE));
	ret = pack_header_file(collection->tracefs, "header_page", data, err);
	ret = ret ?: pack_header_file(collection->tracefs, "header_event", data, err);
	lm_pack_u32(data, 0); /* ftrace's own formats */
	lm_pack_u32(data, collection->count);
	lm_pack_bytes(data, collection->systems.data, collection->systems.size);
	lm_pack_u32(data, 0); /* kernel symbols */
	lm_pack_u32(data, 0); /* printk formats */
	lm_pack_u64(data, 0); /* saved command lines */
	if (!ret && (data->failed || collection->systems.failed))
		return LM_FAIL_MEMORY(err);
	return ret;
}

int lm_recording_describe_tracepoints(struct lm_recording *recording,
				      const struct lm_context *context, struct lm_error *err)
{
	size_t count = lm_recording_event_count(recording);
	AUTOFREE bool *described = calloc(count + 1, sizeof(*described));
	struct collection collection = { .recording = recording, .described = described };
	AUTO(lm_tracefs) *tracefs = NULL;
	LM_AUTOPACKER data = { 0 };
	int ret;

	for (size_t i = 0; i < count; i++)
		collection.missing += is_tracepoint(lm_recording_event_at(recording, i));
	if (!collection.missing)
		return 0;
	ret = described ? lm_tracefs_open(context, &tracefs, err) : LM_FAIL_MEMORY(err);
	collection.tracefs = tracefs;
	ret = ret ?: collect_formats(&collection, err);
	ret = ret ?: pack_tracing_data(&collection, &data, err);
	lm_packer_release(&collection.systems);
	return ret
		       ?: lm_recording_set_tracing_data(
				  recording, (struct lm_bytes){ data.data, data.size }, err);
}

static struct lm_bytes take_sized(struct lm_cursor *cursor)
{
	struct lm_cursor part = lm_cursor_split(cursor, lm_cursor_u64(cursor));

	return (struct lm_bytes){ part.at, lm_cursor_left(&part) };
}

/* Steps over the formats of a system, and stops at the one whose second line has @id. */
static bool find_in_system(struct lm_cursor *cursor, uint64_t id, struct lm_bytes *text)
{
	char line[32];
	int length = snprintf(line, sizeof(line), "\nID: %" PRIu64 "\n", id);

	for (uint32_t left = lm_cursor_u32(cursor); left && !cursor->failed; left--) {
		*text = take_sized(cursor);
		if (memmem(text->data, MIN(text->size, 512), line, length))
			return true;
	}
	return false;
}

static bool find_format(struct lm_cursor *cursor, uint64_t id, struct lm_tracepoint_format *format)
{
	const char *magic = lm_cursor_bytes(cursor, strlen(MAGIC));

	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		lm_cursor_fail(cursor);
	lm_cursor_string(cursor); /* the version */
	format->swap = cursor->swap = lm_cursor_u8(cursor) != BIG_ENDIAN_HOST;
	format->long_size = lm_cursor_u8(cursor) == 4 ? 4 : 8;
	lm_cursor_u32(cursor); /* the page size */
	for (int header_files = 2; header_files; header_files--) {
		lm_cursor_string(cursor);
		take_sized(cursor);
	}
	format->system = "ftrace";
	if (find_in_system(cursor, id, &format->text))
		return true;
	for (uint32_t left = lm_cursor_u32(cursor); left && !cursor->failed; left--) {
		format->system = lm_cursor_string(cursor);
		if (find_in_system(cursor, id, &format->text))
			return true;
	}
	return false;
}

int lm_tracepoint_load_recorded(const struct lm_recording *recording,
				const struct lm_record_event *event,
				struct lm_tracepoint **tracepoint, struct lm_error *err)
{
	struct lm_bytes data = lm_recording_tracing_data(recording);
	struct lm_cursor cursor = lm_cursor_over(data.data, data.size, false);
	struct lm_tracepoint_format format;

	if (!event)
		return LM_FAIL(err, -ENOENT, "the recording has no such event");
	if (!is_tracepoint(event))
		return LM_FAIL(err, -EINVAL, "%s is not a tracepoint", event->name);
	if (find_format(&cursor, event->attr->config, &format))
		return lm_tracepoint_parse(&format, tracepoint, err);
	if (data.size && cursor.failed)
		return LM_FAIL(err, -EBADMSG, "the tracing data is corrupt before the format of %s",
			       event->name);
	return LM_FAIL(err, -ENOENT, "the recording lacks the format of %s", event->name);
}
