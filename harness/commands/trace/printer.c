#include "commands/trace/printer.h"

#include "base/memory.h"
#include "output/trace_line.h"
#include "recorder/tracing.h"

#include <linesman/symbol.h>

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

struct trace_printer {
	FILE *out;
	bool json;
	struct tracepoint_formats formats;
	struct trace_columns *columns; /* by event; without a name for one that is not printed */
	struct lm_resolver *resolver;
	uint64_t lost;
	uint64_t short_samples;
};

DEFINE_AUTO(trace_printer);

typedef int word_visitor(struct trace_printer *printer, const char *word, struct lm_error *err);

static int visit_words(struct trace_printer *printer, const struct word_list *lists,
		       word_visitor *visit, struct lm_error *err)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < lists->count; i++) {
		AUTOFREE char *copy = xstrdup(lists->words[i]);
		char *rest = copy, *word;

		while (!ret && (word = strtok_r(rest, ", ", &rest)))
			ret = visit(printer, word, err);
	}
	return ret;
}

static int choose_events(struct trace_printer *printer, const char *pattern, struct lm_error *err)
{
	struct nearest nearest = { .typed = pattern };
	bool found = false;

	for (size_t i = 0; i < printer->formats.count; i++) {
		const struct lm_tracepoint *format = printer->formats.by_event[i];
		const char *name = format ? lm_tracepoint_name(format) : NULL;

		if (name)
			nearest_consider(&nearest, name);
		if (name && !fnmatch(pattern, name, 0)) {
			printer->columns[i].event = name;
			found = true;
		}
	}
	if (!found)
		return LM_FAIL(err, -ENOENT,
			       "the recording has no tracepoint '%s'; the nearest is %s", pattern,
			       nearest.name);
	return 0;
}

static void add_column(struct trace_columns *columns, const struct lm_tracepoint_field *field)
{
	for (size_t i = 0; i < columns->field_count; i++)
		if (columns->fields[i] == field)
			return;
	*APPEND(columns->fields, columns->field_count) = field;
}

/* Each tracepoint prints those of the fields that it has. */
static int choose_field(struct trace_printer *printer, const char *name, struct lm_error *err)
{
	struct lm_error missing = { 0 };
	bool found = false;

	for (size_t i = 0; i < printer->formats.count; i++) {
		const struct lm_tracepoint_field *field;
		struct lm_error cause;

		if (!printer->columns[i].event)
			continue;
		if (lm_tracepoint_field_find(printer->formats.by_event[i], name, LM_FIELD_ANY,
					     &field, &cause)) {
			lm_error_set(&missing, cause.code, "%s%s%s", missing.message,
				     missing.code ? ". " : "", cause.message);
			continue;
		}
		add_column(&printer->columns[i], field);
		found = true;
	}
	return found ? 0 : LM_FAIL(err, -ENOENT, "%s", missing.message);
}

static void choose_specific_fields(struct trace_printer *printer)
{
	const struct lm_tracepoint_field *field;

	for (size_t i = 0; i < printer->formats.count; i++)
		for (size_t j = 0;
		     printer->columns[i].event &&
		     (field = lm_tracepoint_field_at(printer->formats.by_event[i], j));
		     j++)
			if (!field->common)
				add_column(&printer->columns[i], field);
}

int trace_printer_new(const struct lm_context *context, const struct lm_recording *recording,
		      const struct trace_choice *choice, FILE *out, struct trace_printer **printer,
		      struct lm_error *err)
{
	AUTO(trace_printer) *made = xcalloc(1, sizeof(*made));
	int ret = tracepoint_formats_load(&made->formats, recording, context, err);

	made->out = out;
	made->json = choice->json;
	made->columns = xcalloc(made->formats.count + 1, sizeof(*made->columns));
	if (!ret && !choice->events.count)
		ret = choose_events(made, "*", err);
	ret = ret ?: visit_words(made, &choice->events, choose_events, err);
	ret = ret ?: visit_words(made, &choice->fields, choose_field, err);
	ret = ret ?: lm_resolver_new(context, NULL, &made->resolver, err);
	if (ret)
		return ret;
	if (!choice->fields.count)
		choose_specific_fields(made);
	*printer = TAKE(made);
	return 0;
}

void trace_printer_free(struct trace_printer *printer)
{
	if (!printer)
		return;
	for (size_t i = 0; i < printer->formats.count; i++)
		free(printer->columns[i].fields);
	free(printer->columns);
	tracepoint_formats_release(&printer->formats);
	lm_resolver_free(printer->resolver);
	free(printer);
}

static int print_record(void *user, const struct lm_record *record, struct lm_error *err)
{
	struct trace_printer *printer = user;
	const struct trace_columns *columns;

	if (record->type == PERF_RECORD_LOST)
		printer->lost += record->lost.count;
	if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK)
		return lm_resolver_add(printer->resolver, record, err);
	/* Someone may be watching the lines arrive. */
	if (record->type == LM_RECORD_FINISHED_ROUND)
		fflush(printer->out);
	columns = tracepoint_of(&printer->formats, record) ? &printer->columns[record->event->index]
							   : NULL;
	if (columns && columns->event)
		printer->short_samples += !put_trace_line(
			printer->out, printer->json, columns, &record->sample,
			lm_resolver_thread_name(printer->resolver, record->sample.tid));
	return ferror_unlocked(printer->out) ? LM_FAIL_SYSTEM(err, errno, "cannot write the trace")
					     : 0;
}

struct lm_sink trace_printer_sink(struct trace_printer *printer)
{
	return (struct lm_sink){ print_record, printer };
}

void warn_of_lost_records(uint64_t count)
{
	if (count)
		print_warning("%" PRIu64
			      " records were lost; use --filter, --record or more --ring-size",
			      count);
}

void trace_printer_warn(const struct trace_printer *printer)
{
	warn_of_lost_records(printer->lost);
	if (printer->short_samples)
		print_warning("%" PRIu64 " samples were too short for their tracepoint's fields",
			      printer->short_samples);
}
