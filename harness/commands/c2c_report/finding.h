/* One cause of contention in a few sentences: what it is, who does what to it, and the remedy. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_FINDING_H
#define LINESMAN_COMMANDS_C2C_REPORT_FINDING_H

#include "commands/c2c_report/report.h"

#include <jansson.h>

#define FINDING_STATEMENT_LIMIT 6

/* The texts hold names as raw bytes. */
struct finding {
	char *title; /* "false sharing on `stats` (struct counters, stats.c:12), 61% of CPU time" */
	/* "thread 7 writes `stats.hits` at a.c:40". One more may speak of the whole. */
	char *statements[FINDING_STATEMENT_LIMIT + 1];
	size_t statement_count;
	json_t *origins; /* sentences: where its heap objects were allocated, or why that is unknown
			  */
	char *remedy; /* may be NULL */
	char *proposal; /* the struct laid out anew, as lines of source; may be NULL */
};

struct finding *finding_new(const struct lm_c2c_totals *totals, const struct lm_c2c_finding *cause);
/* The same for one line by itself, contended or not. */
struct finding *line_finding_new(const struct lm_c2c_totals *totals,
				 const struct lm_c2c_line *line);
void finding_free(struct finding *finding);

#endif
