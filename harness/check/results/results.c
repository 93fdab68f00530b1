#include "check/results/results.h"

#include "base/diagnostics.h"
#include "base/escape.h"
#include "base/memory.h"
#include "check/results/entry.h"
#include "check/results/odd_one_out.h"
#include "check/results/requirement.h"
#include "check/results/tally.h"
#include "check/results/torn_draft.h"
#include "input/json_fields.h"
#include "output/json_tables.h"

#include <errno.h>
#include <string.h>
#include <time.h>

#define FORMAT "linesman-results"
#define FORMAT_VERSION 1

json_t *results_new(json_t *machine, const char *origin)
{
	time_t now = time(NULL);
	char started[32];
	struct tm utc;

	strftime(started, sizeof(started), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc));
	return json_pack("{s:s, s:i, s:s, s:s, s:i, s:s, s:b, s:i, s:{}, s:o, s:{}, s:[], s:[], "
			 "s:[], s:[]}",
			 "format", FORMAT, "version", FORMAT_VERSION, "linesman", lm_version(),
			 "started", started, "seconds", 0, "origin", origin, "complete", false,
			 "exit_status", EXIT_NOT_MEASURED, "summary", "machine", machine,
			 "capabilities", "suites", "requirements", "checks", "pending");
}

static bool is_list_of_objects(const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		if (!json_is_object(json_array_get(list, i)))
			return false;
	}
	return json_is_array(list);
}

int results_load(const char *folder, json_t **results, struct lm_error *err)
{
	AUTOFREE char *path = xasprintf("%s/" RESULTS_FILE, folder);
	json_auto_t *loaded = NULL;
	json_error_t syntax;

	if (access(path, R_OK))
		return LM_FAIL(err, -errno, "cannot read %s: %s; name the --out folder of a run",
			       path, strerror(errno));
	loaded = json_load_file(path, 0, &syntax) ?: read_torn_draft(path);
	if (!loaded)
		return LM_FAIL(err, -EINVAL, "%s:%d: not valid JSON: %s", path, syntax.line,
			       syntax.text);
	if (!string_is(loaded, "format", FORMAT))
		return LM_FAIL(err, -EINVAL, "%s does not hold the results of `linesman check`",
			       path);
	if (number_at(loaded, "version") > FORMAT_VERSION)
		return LM_FAIL(
			err, -EINVAL,
			"%s is of version %g and this linesman reads version %d; use a newer "
			"release",
			path, number_at(loaded, "version"), FORMAT_VERSION);
	if (!is_list_of_objects(json_object_get(loaded, "checks")) ||
	    !json_is_object(json_object_get(loaded, "machine")))
		return LM_FAIL(err, -EINVAL,
			       "%s is damaged: it lacks its 'checks' or its 'machine'", path);
	*results = TAKE(loaded);
	return 0;
}

static void increment(json_t *object, const char *key)
{
	json_object_set_new(object, key,
			    json_integer(json_integer_value(json_object_get(object, key)) + 1));
}

/* Counts one more check in the row of @rows that has the keys of @wanted, which it takes over. */
static void tally(json_t *rows, json_t *wanted, const char *first_key, const char *second_key)
{
	json_t *row;
	size_t index;

	json_array_foreach(rows, index, row) {
		if (string_is(row, first_key, string_at(wanted, first_key)) &&
		    string_is(row, second_key, string_at(wanted, second_key))) {
			increment(row, "checks");
			json_decref(wanted);
			return;
		}
	}
	increment(wanted, "checks");
	json_array_append_new(rows, wanted);
}

/* By suite and reason, how many checks chose to skip. */
static json_t *count_skips(const json_t *results)
{
	json_t *skips = json_object(), *entry;
	size_t index;

	json_array_foreach(json_object_get(results, "checks"), index, entry) {
		const char *suite = string_at(entry, "suite");

		if (entry_status(entry) != STATUS_SKIP || json_object_get(entry, "missing"))
			continue;
		if (!json_object_get(skips, suite))
			json_object_set_new(skips, suite, json_object());
		increment(json_object_get(skips, suite), string_at(entry, "reason"));
	}
	return skips;
}

