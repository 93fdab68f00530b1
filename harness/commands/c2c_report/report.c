/* Which columns a report has, and the order of its lines and accesses. */
#include "commands/c2c_report/report.h"

#include "base/memory.h"

DEFINE_AUTO(report);

static char *default_line_columns(const struct lm_c2c_totals *totals)
{
	static const char *const metric[] = {
		[LM_C2C_DISPLAY_TOTAL] = "percent_hitm,tot_hitm,lcl_hitm,rmt_hitm",
		[LM_C2C_DISPLAY_LOCAL] = "percent_lcl,tot_hitm,lcl_hitm,rmt_hitm",
		[LM_C2C_DISPLAY_REMOTE] = "percent_rmt,tot_hitm,lcl_hitm,rmt_hitm",
		[LM_C2C_DISPLAY_PEER] = "percent_peer,tot_peer,lcl_peer,rmt_peer",
	};

	if (is_inferred(totals))
		return xstrdup(
			"cl_idx,dcacheline,cpu_time,share,reads,writes,locks,sharing,object");
	return xasprintf("cl_idx,dcacheline,dcacheline_node,dcacheline_count,%s,"
			 "tot_recs,tot_loads,tot_stores,stores_l1hit,stores_l1miss,stores_na,"
			 "ld_fbhit,ld_l1hit,ld_l2hit,ld_lclhit,ld_lclhitm,ld_rmthit,ld_rmthitm,"
			 "dram_lcl,dram_rmt",
			 metric[totals->display]);
}

static char *default_access_columns(const struct report *report)
{
	unsigned int by = report->style.coalesce;
	bool peer = report->totals->display == LM_C2C_DISPLAY_PEER;
	const char *pid = by & LM_C2C_BY_PID ? "pid" : "", *tid = by & LM_C2C_BY_TID ? "tid" : "";
	const char *source = by & LM_C2C_BY_IADDR && !report->style.no_source ? "srcline" : "";
	const char *symbol = by & LM_C2C_BY_IADDR ? "symbol" : "";

	if (is_inferred(report->totals))
		return xasprintf(
			"percent_time,offset,size,reads,writes,field,%s,%s,cpus,%s,%s,%s,%s", pid,
			*tid ? tid : "threads", source, symbol, by & LM_C2C_BY_DSO ? "dso" : "",
			report->style.node_detail ? "node" : "");
	return xasprintf("%s,percent_stores_l1hit,percent_stores_l1miss,percent_stores_na,"
			 "offset,offset_node,offset_count,%s,%s,%s,%s,mean_load,tot_recs,cpucnt,"
			 "%s,%s,%s,node",
			 peer ? "percent_rmt_peer,percent_lcl_peer"
			      : "percent_rmt_hitm,percent_lcl_hitm",
			 pid, tid, by & LM_C2C_BY_IADDR ? "iaddr" : "",
			 peer ? "mean_rmt_peer,mean_lcl_peer" : "mean_rmt,mean_lcl", symbol,
			 by & (LM_C2C_BY_IADDR | LM_C2C_BY_DSO) ? "dso" : "", source);
}

/* A table of which --fields names no column keeps its own. */
static int choose_columns(const struct report *report, struct column_list *list, char *defaults,
			  enum column_use table, struct lm_error *err)
{
	enum lm_c2c_evidence evidence = report->totals->evidence;
	const char *fields = report->style.fields ?: "";
	bool adding = *fields == '+';
	int result = adding ? column_list_add(list, defaults, evidence, table, err) : 0;

	result = result ?: column_list_add(list, fields + adding, evidence, table, err);
	if (!result && !list->count)
		result = column_list_add(list, defaults, evidence, table, err);
	free(defaults);
	return result;
}

int report_new(const struct lm_c2c *c2c, const struct report_style *style, struct report **report,
	       struct lm_error *err)
{
	AUTO(report) *made = xcalloc(1, sizeof(*made));
	int result;

	made->totals = lm_c2c_totals(c2c);
	made->verdict = lm_c2c_verdict(c2c);
	made->style = *style;
	for (const struct lm_c2c_finding *next; (next = lm_c2c_finding(c2c, made->finding_count));)
		*APPEND(made->findings, made->finding_count) = next;
	while (lm_c2c_line(c2c, made->line_count))
		made->line_count++;
	made->lines = xcalloc(made->line_count + 1, sizeof(*made->lines));
	for (size_t rank = 0; rank < made->line_count; rank++)
		made->lines[rank] = lm_c2c_line(c2c, rank);
	result = choose_columns(made, &made->line_columns, default_line_columns(made->totals),
				FOR_LINES, err) ?:
		 choose_columns(made, &made->access_columns, default_access_columns(made),
				FOR_ACCESSES, err) ?:
		 column_list_add(&made->sort_keys, style->sort ?: "", made->totals->evidence,
				 FOR_LINES | FOR_ACCESSES, err);
	if (result)
		return result;
	report_sort(made, NULL);
	*report = TAKE(made);
	return 0;
}

void report_free(struct report *report)
{
	if (!report)
		return;
	free(report->findings);
	free(report->lines);
	free(report->line_columns.columns);
	free(report->access_columns.columns);
	free(report->sort_keys.columns);
	free(report);
}

struct line_order {
	const struct report *report;
	struct column_list keys;
};

static int compare_lines(const void *a, const void *b, void *user)
{
	const struct line_order *order = user;
	const struct lm_c2c_line *first = *(struct lm_c2c_line *const *)a;
	const struct lm_c2c_line *second = *(struct lm_c2c_line *const *)b;
	struct subject left = { order->report, first->rank, first, NULL };
	struct subject right = { order->report, second->rank, second, NULL };
	int result = 0;

	for (size_t i = 0; !result && i < order->keys.count; i++) {
		if (order->keys.columns[i]->use & FOR_LINES)
			result = column_compare(order->keys.columns[i], &left, &right);
	}
	return result ?: COMPARE(first->rank, second->rank);
}

void report_sort(struct report *report, const struct column *key)
{
	struct line_order order = { report,
				    key ? (struct column_list){ &key, 1 } : report->sort_keys };

	qsort_r(report->lines, report->line_count, sizeof(*report->lines), compare_lines, &order);
}

/* Compares two indexes into a line's accesses, by the keys that only accesses have. */
static int compare_accesses(const void *a, const void *b, void *user)
{
	size_t first = *(const size_t *)a, second = *(const size_t *)b;
	struct subject left = *(const struct subject *)user, right = left;
	const struct column_list *keys = &left.report->sort_keys;
	int result = 0;

	left.access = left.line->accesses[first];
	right.access = left.line->accesses[second];
	for (size_t i = 0; !result && i < keys->count; i++) {
		if (!(keys->columns[i]->use & FOR_LINES))
			result = column_compare(keys->columns[i], &left, &right);
	}
	return result ?: COMPARE(first, second);
}

const struct lm_c2c_access **report_accesses(const struct report *report, size_t index)
{
	const struct lm_c2c_line *line = report->lines[index];
	const struct lm_c2c_access **accesses = xcalloc(line->access_count + 1, sizeof(*accesses));
	AUTOFREE size_t *order = xcalloc(line->access_count + 1, sizeof(*order));
	size_t count = 0;

	for (size_t i = 0; i < line->access_count; i++) {
		if (line->accesses[i]->in_pareto || report->style.all_accesses)
			order[count++] = i;
	}
	qsort_r(order, count, sizeof(*order), compare_accesses,
		&(struct subject){ report, index, line, NULL });
	for (size_t i = 0; i < count; i++)
		accesses[i] = line->accesses[order[i]];
	return accesses;
}
