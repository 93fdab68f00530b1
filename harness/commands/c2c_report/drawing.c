#include "commands/c2c_report/drawing.h"

#include "base/escape.h"
#include "base/memory.h"
#include "commands/c2c_report/object.h"
#include "commands/c2c_report/usage.h"

#include <string.h>

#define DRAWN_THREADS 16
#define THREAD_COLOURS 8
#define RULER_MARKS 8

#define SET json_object_set_new
#define PUSH json_array_append_new

/* Bytes of the line as a grid item: CSS counts columns from 1. */
static json_t *span_view(unsigned int offset, unsigned int size, unsigned int line_size)
{
	size = MIN(MAX(size, 1), line_size - offset);
	return json_pack("{si si si si}", "column", offset + 1, "span", size, "first", offset,
			 "last", offset + size - 1);
}

/* Whether @size bytes are drawn wide enough for a word. */
static bool has_room(unsigned int size, unsigned int line_size)
{
	return size * 16 >= line_size;
}

/* Under its variable's name, "stats.hits" is "hits" and "table[3].sum" is "[3].sum". */
static const char *short_name(const struct lm_c2c_line *line, const char *name)
{
	size_t length = line->object ? strlen(line->object) : 0;

	if (!length || strncmp(name, line->object, length) != 0 || !name[length] ||
	    !strchr(".[", name[length]))
		return name;
	return name + length + (name[length] == '.');
}

static bool is_touched(const struct lm_c2c_line *line, const struct lm_c2c_field *field)
{
	for (size_t i = 0; i < line->access_count; i++) {
		const struct lm_c2c_access *access = line->accesses[i];

		if (access->offset < field->offset + field->size &&
		    field->offset < access->offset + MAX(access->size, 1))
			return true;
	}
	return false;
}

/* For "text[12]", the length of "text[". 0 for any name that does not end with an index. */
static size_t before_last_index(const struct lm_c2c_field *field)
{
	const char *bracket = field->padding ? NULL : strrchr(field->name, '[');

	if (!bracket || strcmp(bracket + 1 + strspn(bracket + 1, "0123456789"), "]") != 0)
		return 0;
	return bracket + 1 - field->name;
}

/* How many fields from @first on are drawn as one: an array's untouched elements, or just 1. */
static size_t idle_elements(const struct lm_c2c_line *line, size_t first)
{
	const struct lm_c2c_field *const *fields = &line->fields[first];
	size_t array = before_last_index(fields[0]), count = 0;

	while (array && first + count < line->field_count &&
	       before_last_index(fields[count]) == array &&
	       !strncmp(fields[count]->name, fields[0]->name, array) &&
	       !is_touched(line, fields[count]))
		count++;
	return MAX(count, 1);
}

static json_t *field_view(const struct lm_c2c_line *line, const struct lm_c2c_field *first,
			  const struct lm_c2c_field *last, unsigned int line_size)
{
	unsigned int size = last->offset + last->size - first->offset;
	json_t *view = span_view(first->offset, size, line_size);
	AUTOFREE char *range = NULL;

	if (last != first)
		range = xasprintf("%.*s..%s", (int)strlen(first->name) - 1, first->name,
				  last->name + before_last_index(last));
	SET(view, "name", json_text(range ?: first->name));
	SET(view, "label", json_text(short_name(line, range ?: first->name)));
	SET(view, "type", json_text(first->type));
	SET(view, "padding", json_boolean(first->padding));
	SET(view, "narrow", json_boolean(!has_room(size, line_size)));
	return view;
}

static json_t *fields_view(const struct lm_c2c_line *line, unsigned int line_size)
{
	json_t *fields = json_array();

	for (size_t first = 0, count; first < line->field_count; first += count) {
		count = idle_elements(line, first);
		PUSH(fields, field_view(line, line->fields[first], line->fields[first + count - 1],
					line_size));
	}
	return fields;
}