/* Checks that were disturbed mostly were so by one thing, and the first speaks for them all. */
static json_t *gap_of(const json_t *entry, const json_t *first_inconclusive, const json_t *skips)
{
	const json_t *missing = json_object_get(entry, "missing");
	const char *cause = string_at(missing, "cause"), *remedy = string_at(missing, "remedy");
	AUTOFREE char *subject = NULL;

	if (missing) {
		subject = xstrdup(string_at(missing, "subject"));
	} else if (entry_status(entry) == STATUS_INCONCLUSIVE) {
		subject = xasprintf("Inconclusive checks of %s", string_at(entry, "suite"));
		cause = string_at(first_inconclusive, "reason");
	} else {
		const char *suite = string_at(entry, "suite");
		const json_t *reasons = json_object_get(skips, suite);

		cause = string_at(entry, "reason");
		if (json_integer_value(json_object_get(reasons, cause)) > 1)
			subject = xasprintf("Part of %s", suite);
		else
			subject = xasprintf("%s/%s", suite, string_at(entry, "check"));
	}
	return json_pack("{s:o, s:o, s:o}", "subject", json_text(subject), "cause",
			 json_text(cause), "remedy", json_text(remedy[0] ? remedy : NULL));
}

static void describe_coverage(json_t *results)
{
	json_t *verified = json_array(), *unverified = json_array(), *entry;
	json_auto_t *skips = count_skips(results);
	const json_t *disturbed = NULL;
	size_t index;

	json_array_foreach(json_object_get(results, "checks"), index, entry) {
		enum status status = entry_status(entry);

		if (status == STATUS_INCONCLUSIVE &&
		    !string_is(disturbed, "suite", string_at(entry, "suite")))
			disturbed = entry;
		if (status == STATUS_PASS)
			tally(verified,
			      json_pack("{s:s, s:s}", "suite", string_at(entry, "suite"),
					"evidence", string_at(entry, "evidence")),
			      "suite", "evidence");
		else if (status == STATUS_SKIP || status == STATUS_INCONCLUSIVE)
			tally(unverified, gap_of(entry, disturbed, skips), "subject", "cause");
	}
	json_object_set_new(results, "verified", verified);
	json_object_set_new(results, "unverified", unverified);
}

/* Checks of /proc and of timing pass where perf events are denied altogether. */
static bool verified_no_perf_event(const json_t *results)
{
	bool wanted = false;
	json_t *entry;
	size_t index;

	json_array_foreach(json_object_get(results, "checks"), index, entry) {
		if (entry_uses_perf_events(entry) && entry_has_verdict(entry))
			return false;
		wanted |= entry_uses_perf_events(entry);
	}
	return wanted;
}

/* What keeps the run from being green, apart from its checks' own statuses. */
static json_t *find_problems(const json_t *results, const json_t *summary)
{
	json_t *problems = json_array(), *requirement;
	size_t index;

	json_array_foreach(json_object_get(results, "requirements"), index, requirement) {
		AUTOFREE char *problem = requirement_problem(requirement, results);

		json_object_set_new(requirement, "problem", json_text(problem));
		if (problem)
			json_array_append_new(problems, json_text(problem));
	}
	if (!json_is_true(json_object_get(results, "complete")))
		json_array_append_new(problems, json_string("the run did not reach its end"));
	else if (number_at(summary, "pass") + number_at(summary, "fail") == 0)
		json_array_append_new(problems, json_string("no check reached a verdict"));
	else if (verified_no_perf_event(results))
		json_array_append_new(problems,
				      json_string("nothing of perf events was verified: no check "
						  "that uses them reached a verdict"));
	return problems;
}

