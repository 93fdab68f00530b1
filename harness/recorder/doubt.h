/* What keeps a recording from showing that nothing is contended, for reports and checks alike. */
#ifndef LINESMAN_RECORDER_DOUBT_H
#define LINESMAN_RECORDER_DOUBT_H

#include <linesman/c2c.h>

enum doubt {
	DOUBT_NONE,
	DOUBT_BLIND, /* the hardware cannot show a transfer */
	DOUBT_TRUNCATED,
	DOUBT_MOSTLY_LOST, /* the kernel dropped more than it delivered */
	DOUBT_TOO_SHORT,
	DOUBT_TOOK_TURNS,
	DOUBT_UNSEEN_CODE, /* see unseen_share() */
	DOUBT_UNCOUNTED, /* see uncounted_transfers() */
};

/* The first that applies. */
enum doubt find_doubt(const struct lm_c2c_totals *totals);

/* The part of the CPU time that went to undecoded or generated code. */
double unseen_share(const struct lm_c2c_totals *totals);

/* Loads that another core's cache served, by the exact classification. */
uint64_t count_transfers(const struct lm_c2c_stats *stats);

/* Those that perf's counters drop, on lines that they therefore do not take for shared. */
uint64_t uncounted_transfers(const struct lm_c2c_totals *totals);

#endif
