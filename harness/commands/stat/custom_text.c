#include "commands/stat/custom_text.h"

#include "base/escape.h"
#include "input/json_fields.h"
#include "output/quantity.h"

#include <string.h>

#define ROW_LIMIT 20
#define FRAME_LIMIT 5
#define COLUMN_WIDTH 12

static struct quantity format_amount(double amount, const char *unit)
{
	if (strcmp(unit, "ns") == 0)
		return format_quantity(amount / 1e9, "seconds");
	return format_quantity(amount, strcmp(unit, "bytes") == 0 ? "bytes" : "number");
}

/* Without @row, the totals. */
static void print_amounts(FILE *out, const json_t *metrics, const json_t *row)
{
	const json_t *metric;
	size_t index;

	json_array_foreach(metrics, index, metric) {
		double amount =
			row ? number_at(json_object_get(row, "amounts"), string_at(metric, "name"))
			    : number_at(metric, "total");

		fprintf(out, "%*s", COLUMN_WIDTH,
			amount ? format_amount(amount, string_at(metric, "unit")).text : "0");
	}
	fputs("  ", out);
}

static void print_frame(FILE *out, const json_t *frame)
{
	const char *symbol = string_at(frame, "symbol"), *source = string_at(frame, "source");

	put_text(out, *symbol ? symbol : string_at(frame, "offset"));
	fputs(" (", out);
	put_text(out, *source ? source : string_at(frame, "object"));
	fputs(")\n", out);
}

static void print_site(FILE *out, const json_t *frames, int indent)
{
	if (!json_array_size(frames))
		fputs("(no call chain)\n", out);
	for (size_t i = 0; i < json_array_size(frames) && i < FRAME_LIMIT; i++) {
		if (i)
			fprintf(out, "%*s    from ", indent, "");
		print_frame(out, json_array_get(frames, i));
	}
}

static void print_event(FILE *out, const json_t *event, bool by_thread)
{
	const json_t *metrics = json_object_get(event, "metrics"), *metric;
	const json_t *rows = json_object_get(event, by_thread ? "threads" : "sites");
	size_t index;

	fprintf(out, "\n%s: %s\n\n", string_at(event, "event"), string_at(event, "description"));
	json_array_foreach(metrics, index, metric)
		fprintf(out, "%*s", COLUMN_WIDTH, string_at(metric, "name"));
	fputs("\n", out);
	print_amounts(out, metrics, NULL);
	fputs("in all\n", out);
	for (size_t i = 0; i < json_array_size(rows) && i < ROW_LIMIT; i++) {
		const json_t *row = json_array_get(rows, i);

		print_amounts(out, metrics, row);
		if (by_thread) {
			put_text(out, string_at(row, "name"));
			fprintf(out, " (thread %.0f)\n", number_at(row, "tid"));
		} else {
			print_site(out, json_object_get(row, "frames"),
				   (int)json_array_size(metrics) * COLUMN_WIDTH);
		}
	}
	if (json_array_size(rows) > ROW_LIMIT)
		fprintf(out, "and %zu more, which --json lists\n",
			json_array_size(rows) - ROW_LIMIT);
	if (!by_thread && json_array_size(rows) == 1 &&
	    !json_array_size(json_object_get(json_array_get(rows, 0), "frames")))
		fputs("\nA wait has no call chain if it began before measuring did, or without "
		      "root, "
		      "CAP_PERFMON or\nkernel.perf_event_paranoid <= 1.\n",
		      out);
}

void print_custom_profile(FILE *out, const json_t *document, bool by_thread)
{
	const json_t *event;
	size_t index;

	json_array_foreach(json_object_get(document, "events"), index, event)
		print_event(out, event, by_thread);
	if (json_is_true(json_object_get(document, "detached")))
		fputs("\nThe kernel detached the events from a program, so the sums are too low.\n",
		      out);
}
