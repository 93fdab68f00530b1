/* JUnit XML, as strict as junit-10.xsd. */
#include "check/write/writers.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/results.h"
#include "check/write/entry_texts.h"
#include "input/json_fields.h"

#include <math.h>
#include <string.h>

enum element {
	ELEMENT_NONE,
	ELEMENT_FAILURE,
	ELEMENT_ERROR,
	ELEMENT_SKIPPED,
	ELEMENT_COUNT,
};

/* A known failure is skipped, as an expected one is elsewhere: CI servers go red on any other. */
static enum element element_of(const json_t *entry)
{
	static const enum element elements[STATUS_COUNT] = { ELEMENT_NONE, ELEMENT_FAILURE,
							     ELEMENT_SKIPPED, ELEMENT_SKIPPED,
							     ELEMENT_ERROR };
	enum element element = elements[entry_status(entry)];

	return element == ELEMENT_FAILURE && entry_is_known(entry) ? ELEMENT_SKIPPED : element;
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
	AUTOFREE char *line = escape_text(value);

	fprintf(out, " %s=\"", name);
	put_markup(out, line);
	fputc('"', out);
}

/* The root may not say how many were skipped. */
static void put_counts(FILE *out, const json_t *entries, bool with_skipped)
{
	size_t counts[ELEMENT_COUNT] = { 0 }, index;
	double seconds = 0;
	json_t *entry;

	json_array_foreach(entries, index, entry) {
		counts[element_of(entry)]++;
		seconds += fmax(number_at(entry, "seconds"), 0);
	}
	fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", json_array_size(entries),
		counts[ELEMENT_FAILURE], counts[ELEMENT_ERROR]);
	if (with_skipped)
		fprintf(out, " skipped=\"%zu\"", counts[ELEMENT_SKIPPED]);
	fprintf(out, " time=\"%.3f\">\n", seconds);
}

static char *message_of(const json_t *entry)
{
	const char *reason = string_at(entry, "reason");

	if (entry_status(entry) == STATUS_INCONCLUSIVE)
		return xasprintf("inconclusive: %s", reason);
	if (entry_status(entry) == STATUS_FAIL && entry_is_known(entry))
		return xasprintf("known failure (%s): %s", string_at(entry, "known"), reason);
	return xstrdup(reason);
}

static void put_case(FILE *out, const json_t *entry, size_t number)
{
	static const char *const tags[ELEMENT_COUNT] = { "system-out", "failure", "error",
							 "skipped" };
	AUTOFREE char *headline = entry_headline(entry);
	AUTOFREE char *message = message_of(entry);
	enum element element = element_of(entry);
	AUTOFREE char *body = NULL;
	size_t length;
	FILE *text = xmemstream(&body, &length);

	(void)number;
	/* GitLab shows the body alone. */
	put_text(text, headline);
	fprintf(text, " (%s evidence)\n", string_at(entry, "evidence"));
	if (entry_status(entry) == STATUS_FAIL || entry_status(entry) == STATUS_ERROR)
		write_details(text, entry, "");
	fclose(text);

	fputs("    <testcase", out);
	put_attribute(out, "classname", string_at(entry, "suite"));
	put_attribute(out, "name", string_at(entry, "name"));
	fprintf(out, " time=\"%.3f\">\n      <%s", fmax(number_at(entry, "seconds"), 0),
		tags[element]);
	if (element != ELEMENT_NONE)
		put_attribute(out, "message", message);
	fputc('>', out);
	put_markup(out, body);
	fprintf(out, "</%s>\n    </testcase>\n", tags[element]);
}

static void put_property(FILE *out, const char *name, const char *value)
{
	fprintf(out, "      <property name=\"%s\"", name);
	put_attribute(out, "value", value);
	fputs("/>\n", out);
}

static void put_suite(FILE *out, const json_t *results, const char *name, const json_t *entries,
		      json_t *texts)
{
	static const char *const facts[] = { "kernel", "cpu", "microcode" };
	const json_t *machine = json_object_get(results, "machine");

	fputs("  <testsuite", out);
	put_attribute(out, "name", name);
	put_attribute(out, "timestamp", string_at(results, "started"));
	put_attribute(out, "hostname", string_at(machine, "hostname"));
	put_counts(out, entries, true);
	fputs("    <properties>\n", out);
	put_property(out, "origin", string_at(results, "origin"));
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		put_property(out, facts[i], string_at(machine, facts[i]));
	fputs("    </properties>\n", out);
	for (size_t i = 0; i < json_array_size(entries); i++)
		put_entry(out, texts, put_case, json_array_get(entries, i), i + 1);
	fputs("  </testsuite>\n", out);
}

void write_junit(FILE *out, const json_t *results, json_t *texts)
{
	/* A server that reads only this file must not see green when a requirement was not met. */
	json_auto_t *entries = results_entries_and_problems(results);
	json_auto_t *by_suite = entries_by_suite(entries);
	const char *suite;
	json_t *item;

	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"linesman\"", out);
	put_counts(out, entries, false);
	json_object_foreach(by_suite, suite, item)
		put_suite(out, results, suite, item, texts);
	fputs("</testsuites>\n", out);
}
