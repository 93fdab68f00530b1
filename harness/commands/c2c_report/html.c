/* The view behind templates/c2c.html. */
#include "base/escape.h"
#include "base/memory.h"
#include "commands/c2c_report/drawing.h"
#include "commands/c2c_report/finding.h"
#include "commands/c2c_report/statistics.h"
#include "commands/c2c_report/verdict.h"
#include "output/template.h"

#include <string.h>

/* What keeps a page readable, and a browser quick. The plain report has everything. */
#define DRAWN_LINES 50

DEFINE_AUTO(finding);
DEFINE_AUTO(report_verdict);

#define SET json_object_set_new
#define PUSH json_array_append_new

static json_t *table_view(const struct column_list *list)
{
	json_t *headings = json_array();

	for (size_t i = 0; i < list->count; i++)
		PUSH(headings, json_pack("{ss ss sb}", "group", list->columns[i]->group, "heading",
					 list->columns[i]->heading, "words",
					 list->columns[i]->kind == COLUMN_TEXT));
	return json_pack("{so s[]}", "headings", headings, "rows");
}

static void add_table_row(json_t *table, const struct column_list *list, struct subject subject)
{
	json_t *cells = json_array();
	AUTOFREE char *graph = NULL;
	size_t length;
	FILE *out = xmemstream(&graph, &length);

	for (size_t i = 0; i < list->count; i++) {
		__attribute__((cleanup(cell_release))) struct cell cell;

		cell_fill(&cell, list->columns[i], &subject);
		PUSH(cells, json_pack("{so sb}", "text", json_text(cell.text), "words",
				      list->columns[i]->kind == COLUMN_TEXT));
	}
	if (subject.access)
		print_call_graph(out, subject.access, &subject.report->style.call_graph, "");
	fclose(out);
	PUSH(json_object_get(table, "rows"),
	     json_pack("{so so si}", "cells", cells, "graph", json_text(graph), "columns",
		       (int)list->count));
}

/* A line that has a finding stands for all of it. */
static json_t *line_view(const struct report *report, size_t index)
{
	const struct lm_c2c_line *line = report->lines[index];
	AUTO(finding) *finding = line->finding ? finding_new(report->totals, line->finding)
					       : line_finding_new(report->totals, line);
	AUTOFREE const struct lm_c2c_access **accesses = report_accesses(report, index);
	json_t *statements = json_array(), *table = table_view(&report->access_columns);
	json_t *view = json_object();

	SET(view, "index", json_integer(index));
	if (line->finding)
		SET(view, "number", json_sprintf("#%zu", line->finding->rank));
	SET(view, "sharing", json_string(lm_c2c_sharing_name(line->sharing)));
	SET(view, "address", json_address(line->address));
	SET(view, "finding", sentence_view(finding->title));
	SET(view, "statements", statements);
	SET(view, "remedy", sentence_view(finding->remedy));
	SET(view, "proposal", json_text(finding->proposal));
	SET(view, "table", table);
	for (size_t i = 0; i < finding->statement_count; i++)
		PUSH(statements, json_pack("{so}", "parts", sentence_view(finding->statements[i])));
	for (size_t i = 0; i < json_array_size(finding->origins); i++)
		PUSH(statements, json_pack("{so}", "parts",
					   sentence_view(json_string_value(
						   json_array_get(finding->origins, i)))));
	for (size_t i = 0; accesses[i]; i++)
		add_table_row(table, &report->access_columns,
			      (struct subject){ report, index, line, accesses[i] });
	add_drawing(view, report->totals, line);
	return view;
}

static const char *tone_of(const struct lm_c2c_verdict *verdict)
{
	if (verdict->outcome == LM_C2C_CLEAN)
		return "pass";
	return verdict->false_sharing_lines ? "fail" : "inconclusive";
}

static void add_verdict(json_t *view, const struct report *report)
{
	AUTO(report_verdict) *verdict = report_verdict_new(report);
	json_t *caveats = json_array(), *caveat;
	size_t index;

	json_array_foreach(verdict->caveats, index, caveat)
		PUSH(caveats, json_pack("{so}", "parts", sentence_view(json_string_value(caveat))));
	SET(view, "tone", json_string(tone_of(report->verdict)));
	SET(view, "headline", json_text(verdict->headline));
	SET(view, "evidence", json_text(verdict->evidence));
	SET(view, "caveats", caveats);
}

/* A card for each finding, and then for each line that is part of none. */
static json_t *cards_view(const struct report *report)
{
	AUTOFREE size_t *indices = xcalloc(report->line_count + 1, sizeof(*indices));
	json_t *cards = json_array();

	for (size_t index = 0; index < report->line_count; index++)
		indices[report->lines[index]->rank] = index;
	for (size_t rank = 0; rank < MIN(report->finding_count, DRAWN_LINES); rank++)
		PUSH(cards, line_view(report, indices[report->findings[rank]->lines[0]->rank]));
	for (size_t index = 0; index < report->line_count; index++)
		if (!report->lines[index]->finding && json_array_size(cards) < DRAWN_LINES)
			PUSH(cards, line_view(report, index));
	return cards;
}

static void add_lines(json_t *view, const struct report *report)
{
	json_t *table = table_view(&report->line_columns);
	size_t drawn = MIN(report->line_count, DRAWN_LINES);

	for (size_t index = 0; index < drawn; index++)
		add_table_row(table, &report->line_columns,
			      (struct subject){ report, index, report->lines[index], NULL });
	SET(view, "lines", cards_view(report));
	SET(view, "line_table", table);
	if (drawn < report->line_count)
		SET(view, "more_lines", json_integer(report->line_count - drawn));
}

int write_report_html(struct lm_output *page, const struct report *report, struct lm_error *err)
{
	const struct lm_c2c_totals *totals = report->totals;
	json_auto_t *view = json_object();

	SET(view, "title", json_string("c2c report"));
	SET(view, "subtitle", json_text(report->style.input));
	SET(view, "line_size", json_integer(totals->line_size));
	SET(view, "seconds", json_real(totals->seconds));
	SET(view, "statistics", statistics_blocks(report));
	add_verdict(view, report);
	add_lines(view, report);
	return template_render(lm_output_stream(page), "c2c.html", view, err)
		       ?: lm_output_commit(page, err);
}
