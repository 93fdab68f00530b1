/* The columns of the line table and of the Pareto table. Each is one row of a table in column.c. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_COLUMN_H
#define LINESMAN_COMMANDS_C2C_REPORT_COLUMN_H

#include <linesman/c2c.h>

struct report;

/* What a table's row is about: a line, or one access to it. */
struct subject {
	const struct report *report;
	size_t index; /* of the line, in the report's order */
	const struct lm_c2c_line *line;
	const struct lm_c2c_access *access; /* or NULL */
};

enum column_use {
	FOR_LINES = 1 << 0,
	FOR_ACCESSES = 1 << 1,
	WITH_HARDWARE = 1 << 2,
	WITH_INFERRED = 1 << 3,
};

/* Counts, shares and cycles sort from the largest, and the rest from the smallest. */
enum column_kind {
	COLUMN_COUNT,
	COLUMN_PERCENT, /* in hundredths of a percent */
	COLUMN_ID,
	COLUMN_ADDRESS,
	COLUMN_TEXT,
	COLUMN_LIST, /* text, but aligned as numbers are */
};

struct column {
	const char *name; /* for --fields and --sort; perf's, where it has the column */
	const char *group; /* the upper heading, which neighbours may share */
	const char *heading;
	unsigned int width; /* the least */
	unsigned int use; /* enum column_use */
	enum column_kind kind;
	uint64_t (*number)(const struct subject *subject, int argument);
	int argument;
	char *(*text)(const struct subject *subject); /* allocated, and not escaped */
};

struct column_list {
	const struct column **columns;
	size_t count;
};

/* NULL past the last. */
const struct column *column_at(size_t index);

/* Appends the columns of a comma-separated list that have one of @tables (enum column_use). */
int column_list_add(struct column_list *list, const char *names, enum lm_c2c_evidence evidence,
		    unsigned int tables, struct lm_error *err);

/* Writes backwards from @end. A large report has a million numbers, and printf() shows there. */
static inline char *spell_number(char *end, uint64_t number, unsigned int base, int least_digits)
{
	for (; number || least_digits > 0; least_digits--, number /= base)
		*--end = "0123456789abcdef"[number % base];
	return end;
}

/* Room for a cell's text. A number needs no allocation. */
struct cell {
	const char *text;
	size_t length;
	size_t width; /* for a table to set */
	char digits[32];
	char *words;
};

/* Gives @cell its raw text, which lasts until cell_release(). */
void cell_fill(struct cell *cell, const struct column *column, const struct subject *subject);
void cell_release(struct cell *cell);

/* Negative when @left comes first. */
int column_compare(const struct column *column, const struct subject *left,
		   const struct subject *right);

/* A cell's sources of text, in column_text.c. Free each with free(). */
char *sharing_text(const struct subject *subject);
char *variable_text(const struct subject *subject);
char *field_text(const struct subject *subject);
char *data_nodes_text(const struct subject *subject);
char *thread_text(const struct subject *subject);
char *threads_text(const struct subject *subject);
char *cpus_text(const struct subject *subject);
char *symbol_text(const struct subject *subject);
char *binary_text(const struct subject *subject);
char *source_text(const struct subject *subject);
char *cpu_nodes_text(const struct subject *subject);

#endif