void results_conclude(json_t *results)
{
	struct status_tally checks = tally_of(json_object_get(results, "checks"));
	json_t *summary =
		tally_summary(&checks, json_array_size(json_object_get(results, "pending")));
	json_t *problems = find_problems(results, summary);
	int status = EXIT_FINE;

	if (tally_new_failures(&checks))
		status = EXIT_FAILED;
	else if (checks.statuses[STATUS_ERROR] || json_array_size(problems))
		status = EXIT_NOT_MEASURED;
	json_object_set_new(results, "exit_status", json_integer(status));
	json_object_set_new(results, "summary", summary);
	json_object_set_new(results, "problems", problems);
	json_object_set_new(results, "odd_ones_out",
			    find_odd_ones_out(json_object_get(results, "checks")));
	describe_coverage(results);
}

int results_exit_status(const json_t *results, bool bisect)
{
	int status = (int)json_integer_value(json_object_get(results, "exit_status"));

	if (!bisect || status == EXIT_FAILED)
		return status;
	/* The check that proved nothing may be the one that the bisection is about. */
	if (status || number_at(json_object_get(results, "summary"), "inconclusive") > 0)
		return EXIT_BISECT_SKIP;
	return EXIT_FINE;
}

json_t *results_all_entries(const json_t *results)
{
	json_t *all = json_copy(json_object_get(results, "checks")), *pending;
	size_t index;

	json_array_foreach(json_object_get(results, "pending"), index, pending) {
		json_t *entry = json_copy(pending);

		entry_set_status(entry, STATUS_SKIP, "not run: the run ended before it");
		json_array_append_new(all, entry);
	}
	return all;
}

const char *results_unshown_problem(const json_t *results)
{
	json_t *requirement;
	size_t index;

	if (results_exit_status(results, false) != EXIT_NOT_MEASURED ||
	    number_at(json_object_get(results, "summary"), "error") > 0)
		return NULL;
	json_array_foreach(json_object_get(results, "requirements"), index, requirement) {
		if (string_at(requirement, "problem")[0])
			return NULL;
	}
	return json_string_value(json_array_get(json_object_get(results, "problems"), 0));
}

json_t *results_entries_and_problems(const json_t *results)
{
	json_t *all = results_all_entries(results), *requirement;
	const char *problem = results_unshown_problem(results);
	size_t index;

	json_array_foreach(json_object_get(results, "requirements"), index, requirement) {
		if (string_at(requirement, "problem")[0])
			json_array_append_new(all, requirement_as_entry(requirement));
	}
	if (problem) {
		json_t *entry = entry_new("require", "verdict", "kernel");

		entry_set_status(entry, STATUS_ERROR, "%s", problem);
		json_array_append_new(all, entry);
	}
	return all;
}

json_t *entries_by_suite(const json_t *entries)
{
	json_t *by_suite = json_object(), *entry;
	size_t index;

	json_array_foreach(entries, index, entry)
		json_array_append(
			table_find_or_add(by_suite, string_at(entry, "suite"), json_array()),
			entry);
	return by_suite;
}

const char *results_caveat(const json_t *results)
{
	const char *origin = string_at(results, "origin");

	if (strcmp(origin, "generated") == 0)
		return "These results come from generated data. They measure no machine.";
	if (strcmp(origin, "fixture") == 0)
		return "These results come from a fixture of /proc or /sys. They measure no "
		       "machine.";
	if (strcmp(origin, "staged") == 0)
		return "These results come from a staged PMU on an emulated CPU. They measure no "
		       "machine.";
	if (strcmp(origin, "replay") == 0)
		return "This is a replay of saved readings. Nothing was measured anew.";
	return NULL;
}

const char *results_verdict(const json_t *results)
{
	int status = results_exit_status(results, false);

	if (status == EXIT_FINE)
		return "Passed";
	return status == EXIT_FAILED ? "Failed" : "Could not measure";
}
