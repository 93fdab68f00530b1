/* A line's accesses regrouped by thread: who reads and writes which bytes. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_USAGE_H
#define LINESMAN_COMMANDS_C2C_REPORT_USAGE_H

#include <linesman/c2c.h>

/* What one thread does at one offset. */
struct touch {
	const struct lm_c2c_thread *thread; /* for its ids and its name */
	const struct lm_c2c_access *access; /* the one that shows it best: a write, if any */
	unsigned int size;
	uint64_t reads;
	uint64_t writes;
	bool contends;
};

struct usage {
	struct touch *touches; /* by tid, then by offset */
	size_t count;
};

struct usage line_usage(const struct lm_c2c_line *line);
void usage_release(struct usage *usage);
#define AUTO_USAGE __attribute__((cleanup(usage_release))) struct usage

/* How many touches from @first on are of the same thread. */
size_t usage_thread_span(const struct usage *usage, size_t first);

#endif
