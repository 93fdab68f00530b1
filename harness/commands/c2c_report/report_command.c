/* `linesman c2c report` */
#include "base/memory.h"
#include "cli/command.h"
#include "commands/c2c_report/report.h"
#include "output/file.h"

#include <errno.h>
#include <string.h>

DEFINE_AUTO(report);

struct settings {
	struct report_style style;
	const char *coalesce;
	const char *call_graph;
	const char *html;
	const char *symfs;
	const char *vmlinux;
	int display; /* among the option's choices, or -1 */
	int verbose;
	bool stdio;
	bool json;
	bool show_all;
	bool double_line;
	bool by_backing;
	bool force;
	bool stitch_lbr;
};

static int parse_coalesce(const char *text, unsigned int *coalesce, struct lm_error *err)
{
	/* In the order of enum lm_c2c_coalesce's bits. */
	static const char *const keys[] = { "pid", "tid", "iaddr", "dso", "offset" };
	AUTOFREE char *copy = xstrdup(text);

	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		size_t key = 0;

		while (key < ARRAY_SIZE(keys) && strcmp(keys[key], word) != 0)
			key++;
		if (key == ARRAY_SIZE(keys))
			return LM_FAIL(err, -EINVAL,
				       "'%s' is none of pid, tid, iaddr, dso and offset", word);
		*coalesce |= 1U << key;
	}
	return 0;
}

static const char *tables_of(const struct column *column)
{
	if (!(column->use & FOR_ACCESSES))
		return "lines";
	return column->use & FOR_LINES ? "both" : "accesses";
}

static const char *evidence_of(const struct column *column)
{
	if (!(column->use & WITH_INFERRED))
		return "hardware";
	return column->use & WITH_HARDWARE ? "any" : "inferred";
}

static int list_columns(void)
{
	const struct column *column;

	printf("%-22s %-9s %-9s %s\n", "NAME", "TABLE", "EVIDENCE", "HEADING");
	for (size_t i = 0; (column = column_at(i)); i++)
		printf("%-22s %-9s %-9s %s%s%s\n", column->name, tables_of(column),
		       evidence_of(column), column->group, *column->group ? " " : "",
		       column->heading);
	return EXIT_FINE;
}

static int show(const struct settings *settings, struct report *report, struct lm_output *page)
{
	bool interactive = !settings->stdio && report->line_count && isatty(STDIN_FILENO) &&
			   isatty(STDOUT_FILENO);
	static char buffer[1 << 16];
	struct lm_error err;

	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	if (page && write_report_html(page, report, &err))
		return fail_output(&err);
	if (settings->json)
		print_report_json(stdout, report);
	else if (settings->html && !settings->stdio)
		print_verdict(stdout, report);
	else if (!interactive || !browse_report(report))
		print_report(stdout, report);
	return EXIT_FINE;
}

static int check_evidence(const struct settings *settings, const struct lm_c2c_totals *totals)
{
	const char *input = settings->style.input;

	if (is_inferred(totals) && settings->display >= 0)
		print_warning("%s was recorded by timer, so -d is ignored: lines rank by CPU time",
			      input);
	if (is_inferred(totals) || totals->detached || lm_c2c_count(totals->stats, LM_C2C_LOAD) ||
	    lm_c2c_count(totals->stats, LM_C2C_STORE))
		return EXIT_FINE;
	return FAIL(
		EXIT_BAD_INPUT,
		"%s has no memory samples: its events caught no load or store. Record a longer run "
		"with `linesman c2c record -- COMMAND`, or add `--source timer`",
		input);
}

static int report_file(struct lm_context *context, const struct settings *settings,
		       const struct report_style *style)
{
	LM_OPTIONS(lm_c2c_options, options, .display = LM_C2C_DISPLAY_TOTAL + settings->display,
		   .coalesce = style->coalesce, .show_all = settings->show_all,
		   .totals_only = style->totals_only, .double_line = settings->double_line,
		   .by_backing = settings->by_backing,
		   .call_graphs = style->call_graph.type != CALL_GRAPH_NONE,
		   .no_source = style->no_source, .symfs = settings->symfs,
		   .vmlinux = settings->vmlinux);
	LM_OPTIONS(lm_output_options, page_options, .kind = "a page of c2c report",
		   .signature = PAGE_SIGNATURE("c2c report"));
	AUTO(lm_output) *page = NULL;
	/* Left to the exit: with a kernel's DWARF, freeing it takes a thirtieth of the time. */
	static struct lm_c2c *c2c;
	AUTO(report) *report = NULL;
	struct lm_error err;

	if (settings->html && lm_output_open(settings->html, &page_options, &page, &err))
		return fail_output(&err);
	use_huge_pages();
	if (lm_c2c_read_file(context, style->input, &options, &c2c, &err) ||
	    report_new(c2c, style, &report, &err))
		return FAIL(EXIT_BAD_INPUT, "%s", err.message);
	return check_evidence(settings, report->totals) ?: show(settings, report, page);
}

