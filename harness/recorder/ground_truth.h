/*
 * What a workload says of itself, one statement to a line:
 *
 *   object NAME ADDRESS SIZE                     value NAME NUMBER      begin
 *   thread NAME TID CPU                          unmet REASON           end
 *   touch THREAD OBJECT OFFSET SIZE r|w COUNT    skip REASON
 *   matrix NAME ROW COLUMN NANOSECONDS
 *
 * Lines of other kinds are kept as words, for the probes that know them.
 */
#ifndef LINESMAN_RECORDER_GROUND_TRUTH_H
#define LINESMAN_RECORDER_GROUND_TRUTH_H

#include <linesman/base.h>

#include <sys/types.h>

struct truth_object {
	const char *name;
	uint64_t address;
	uint64_t size;
};

struct truth_thread {
	const char *name;
	pid_t tid;
	int cpu; /* -1 when it is not pinned */
};

struct truth_touch {
	const char *thread;
	const char *object;
	uint64_t offset;
	uint64_t size;
	bool writes;
	uint64_t count;
};

struct truth_value {
	const char *name;
	double value;
};

struct truth_cell {
	const char *matrix;
	const char *row;
	const char *column;
	double value;
};

struct truth_line {
	char *text; /* as it was sent, without the newline */
	char **words; /* the first is its kind; ends with NULL */
	size_t word_count;
};

/* Each array is in the order stated, and moves when a line is added. Strings do not move. */
struct ground_truth {
	struct truth_line *lines; /* of every kind */
	size_t line_count;
	struct truth_object *objects;
	size_t object_count;
	struct truth_thread *threads;
	size_t thread_count;
	struct truth_touch *touches;
	size_t touch_count;
	struct truth_value *values;
	size_t value_count;
	struct truth_cell *cells;
	size_t cell_count;
	const char *unmet; /* the first such reason, or NULL */
	const char *skip; /* likewise: the machine lacks something that the workload needs */
	size_t regions; /* how many begin lines there were */
};

struct ground_truth *ground_truth_new(void);
void ground_truth_free(struct ground_truth *truth);

/* Adds one line. A probe that runs no workload may state its own truth so. */
int ground_truth_add(struct ground_truth *truth, struct lm_error *err, const char *format, ...)
	LM_PRINTF(3, 4);

int ground_truth_load(const char *path, struct ground_truth **truth, struct lm_error *err);
int ground_truth_save(const struct ground_truth *truth, const char *path, struct lm_error *err);

/* The last one stated that matches, or NULL. */
const struct truth_object *ground_truth_object(const struct ground_truth *truth, const char *name);
const struct truth_thread *ground_truth_thread_of(const struct ground_truth *truth, pid_t tid);

/* The last value of that name, or NAN. Expectations see it as truth.NAME. */
double ground_truth_value(const struct ground_truth *truth, const char *name);

#endif