static json_t *allocations_view(const struct lm_c2c_line *line, unsigned int line_size)
{
	const struct lm_c2c_access *accesses[ALLOCATION_LIMIT];
	size_t count = contended_allocations(line, accesses);
	json_t *views = json_array();

	for (size_t i = 0; i < count; i++) {
		const struct lm_c2c_access *access = accesses[i];
		const struct lm_c2c_allocation *allocation = access->allocation;
		const struct lm_c2c_code *code = allocation->code;
		const char *place = code->source ?: code->symbol ?: code->object;
		unsigned int before = MIN(access->allocation_offset, access->offset);
		unsigned int size =
			before + MIN(allocation->size - access->allocation_offset, line_size);
		json_t *view = span_view(access->offset - before, size, line_size);

		SET(view, "label", json_text(allocation->variable ?: place));
		SET(view, "place", json_text(place));
		SET(view, "size", json_measure(allocation->size));
		SET(view, "narrow", json_boolean(!has_room(size, line_size)));
		PUSH(views, view);
	}
	return views;
}

static json_t *thread_view(const struct touch *touches, size_t count, size_t colour,
			   unsigned int line_size)
{
	json_t *spans = json_array();

	for (const struct touch *touch = touches; touch < touches + count; touch++) {
		json_t *view = span_view(touch->access->offset, touch->size, line_size);

		SET(view, "kind", json_string(touch->writes ? "writes" : "reads"));
		SET(view, "roomy", json_boolean(has_room(touch->size, line_size)));
		SET(view, "reads", json_measure(touch->reads));
		SET(view, "writes", json_measure(touch->writes));
		SET(view, "place",
		    json_text(touch->access->code->source ?: touch->access->code->symbol));
		PUSH(spans, view);
	}
	return json_pack("{si so si so}", "tid", touches->thread->tid, "name",
			 json_text(touches->thread->name), "colour", (int)(colour % THREAD_COLOURS),
			 "touches", spans);
}

static bool any_contends(const struct touch *touches, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (touches[i].contends)
			return true;
	}
	return false;
}

/* Adds the threads that contend, or the others, while there is room. Returns how many there are. */
static size_t add_threads(json_t *threads, const struct usage *usage, bool contending,
			  unsigned int line_size)
{
	bool bystanders = !contending && json_array_size(threads);
	size_t count = 0;

	for (size_t first = 0, span; first < usage->count; first += span) {
		size_t drawn = json_array_size(threads);
		json_t *view;

		span = usage_thread_span(usage, first);
		if (any_contends(&usage->touches[first], span) != contending)
			continue;
		count++;
		if (drawn == DRAWN_THREADS)
			continue;
		view = thread_view(&usage->touches[first], span, drawn, line_size);
		SET(view, "bystander", json_boolean(bystanders));
		PUSH(threads, view);
	}
	return count;
}

static json_t *windows_view(const struct lm_c2c_line *line, double seconds)
{
	json_t *windows = json_array();

	for (size_t i = 0; seconds > 0 && i < line->window_count; i++) {
		const struct lm_c2c_window *window = line->windows[i];

		PUSH(windows, json_pack("{sf sf ss}", "left", window->start / seconds, "width",
					(window->end - window->start) / seconds, "sharing",
					lm_c2c_sharing_name(window->sharing)));
	}
	return windows;
}

static json_t *ruler_view(unsigned int line_size)
{
	unsigned int step = line_size / RULER_MARKS;
	json_t *ruler = json_array();

	for (unsigned int offset = 0; offset < line_size; offset += step)
		PUSH(ruler, span_view(offset, step, line_size));
	return ruler;
}

void add_drawing(json_t *view, const struct lm_c2c_totals *totals, const struct lm_c2c_line *line)
{
	unsigned int line_size = totals->line_size;
	AUTO_USAGE usage = line_usage(line);
	json_t *threads = json_array();
	size_t count = add_threads(threads, &usage, true, line_size);

	count += add_threads(threads, &usage, false, line_size);
	SET(view, "ruler", ruler_view(line_size));
	SET(view, "windows", windows_view(line, totals->seconds));
	SET(view, "fields", fields_view(line, line_size));
	SET(view, "allocations", allocations_view(line, line_size));
	SET(view, "threads", threads);
	SET(view, "more_threads",
	    count > DRAWN_THREADS ? json_integer(count - DRAWN_THREADS) : json_null());
}