static int run(struct lm_context *context, const void *given, const struct word_list *operands)
{
	const struct settings *settings = given;
	struct report_style style = settings->style;
	struct lm_error err;

	(void)operands;
	if (!strcmp(style.fields ?: "", "list") || !strcmp(style.sort ?: "", "list"))
		return list_columns();
	if (settings->json && settings->stdio)
		return FAIL(EXIT_BAD_INPUT,
			    "--json and --stdio both write to standard output: choose one");
	if (parse_coalesce(settings->coalesce, &style.coalesce, &err))
		return FAIL(EXIT_BAD_INPUT, "--coalesce: %s", err.message);
	if (call_graph_parse(settings->call_graph, &style.call_graph, &err))
		return FAIL(EXIT_BAD_INPUT, "--call-graph: %s", err.message);
	if (settings->symfs && access(settings->symfs, X_OK))
		return FAIL(EXIT_BAD_INPUT, "--symfs: cannot use %s: %s", settings->symfs,
			    strerror(errno));
	if (settings->vmlinux && access(settings->vmlinux, R_OK))
		return FAIL(EXIT_BAD_INPUT, "--vmlinux: cannot read %s: %s", settings->vmlinux,
			    strerror(errno));
	if (settings->stitch_lbr)
		print_warning(
			"--stitch-lbr is ignored: a call path deeper than the CPU's call stack is "
			"cut short. For whole paths, record with `-g` or `--call-graph dwarf`");
	style.all_accesses = settings->verbose;
	style.node_detail = MIN(style.node_detail, NODES_WITH_CPUS);
	return report_file(context, settings, &style);
}

static const struct command_option options[] = {
	OPTION('i', "input", "FILE", STRING, style.input,
	       "the recording, or - for a pipe (perf.data)"),
	OPTION(0, "stdio", NULL, FLAG, stdio, "print the report, even on a terminal"),
	OPTION(0, "json", NULL, FLAG, json, "print it as JSON"),
	OPTION(0, "html", "FILE", STRING, html, "write it as one web page"),
	OPTION(0, "stats", NULL, FLAG, style.totals_only, "only the statistics"),
	OPTION('d', "display", "tot|lcl|rmt|peer", CHOICE, display, "what ranks the lines"),
	OPTION('c', "coalesce", "KEYS", STRING, coalesce,
	       "split offsets by pid,tid,iaddr,dso (iaddr)"),
	OPTION('s', "sort", "COLUMNS", STRING, style.sort, "sort by these columns"),
	OPTION('F', "fields", "COLUMNS", STRING, style.fields,
	       "show these; +COLUMNS adds them, and `list` names all"),
	OPTION('N', "node-info", NULL, COUNT, style.node_detail,
	       "each node's CPU count and shares; twice, its CPUs"),
	OPTION('g', "call-graph", "STYLE", MAYBE_STRING, call_graph,
	       "how to draw call paths (graph,0.5,caller)"),
	OPTION(0, "show-all", NULL, FLAG, show_all, "list every line that was sampled"),
	OPTION(0, "double-cl", NULL, FLAG, double_line, "group by pairs of adjacent lines"),
	OPTION(0, "by-backing", NULL, FLAG, by_backing,
	       "group by backing memory, not as perf does"),
	OPTION(0, "no-source", NULL, FLAG, style.no_source, "look up no source lines"),
	OPTION(0, "full-symbols", NULL, FLAG, style.full_symbols, "do not shorten symbols"),
	OPTION(0, "symfs", "DIR", STRING, symfs, "look for binaries under this folder"),
	OPTION('k', "vmlinux", "FILE", STRING, vmlinux, "the recorded kernel's image"),
	OPTION('v', "verbose", NULL, COUNT, verbose, "also list accesses that only hit in a cache"),
	OPTION('f', "force", NULL, FLAG, force,
	       "accepted for perf's sake: any readable file is read"),
	OPTION(0, "stitch-lbr", NULL, FLAG, stitch_lbr,
	       "likewise: LBR call stacks are shown, not stitched"),
	{ 0 },
};

static const struct command c2c_report = {
	.name = "c2c report",
	.summary = "show the cache lines that a recorded program fought over",
	.usage = "[OPTIONS]",
	.description =
		"Reads a recording of `linesman c2c record` or `perf c2c record`. Says for each\n"
		"contended line whether the sharing is false or true, and names the variable,\n"
		"the fields, the threads and the source lines. perf's tables follow. On a\n"
		"terminal it opens a browser, where ? lists the keys.",
	.examples = "linesman c2c record -- ./server --bench && linesman c2c report\n"
		    "linesman c2c report -i perf.data --stdio -NN -c tid,iaddr\n"
		    "linesman c2c report --html contention.html",
	.options = options,
	.defaults = &(const struct settings){ .style.input = "perf.data",
					      .coalesce = "iaddr",
					      .call_graph = "",
					      .display = -1 },
	.settings_size = sizeof(struct settings),
	.run = run,
};
REGISTER(command, c2c_report);
