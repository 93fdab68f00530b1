/* The line table and the Pareto table as aligned text, for the plain report and the browser. */
#ifndef LINESMAN_COMMANDS_C2C_REPORT_TABLE_H
#define LINESMAN_COMMANDS_C2C_REPORT_TABLE_H

#include "commands/c2c_report/report.h"

struct cell_size {
	uint32_t length;
	uint32_t width;
};

struct table_row {
	struct subject subject;
	struct cell_size *cells; /* followed by their escaped texts, with nothing between */
	size_t excess; /* of their bytes over their columns */
};

struct table {
	const struct report *report;
	struct column_list columns;
	size_t *widths;
	struct table_row *rows;
	size_t row_count;
	bool has_stacks; /* some access in it does */
	struct cell *scratch; /* for the row that is being added */
	char **blocks; /* that hold the rows' cells */
	size_t block_count;
	size_t room; /* left at the start of the last */
};

/* How many bytes at the start of @text need no escaping, which is slow. */
static inline size_t plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

/* A row for each line of the report. */
struct table *line_table_new(const struct report *report);
/* A row for each access that is shown of the @count lines from @first on. */
struct table *access_table_new(const struct report *report, size_t first, size_t count);
void table_free(struct table *table);

/* Three lines: groups, headings and a rule. Each starts with its margin. */
void print_table_head(FILE *out, const struct table *table, const char *margins[3]);
void print_table_row(FILE *out, const struct table *table, size_t index, const char *margin);

#endif
