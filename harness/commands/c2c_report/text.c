/* The plain report: findings first, then perf's blocks and tables in perf's layout. */
#include "base/escape.h"
#include "base/memory.h"
#include "commands/c2c_report/finding.h"
#include "commands/c2c_report/statistics.h"
#include "commands/c2c_report/table.h"
#include "commands/c2c_report/verdict.h"
#include "helper_thread.h"
#include "input/json_fields.h"

#include <inttypes.h>
#include <string.h>

#define PAGE_WIDTH 100
/* With so many accesses, their table is worth making on a second thread. */
#define MANY_ACCESSES 1000
#define BANNER "================================================="
#define RULE "  ----------------------------------------------------------------------\n"

DEFINE_AUTO(finding);
DEFINE_AUTO(report_verdict);
DEFINE_AUTO(table);

/* Breaks at spaces, or anywhere in a word that is longer than a line. Counts bytes, to be safe. */
static void print_wrapped(FILE *out, const char *first, const char *rest, const char *raw)
{
	AUTOFREE char *escaped = raw[plain_length(raw)] ? escape_text(raw) : NULL;
	const char *text = escaped ?: raw;

	for (const char *margin = first; *text; margin = rest) {
		size_t room = PAGE_WIDTH - strlen(margin), length = strnlen(text, room + 1);

		if (length > room) {
			const char *space = memrchr(text, ' ', length);

			length = space && space > text ? (size_t)(space - text) : room;
			while ((text[length] & 0xc0) == 0x80)
				length--;
		}
		fprintf(out, "%s%.*s\n", margin, (int)length, text);
		text += length + (text[length] == ' ');
	}
}

void print_verdict(FILE *out, const struct report *report)
{
	AUTO(report_verdict) *verdict = report_verdict_new(report);
	const json_t *caveat;
	size_t index;

	print_wrapped(out, "", "", verdict->headline);
	print_wrapped(out, "", "  ", verdict->evidence);
	json_array_foreach(verdict->caveats, index, caveat)
		print_wrapped(out, "Note: ", "      ", json_string_value(caveat));
}

/* Takes @worded over. */
static void print_finding(FILE *out, const char *number, struct finding *worded)
{
	AUTO(finding) *finding = worded;

	print_wrapped(out, number, "      ", finding->title);
	for (size_t i = 0; i < finding->statement_count; i++)
		print_wrapped(out, "    ", "      ", finding->statements[i]);
	for (size_t i = 0; i < json_array_size(finding->origins); i++)
		print_wrapped(out, "    ", "      ",
			      json_string_value(json_array_get(finding->origins, i)));
	if (finding->remedy)
		print_wrapped(out, "    => ", "       ", finding->remedy);
	for (char *rest = finding->proposal; rest && *rest;) {
		AUTOFREE char *line = escape_text(strsep(&rest, "\n"));

		fprintf(out, "         %s\n", line);
	}
}

static void print_cause(FILE *out, const struct report *report, const struct lm_c2c_finding *cause)
{
	AUTOFREE char *number = xasprintf("#%-2zu ", cause->rank);

	print_finding(out, number, finding_new(report->totals, cause));
}

void print_findings(FILE *out, const struct report *report)
{
	for (size_t rank = 0; rank < report->finding_count; rank++) {
		fputc('\n', out);
		print_cause(out, report, report->findings[rank]);
	}
}

void print_finding_of_line(FILE *out, const struct report *report, size_t index)
{
	const struct lm_c2c_line *line = report->lines[index];

	if (line->finding)
		print_cause(out, report, line->finding);
	else
		print_finding(out, "    ", line_finding_new(report->totals, line));
}

static void print_banner(FILE *out, const char *title)
{
	int margin = (int)(strlen(BANNER) - strlen(title)) / 2;

	fprintf(out, "\n" BANNER "\n%*s%s\n" BANNER "\n", margin, "", title);
}

void print_statistics(FILE *out, const struct report *report)
{
	json_auto_t *blocks = statistics_blocks(report);
	const json_t *block, *row;
	size_t i, j;

	json_array_foreach(blocks, i, block) {
		print_banner(out, string_at(block, "title"));
		json_array_foreach(json_object_get(block, "rows"), j, row)
			fprintf(out, "  %-34s: %s\n", string_at(row, "label"),
				string_at(row, "value"));
	}
}

static void print_line_table(FILE *out, const struct report *report)
{
	AUTO(table) *table = line_table_new(report);

	print_banner(out, "Shared Data Cache Line Table");
	fputs("#\n", out);
	print_table_head(out, table, (const char *[]){ "# ", "# ", "# " });
	fputs("#\n", out);
	for (size_t row = 0; row < table->row_count; row++)
		print_table_row(out, table, row, "  ");
}

/* What the percentages in the rows below it are percentages of. */
static void print_line_heading(FILE *out, const struct report *report, size_t index)
{
	const struct lm_c2c_line *line = report->lines[index];
	bool peer = report->totals->display == LM_C2C_DISPLAY_PEER;
	const enum lm_c2c_counter counters[] = {
		peer ? LM_C2C_RMT_PEER : LM_C2C_RMT_HITM,
		peer ? LM_C2C_LCL_PEER : LM_C2C_LCL_HITM,
		LM_C2C_ST_L1HIT,
		LM_C2C_ST_L1MISS,
		LM_C2C_ST_NA,
	};

	fprintf(out, RULE "  %5zu", index);
	for (size_t i = 0; !is_inferred(report->totals) && i < ARRAY_SIZE(counters); i++)
		fprintf(out, "  %7" PRIu64, lm_c2c_count(line->stats, counters[i]));
	fprintf(out, "  %*s0x%" PRIx64 "\n" RULE, __builtin_clzll(line->address | 1) / 4, "",
		line->address);
}

static void print_pareto(FILE *out, const struct table *table)
{
	const struct report *report = table->report;
	size_t row = 0;

	print_banner(out, "Shared Cache Line Distribution Pareto");
	fputs("#\n", out);
	print_table_head(out, table, (const char *[]){ "#        ", "#   Num  ", "# .....  " });
	fputs("#\n", out);
	for (size_t index = 0; index < report->line_count; index++) {
		print_line_heading(out, report, index);
		for (; row < table->row_count && table->rows[row].subject.index == index; row++) {
			print_table_row(out, table, row, "         ");
			if (table->has_stacks)
				print_call_graph(out, table->rows[row].subject.access,
						 &report->style.call_graph, "            | ");
		}
		fputc('\n', out);
	}
}

static void *make_pareto(void *argument)
{
	const struct report *report = argument;

	return access_table_new(report, 0, report->line_count);
}

static bool has_many_accesses(const struct report *report)
{
	size_t count = 0;

	for (size_t index = 0; index < report->line_count; index++)
		count += report->lines[index]->access_count;
	return count >= MANY_ACCESSES;
}

void print_report(FILE *out, const struct report *report)
{
	bool has_tables =
		!report->style.totals_only && (!is_inferred(report->totals) || report->line_count);
	pthread_t helper;
	bool helped = has_tables && has_many_accesses(report) &&
		      start_helper_thread(&helper, make_pareto, (void *)report);
	void *pareto;

	print_verdict(out, report);
	print_findings(out, report);
	print_statistics(out, report);
	if (!has_tables)
		return;
	print_line_table(out, report);
	if (helped)
		pthread_join(helper, &pareto);
	else
		pareto = make_pareto((void *)report);
	print_pareto(out, pareto);
	table_free(pareto);
}
