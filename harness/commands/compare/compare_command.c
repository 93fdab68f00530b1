#include "base/escape.h"
#include "cli/command.h"
#include "commands/compare/export.h"
#include "comparison/comparison.h"
#include "comparison/view.h"
#include "input/json_fields.h"
#include "output/file.h"
#include "output/template.h"

enum export_format {
	EXPORT_NONE = -1,
	EXPORT_BENCHER,
	EXPORT_GITHUB,
	EXPORT_GITHUB_BIGGER,
};

struct settings {
	const char *out;
	double threshold;
	double confidence;
	enum comparison_mode mode;
	bool allow_missing;
	bool allow_inconclusive;
	bool json;
	bool markdown;
	enum export_format export;
};

static const struct command_option options[] = {
	OPTION(0, "out", "DIR", STRING, out,
	       "also write JSON, JUnit, Markdown, HTML and the last file's exports there"),
	OPTION(0, "threshold", "PERCENT", NUMBER, threshold,
	       "the smallest change that counts (default 5)", .minimum = 0, .maximum = 1000),
	OPTION(0, "confidence", "PERCENT", NUMBER, confidence,
	       "that all intervals hold together (default 99)", .minimum = 50, .maximum = 99.999),
	OPTION(0, "as", "auto|trend|fleet", CHOICE, mode, "how to read three or more files"),
	OPTION(0, "allow-missing", NULL, FLAG, allow_missing,
	       "a check that passed may be absent from a later file"),
	OPTION(0, "allow-inconclusive", NULL, FLAG, allow_inconclusive,
	       "a check that passed may be inconclusive in a later file"),
	OPTION(0, "json", NULL, FLAG, json, "print JSON"),
	OPTION(0, "markdown", NULL, FLAG, markdown, "print Markdown, for a pull request"),
	OPTION(0, "export", "bencher|github|github-bigger", CHOICE, export,
	       "print one file's figures for Bencher or github-action-benchmark"),
	{ 0 },
};

static json_t *export_set(const struct result_set *set, enum export_format format)
{
	return format == EXPORT_BENCHER ? export_bencher(set)
					: export_github(set, format == EXPORT_GITHUB_BIGGER);
}

static int print_export(const struct settings *settings, const struct word_list *paths)
{
	AUTO(result_set) *set = NULL;
	json_auto_t *export = NULL;
	struct lm_error err;

	if (paths->count != 1 || settings->out)
		return FAIL(EXIT_BAD_INPUT, "--export takes exactly one file, and no --out");
	if (result_set_load(paths->words[0], &set, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	export = export_set(set, settings->export);
	put_json(stdout, export);
	return EXIT_FINE;
}

static int write_exports(const char *folder, const struct result_set *set, struct lm_error *err)
{
	static const char *const names[] = {
		[EXPORT_BENCHER] = "bencher.json",
		[EXPORT_GITHUB] = "github-benchmark.json",
		[EXPORT_GITHUB_BIGGER] = "github-benchmark-bigger.json",
	};
	int ret = 0;

	for (size_t format = 0; !ret && format < ARRAY_SIZE(names); format++) {
		AUTOFREE char *path = xasprintf("%s/%s", folder, names[format]);
		json_auto_t *export = export_set(set, format);

		ret = write_json_file(path, export, err);
	}
	return ret;
}

static int load_sets(struct comparison *comparison, const struct word_list *paths)
{
	struct lm_error err;

	for (size_t i = 0; i < paths->count; i++) {
		struct result_set **set = APPEND(comparison->sets, comparison->count);

		if (result_set_load(paths->words[i], set, &err))
			return FAIL(EXIT_BAD_INPUT, "%s", err.message);
		if ((*set)->kind != comparison->sets[0]->kind)
			return FAIL(
				EXIT_BAD_INPUT, "%s is %s, but %s is %s; compare files of one kind",
				paths->words[0], string_at(comparison->sets[0]->document, "format"),
				paths->words[i], string_at((*set)->document, "format"));
	}
	return EXIT_FINE;
}

static int print_outcome(const struct settings *settings, const json_t *document,
			 struct lm_error *err)
{
	json_auto_t *view = comparison_view(document);

	if (settings->markdown)
		return template_render(stdout, "compare.md", view, err);
	if (settings->json)
		put_json(stdout, document);
	else
		print_comparison(stdout, view);
	return 0;
}

static int run(struct lm_context *context, const void *parsed, const struct word_list *paths)
{
	const struct settings *settings = parsed;
	__attribute__((cleanup(comparison_free_sets))) struct comparison comparison = {
		.mode = settings->mode,
		.threshold = settings->threshold / 100,
		.confidence = settings->confidence / 100,
		.allow_missing = settings->allow_missing,
		.allow_inconclusive = settings->allow_inconclusive,
	};
	json_auto_t *document = NULL;
	struct lm_error err;

	(void)context;
	if (settings->json + settings->markdown + (settings->export != EXPORT_NONE) > 1)
		return FAIL(EXIT_BAD_INPUT, "choose one of --json, --markdown and --export");
	if (settings->export != EXPORT_NONE)
		return print_export(settings, paths);
	if (paths->count < 2)
		return FAIL(EXIT_BAD_INPUT,
			    "compare needs two or more files; see 'linesman compare --help'");
	if (load_sets(&comparison, paths))
		return EXIT_BAD_INPUT;
	if (settings->out && (check_result_files(settings->out, "compare", &err) ||
			      check_result_files(settings->out, "export", &err)))
		return fail_output(&err);
	document = compare_sets(&comparison);
	/* The files go first: a reader that leaves early ends the program. */
	if (settings->out &&
	    (write_comparison(settings->out, document, &err) ||
	     write_exports(settings->out, comparison.sets[comparison.count - 1], &err)))
		return fail_output(&err);
	if (print_outcome(settings, document, &err))
		return FAIL(EXIT_NOT_MEASURED, "%s", err.message);
	return comparison_exit_status(document);
}

static const struct command compare = {
	.name = "compare",
	.summary = "find regressions between the results of check or of bench",
	.usage = "BASE.json NEW.json [MORE.json ...] [OPTIONS]",
	.description =
		"Lists the checks whose status changed, the metrics and overheads that moved, and\n"
		"what differs between the machines. A change counts only if it is significant,\n"
		"allowing for the number of comparisons, and above the threshold. Metrics get\n"
		"their spread from 'check --repeat N'.\n"
		"\n"
		"Three or more files are a trend, oldest first, or a fleet with an odd one out.\n"
		"\n"
		"Exits 1 on a regression and 2 on bad input. Exits 3 if a check that passed has "
		"no\n"
		"verdict now, or if nothing could be compared.",
	.examples = "linesman compare 6.12/results.json 6.13/results.json\n"
		    "linesman compare main/bench.json branch/bench.json --markdown\n"
		    "linesman compare --as fleet hosts/*/results.json --out fleet\n"
		    "linesman compare --export bencher results/latest/bench.json",
	.options = options,
	.defaults = &(const struct settings){ .threshold = DEFAULT_THRESHOLD,
					      .confidence = DEFAULT_CONFIDENCE,
					      .export = EXPORT_NONE },
	.settings_size = sizeof(struct settings),
	.operands = OPERANDS_MIXED,
	.run = run,
};
REGISTER(command, compare);
