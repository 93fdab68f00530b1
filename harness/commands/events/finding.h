/* What an event's counts over the sweep's benchmarks say that it measures. */
#ifndef LINESMAN_COMMANDS_EVENTS_FINDING_H
#define LINESMAN_COMMANDS_EVENTS_FINDING_H

#include <linesman/base.h>

/* One region of a benchmark. Those of one quantity, and within it of one way, are neighbours. */
struct sweep_point {
	char quantity[32];
	char way[32];
	int level; /* tries of the same level are neighbours too */
	double amount;
};

enum sweep_verdict {
	SWEEP_TRACKS, /* it follows a quantity, however that comes about */
	SWEEP_PARTIAL, /* it follows one way of causing a quantity, and not the other */
	SWEEP_IDLE, /* it counts a few in passing, whatever the amounts */
	SWEEP_NOISY, /* it counts, and follows nothing */
	SWEEP_DEAD, /* it stayed 0 */
	SWEEP_UNAVAILABLE,
};

struct sweep_fit {
	const char *quantity;
	const char *way; /* NULL for all */
	struct lm_line_fit line;
	bool follows;
};

struct finding {
	enum sweep_verdict verdict;
	struct sweep_fit best; /* when it tracks, or is partial */
	struct sweep_fit *fits; /* one for each quantity; free it with free() */
	size_t fit_count;
};

/* @counts has one for each of @points, which must outlive the finding. */
struct finding judge_counts(const struct sweep_point *points, const double *counts, size_t count);

#endif
