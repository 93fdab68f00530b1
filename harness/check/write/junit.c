/* JUnit XML, as strict as junit-10.xsd. */
#include "check/write/writers.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/results.h"
#include "check/write/draft.h"
#include "input/json_fields.h"

#include <math.h>
#include <string.h>

/* Room for the counts of a draft, however they grow. */
#define COUNTS_WIDTH 100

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

/* The attributes that count, padded to @width. The root may not say how many were skipped. */
static char *counts_text(const struct status_tally *tally, bool with_skipped, int width)
{
	AUTOFREE char *skipped = xasprintf(
		" skipped=\"%zu\"",
		tally->statuses[STATUS_SKIP] + tally->statuses[STATUS_INCONCLUSIVE] + tally->known);
	AUTOFREE char *text =
		xasprintf(" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"%s time=\"%.3f\"",
			  tally->checks, tally_new_failures(tally), tally->statuses[STATUS_ERROR],
			  with_skipped ? skipped : "", tally->seconds);

	return xasprintf("%-*s", width, text);
}

/* Ends a start tag. Returns where in @out its counts are. */
static off_t put_counts(FILE *out, struct status_tally tally, bool with_skipped, int width)
{
	AUTOFREE char *text = counts_text(&tally, with_skipped, width);
	off_t offset = ftello(out);

	fprintf(out, "%s>\n", text);
	return offset;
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

static void put_case(FILE *out, const json_t *entry)
{
	static const char *const tags[ELEMENT_COUNT] = { "system-out", "failure", "error",
							 "skipped" };
	AUTOFREE char *headline = entry_headline(entry);
	AUTOFREE char *message = message_of(entry);
	enum element element = element_of(entry);
	AUTOFREE char *body = NULL;
	size_t length;
	FILE *text = xmemstream(&body, &length);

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

static off_t open_root(FILE *out, struct status_tally tally, int width)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"linesman\"", out);
	return put_counts(out, tally, false, width);
}

static off_t open_suite(FILE *out, const json_t *results, const char *name,
			struct status_tally tally, int width)
{
	static const char *const facts[] = { "kernel", "cpu", "microcode" };
	const json_t *machine = json_object_get(results, "machine");
	off_t offset;

	fputs("  <testsuite", out);
	put_attribute(out, "name", name);
	put_attribute(out, "timestamp", string_at(results, "started"));
	put_attribute(out, "hostname", string_at(machine, "hostname"));
	offset = put_counts(out, tally, true, width);
	fputs("    <properties>\n", out);
	put_property(out, "origin", string_at(results, "origin"));
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		put_property(out, facts[i], string_at(machine, facts[i]));
	fputs("    </properties>\n", out);
	return offset;
}

void write_junit(FILE *out, const json_t *results)
{
	json_auto_t *entries = results_entries_and_problems(results);
	json_auto_t *by_suite = entries_by_suite(entries);
	const char *suite;
	json_t *cases;

	open_root(out, tally_of(entries), 0);
	json_object_foreach(by_suite, suite, cases) {
		open_suite(out, results, suite, tally_of(cases), 0);
		for (size_t i = 0; i < json_array_size(cases); i++)
			put_case(out, json_array_get(cases, i));
		fputs("  </testsuite>\n", out);
	}
	fputs("</testsuites>\n", out);
}

static void draft_head(struct draft *draft, const json_t *results)
{
	(void)results;
	draft->state.head_at = open_root(draft->out, draft->state.all, COUNTS_WIDTH);
}

static void close_draft_suite(struct draft *draft)
{
	const struct draft_state *state = &draft->state;

	*APPEND(draft->patches, draft->patch_count) =
		(struct draft_patch){ state->suite_at,
				      counts_text(&state->of_suite, true, COUNTS_WIDTH) };
	fputs("  </testsuite>\n", draft->out);
}

static void draft_entry(struct draft *draft, const json_t *results, const json_t *entry)
{
	struct draft_state *state = &draft->state;

	if (!string_is(entry, "suite", state->suite)) {
		if (state->suite[0])
			close_draft_suite(draft);
		snprintf(state->suite, sizeof(state->suite), "%s", string_at(entry, "suite"));
		state->of_suite = (struct status_tally){ 0 };
		state->suite_at = draft->start + open_suite(draft->out, results, state->suite,
							    state->of_suite, COUNTS_WIDTH);
	}
	tally_add(&state->of_suite, entry);
	put_case(draft->out, entry);
}

static void draft_tail(struct draft *draft, const json_t *results)
{
	(void)results;
	close_draft_suite(draft);
	*APPEND(draft->patches, draft->patch_count) =
		(struct draft_patch){ draft->state.head_at,
				      counts_text(&draft->state.all, false, COUNTS_WIDTH) };
	fputs("</testsuites>\n", draft->out);
}

const struct draft_format junit_draft = { draft_head, draft_entry, draft_tail };
