/* KTAP, the format of kernel test labs. */
#include "check/write/writers.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/requirement.h"
#include "check/results/results.h"
#include "check/write/draft.h"
#include "input/json_fields.h"

void write_ktap_plan(FILE *out, const json_t *results)
{
	fprintf(out, "KTAP version 1\n1..%zu\n",
		json_array_size(json_object_get(results, "checks")) +
			json_array_size(json_object_get(results, "pending")) +
			json_array_size(json_object_get(results, "requirements")));
	write_heading(out, results, "# ");
}

/* A # in a name would start a directive. */
static void put_without_hashes(FILE *out, const char *text)
{
	AUTOFREE char *line = escape_text(text);

	for (const char *at = line; *at; at++) {
		if (*at == '#')
			fputs("\\x23", out);
		else
			fputc(*at, out);
	}
}

static const char *directive_of(const json_t *entry)
{
	switch (entry_status(entry)) {
	case STATUS_SKIP:
		return "SKIP ";
	case STATUS_INCONCLUSIVE:
		return "SKIP inconclusive: ";
	case STATUS_ERROR:
		return json_is_true(json_object_get(entry, "timed_out")) ? "TIMEOUT " : "ERROR ";
	case STATUS_FAIL:
		return entry_is_known(entry) ? "XFAIL " : NULL;
	default:
		return NULL;
	}
}

void write_ktap_result(FILE *out, const json_t *entry, size_t number)
{
	enum status status = entry_status(entry);
	bool known = status == STATUS_FAIL && entry_is_known(entry);
	bool wrong = status == STATUS_FAIL || status == STATUS_ERROR;
	AUTOFREE char *name =
		xasprintf("%s.%s", string_at(entry, "suite"), string_at(entry, "name"));
	AUTOFREE char *headline = entry_headline(entry);
	const char *directive = directive_of(entry);

	if (entry_has_verdict(entry) && headline[0]) {
		fprintf(out, "# %s evidence: ", string_at(entry, "evidence"));
		put_without_hashes(out, headline);
		fputc('\n', out);
	}
	if (wrong)
		write_details(out, entry, "# ");
	fprintf(out, "%s %zu ", wrong && !known ? "not ok" : "ok", number);
	put_without_hashes(out, name);
	if (directive) {
		fprintf(out, " # %s", directive);
		put_without_hashes(out, known ? string_at(entry, "known") : headline);
	}
	fputc('\n', out);
}

/* The plan comes before anything is known, so a requirement has its line even when satisfied. */
void write_ktap_rest(FILE *out, const json_t *results, size_t written)
{
	json_auto_t *entries = results_all_entries(results);
	const char *problem = results_unshown_problem(results);
	json_t *requirement;
	size_t index;

	json_array_foreach(json_object_get(results, "requirements"), index, requirement)
		json_array_append_new(entries, requirement_as_entry(requirement));
	for (size_t i = written; i < json_array_size(entries); i++)
		write_ktap_result(out, json_array_get(entries, i), i + 1);
	write_summary(out, results, "# ");
	if (problem) {
		fputs("Bail out! ", out);
		put_text(out, problem);
		fputc('\n', out);
	}
}

void write_ktap(FILE *out, const json_t *results)
{
	write_ktap_plan(out, results);
	write_ktap_rest(out, results, 0);
}

static void draft_head(struct draft *draft, const json_t *results)
{
	write_ktap_plan(draft->out, results);
}

static void draft_entry(struct draft *draft, const json_t *results, const json_t *entry)
{
	(void)results;
	write_ktap_result(draft->out, entry, draft->state.all.checks);
}

const struct draft_format ktap_draft = { .head = draft_head, .entry = draft_entry };
