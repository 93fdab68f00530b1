/*
 * A c2c report, ready to be shown: lines in order, columns chosen, findings worded. The renderers
 * (text.c, json.c, html.c, browser.c) lay this out and work out nothing themselves.
 */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_REPORT_H
#define LINESMAN_COMMANDS_C2C_REPORT_REPORT_H

#include "commands/c2c_report/call_graph.h"
#include "commands/c2c_report/column.h"
#include "output/file.h"

#include <stdio.h>

/* What the node column shows. Each -N is one more. */
enum node_detail {
	NODES_BY_ID,
	NODES_WITH_SHARES,
	NODES_WITH_CPUS,
};

struct report_style {
	const char *input;
	const char *fields; /* column names, or NULL for the default; a leading '+' adds to it */
	const char *sort; /* column names, or NULL */
	unsigned int coalesce; /* enum lm_c2c_coalesce */
	int node_detail; /* enum node_detail */
	bool full_symbols;
	bool no_source;
	bool totals_only;
	bool all_accesses; /* also those that perf's Pareto table leaves out */
	struct call_graph_style call_graph;
};

struct report {
	const struct lm_c2c_totals *totals;
	const struct lm_c2c_verdict *verdict;
	struct report_style style;
	const struct lm_c2c_finding **findings;
	size_t finding_count;
	const struct lm_c2c_line **lines;
	size_t line_count;
	struct column_list line_columns;
	struct column_list access_columns;
	struct column_list sort_keys;
};

/* Fails on a column that does not exist, or that this kind of evidence does not have. */
int report_new(const struct lm_c2c *c2c, const struct report_style *style, struct report **report,
	       struct lm_error *err);
void report_free(struct report *report);

/* Puts the lines in order of @key; NULL is the order that the report began with. */
void report_sort(struct report *report, const struct column *key);

/* The accesses that the tables show for a line, in order, ending with NULL. Free it with free(). */
const struct lm_c2c_access **report_accesses(const struct report *report, size_t index);

static inline bool is_inferred(const struct lm_c2c_totals *totals)
{
	return totals->evidence == LM_C2C_INFERRED;
}

/* text.c: the whole plain report, and the parts of it that the browser shows too. */
void print_report(FILE *out, const struct report *report);
void print_verdict(FILE *out, const struct report *report);
void print_statistics(FILE *out, const struct report *report);
void print_findings(FILE *out, const struct report *report);
/* The finding that the line at @index is part of, or else what there is to say of the line. */
void print_finding_of_line(FILE *out, const struct report *report, size_t index);

/* json.c */
void print_report_json(FILE *out, const struct report *report);

/* html.c. @path is replaced atomically. */
int write_report_html(struct lm_output *page, const struct report *report, struct lm_error *err);

/* browser.c. Returns false, having shown nothing, when the terminal cannot be driven. */
bool browse_report(struct report *report);

#endif
