#include "check/write/writers.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/results.h"
#include "check/suite/expectation.h"
#include "input/json_fields.h"
#include "output/quantity.h"

#include <stdarg.h>
#include <string.h>

#define DETAIL_INDENT "             "
#define OUTPUT_LINES 15

/* Whatever the arguments hold, this is one line of plain text. */
LM_PRINTF(3, 4) static void put_line(FILE *out, const char *prefix, const char *format, ...)
{
	AUTOFREE char *line = NULL;
	va_list arguments;

	va_start(arguments, format);
	line = xvasprintf(format, arguments);
	va_end(arguments);
	fputs(prefix, out);
	put_text(out, line);
	fputc('\n', out);
}

static void put_list(FILE *out, const char *prefix, const char *label, const json_t *texts)
{
	for (size_t i = 0; i < json_array_size(texts); i++)
		put_line(out, prefix, "%-10s%s", i ? "" : label,
			 json_string_value(json_array_get(texts, i)) ?: "");
}

static void put_output(FILE *out, const char *prefix, const char *output)
{
	AUTOFREE char *copy = xstrdup(output);
	json_auto_t *lines = json_array();

	for (char *rest = output[0] ? copy : NULL; rest;) {
		json_array_append_new(lines, json_text(strsep(&rest, "\n")));
		if (json_array_size(lines) > OUTPUT_LINES)
			json_array_remove(lines, 0);
	}
	put_list(out, prefix, "output", lines);
}

static void put_repeats(FILE *out, const char *prefix, const json_t *entry)
{
	size_t repeats = json_array_size(json_object_get(entry, "repeats"));

	if (repeats > 1)
		put_line(out, prefix, "%-10s%s in %zu of %zu", "repeats",
			 string_at(entry, "status"),
			 entry_count_repeats(entry, entry_status(entry)), repeats);
}

static void put_field(FILE *out, const char *prefix, const char *label, const char *text)
{
	if (text[0])
		put_line(out, prefix, "%-10s%s", label, text);
}

void write_details(FILE *out, const json_t *entry, const char *prefix)
{
	json_t *judged;
	size_t index;

	put_field(out, prefix, "about", string_at(entry, "description"));
	json_array_foreach(json_object_get(entry, "expectations"), index, judged) {
		AUTOFREE char *figures = expectation_describe(judged);

		if (json_is_true(json_object_get(judged, "ok")))
			continue;
		/* The reason, which stands above, has given this one's bound in figures. */
		if (strcmp(figures, string_at(entry, "reason")) == 0 &&
		    strstr(figures, ", expected "))
			*strstr(figures, ", expected ") = '\0';
		put_field(out, prefix, "expected", string_at(judged, "expect"));
		put_field(out, prefix, "observed", figures);
	}
	put_list(out, prefix, "notes", json_object_get(entry, "notes"));
	put_list(out, prefix, "kernel", json_object_get(entry, "kernel_warnings"));
	put_output(out, prefix, string_at(entry, "output"));
	put_repeats(out, prefix, entry);
	put_field(out, prefix, "CPUs", string_at(entry, "cpus"));
	put_field(out, prefix, "known", string_at(entry, "known"));
	if (entry_status(entry) == STATUS_FAIL) {
		put_list(out, prefix, "suspect", json_object_get(entry, "causes"));
		put_list(out, prefix, "try", json_object_get(entry, "try"));
	}
	put_field(out, prefix, "rerun", string_at(entry, "rerun"));
}

bool is_capable_terminal(FILE *out)
{
	return isatty(fileno(out)) && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
}

/* The summary gives each remedy once, so the line of a skip leaves it out. */
static char *short_headline(const json_t *entry)
{
	const json_t *missing = json_object_get(entry, "missing");

	if (!missing)
		return entry_headline(entry);
	return xasprintf("needs %s: %s", string_at(missing, "need"), string_at(missing, "cause"));
}

void write_check_line(FILE *out, const json_t *entry, int width)
{
	static const char *const colours[STATUS_COUNT] = { "32", "1;31", "2", "33", "1;35" };
	enum status status = entry_status(entry);
	bool known = entry_is_known(entry),
	     colour = is_capable_terminal(out) && !getenv("NO_COLOR");
	AUTOFREE char *name =
		xasprintf("%s/%s", string_at(entry, "suite"), string_at(entry, "name"));
	AUTOFREE char *label = xasprintf("%s%s", status_name(status),
					 known && status == STATUS_FAIL ? " (known)" : "");
	AUTOFREE char *headline = short_headline(entry);

	if (colour)
		fprintf(out, "\033[%sm%-12s\033[m", colours[status], label);
	else
		fprintf(out, "%-12s", label);
	put_line(out, " ", "%-*s %-8s  %s", width, name, string_at(entry, "evidence"), headline);
	if (status == STATUS_FAIL || status == STATUS_ERROR)
		write_details(out, entry, DETAIL_INDENT);
}

void write_heading(FILE *out, const json_t *results, const char *prefix)
{
	const json_t *machine = json_object_get(results, "machine");
	const char *kind = "";

	if (json_is_true(json_object_get(machine, "emulated")))
		kind = ", emulated";
	else if (json_is_true(json_object_get(machine, "virtualized")))
		kind = ", in a VM";
	put_line(out, prefix, "linesman %s on %s, Linux %s%s", string_at(results, "linesman"),
		 string_at(machine, "cpu"), string_at(machine, "kernel"), kind);
	if (results_caveat(results))
		put_line(out, prefix, "%s", results_caveat(results));
}

static void put_verified(FILE *out, const json_t *verified, const char *prefix)
{
	json_auto_t *by_suite = json_object();
	const char *suite;
	json_t *row;
	size_t index;

	json_array_foreach(verified, index, row) {
		const char *before = string_at(by_suite, string_at(row, "suite"));
		AUTOFREE char *text =
			xasprintf("%s%s%.0f with %s evidence", before, before[0] ? ", " : "",
				  number_at(row, "checks"), string_at(row, "evidence"));

		json_object_set_new(by_suite, string_at(row, "suite"), json_text(text));
	}
	json_object_foreach(by_suite, suite, row)
		put_line(out, prefix, "Verified in %s: %s", suite, json_string_value(row));
}

/* Gaps that have one remedy stand together, above it. */
static void put_unverified(FILE *out, const json_t *unverified, const char *prefix)
{
	json_auto_t *done = json_object();
	json_t *first, *row;
	size_t i, j;

	json_array_foreach(unverified, i, first) {
		const char *remedy = string_at(first, "remedy");

		if (json_object_get(done, remedy))
			continue;
		json_object_set_new(done, remedy, json_true());
		json_array_foreach(unverified, j, row) {
			if (string_is(row, "remedy", remedy))
				put_line(out, prefix, "%s not verified: %s (%.0f check%s)",
					 string_at(row, "subject"), string_at(row, "cause"),
					 number_at(row, "checks"),
					 plural(number_at(row, "checks")));
		}
		if (remedy[0])
			put_line(out, prefix, "  Remedy: %s", remedy);
	}
}

static void put_troubles(FILE *out, const json_t *results, const char *prefix)
{
	json_t *row;
	size_t index;

	json_array_foreach(json_object_get(results, "checks"), index, row) {
		const char *suite = string_at(row, "suite"), *name = string_at(row, "name");
		enum status status = entry_status(row);

		if (entry_is_known(row) && entry_has_verdict(row))
			put_line(out, prefix, "%s: %s/%s: %s",
				 status == STATUS_FAIL ? "Known failure"
						       : "Unexpected pass of a known failure",
				 suite, name, string_at(row, "known"));
		else if (status == STATUS_FAIL || status == STATUS_ERROR)
			put_line(out, prefix, "%s: %s/%s: %s",
				 status == STATUS_FAIL ? "Failure" : "Error", suite, name,
				 string_at(row, "reason"));
	}
	json_array_foreach(json_object_get(results, "odd_ones_out"), index, row)
		put_line(out, prefix, "Odd one out: CPU %s, for %s/%s (%.0f failed, %.0f passed)",
			 string_at(row, "cpus"), string_at(row, "suite"), string_at(row, "check"),
			 number_at(row, "failed"), number_at(row, "passed"));
	json_array_foreach(json_object_get(results, "problems"), index, row)
		put_line(out, prefix, "Problem: %s", json_string_value(row) ?: "");
}

static void put_totals(FILE *out, const json_t *results, const char *prefix)
{
	static const char *const counts[][2] = {
		{ "fail", "failed" },	 { "known", "of them known" },
		{ "error", "in error" }, { "inconclusive", "inconclusive" },
		{ "skip", "skipped" },	 { "not_run", "not run" },
	};
	const json_t *summary = json_object_get(results, "summary");

	fprintf(out, "%s%s: %.0f passed", prefix, results_verdict(results),
		number_at(summary, "pass"));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		if (number_at(summary, counts[i][0]) > 0)
			fprintf(out, ", %.0f %s", number_at(summary, counts[i][0]), counts[i][1]);
	}
	fprintf(out, " (%.1f s)\n", number_at(results, "seconds"));
}

void write_summary(FILE *out, const json_t *results, const char *prefix)
{
	put_verified(out, json_object_get(results, "verified"), prefix);
	put_unverified(out, json_object_get(results, "unverified"), prefix);
	if (json_is_false(json_object_get(results, "kernel_log")))
		put_line(out, prefix,
			 "Kernel warnings not watched: this user cannot read /dev/kmsg");
	put_troubles(out, results, prefix);
	if (results_caveat(results))
		put_line(out, prefix, "%s", results_caveat(results));
	put_totals(out, results, prefix);
}
