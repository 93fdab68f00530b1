#include "commands/c2c_report/table.h"

#include "base/escape.h"
#include "base/memory.h"

#include <string.h>

#define GAP 2
#define BLOCK_SIZE (64 << 10)

/* The columns that valid UTF-8 takes, with one for each character. */
static size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

static const char *heading_of(const struct table *table, size_t index)
{
	const struct column *column = table->columns.columns[index];
	const struct report *report = table->report;

	if (column->text != cpu_nodes_text || !report->style.node_detail)
		return column->heading;
	if (report->style.node_detail == NODES_WITH_CPUS)
		return "Node{cpu list}";
	if (is_inferred(report->totals))
		return "Node{cpus %time %stores}";
	return report->totals->display == LM_C2C_DISPLAY_PEER ? "Node{cpus %peers %stores}"
							      : "Node{cpus %hitms %stores}";
}

/* How many columns from @first on stand under one group. perf repeats "Total" over each. */
static size_t span_of(const struct table *table, size_t first)
{
	const struct column **columns = table->columns.columns;
	const char *group = columns[first]->group;
	size_t span = 1;

	while (*group && strcmp(group, "Total") != 0 && first + span < table->columns.count &&
	       !strcmp(columns[first + span]->group, group))
		span++;
	return span;
}

static struct table *table_new(const struct report *report, struct column_list columns)
{
	struct table *table = xcalloc(1, sizeof(*table));

	table->report = report;
	table->columns = columns;
	table->scratch = xcalloc(columns.count, sizeof(*table->scratch));
	table->widths = xcalloc(columns.count, sizeof(*table->widths));
	for (size_t i = 0; i < columns.count; i++)
		table->widths[i] = MAX(columns.columns[i]->width, strlen(heading_of(table, i)));
	for (size_t i = 0; i < columns.count; i += span_of(table, i)) {
		if (span_of(table, i) == 1)
			table->widths[i] = MAX(table->widths[i], strlen(columns.columns[i]->group));
	}
	return table;
}

/* Returns the columns that the text takes. */
static size_t escape_cell(struct cell *cell)
{
	char *escaped;

	if (!cell->words || plain_length(cell->words) == cell->length)
		return cell->length;
	cell->text = escaped = escape_text(cell->words);
	free(cell->words);
	cell->words = escaped;
	cell->length = strlen(escaped);
	return text_width(escaped);
}

/* On a second thread, a malloc() for each row would keep waiting for the first one's. */
static struct cell_size *take_room(struct table *table, size_t size)
{
	size = roundup(size, sizeof(struct cell_size));
	if (!table->block_count || size > table->room) {
		table->room = MAX(size, BLOCK_SIZE);
		*APPEND(table->blocks, table->block_count) = xmalloc(table->room);
	}
	table->room -= size;
	return (void *)(table->blocks[table->block_count - 1] + table->room);
}

static void add_row(struct table *table, struct subject subject)
{
	const size_t count = table->columns.count;
	struct cell *cells = table->scratch;
	struct table_row *row = APPEND(table->rows, table->row_count);
	size_t size = 0;
	char *at;

	for (size_t i = 0; i < count; i++) {
		cell_fill(&cells[i], table->columns.columns[i], &subject);
		cells[i].width = escape_cell(&cells[i]);
		table->widths[i] = MAX(table->widths[i], cells[i].width);
		row->excess += cells[i].length - cells[i].width;
		size += cells[i].length;
	}
	table->has_stacks |= subject.access && subject.access->stack_count;
	row->subject = subject;
	row->cells = take_room(table, count * sizeof(*row->cells) + size);
	at = (char *)&row->cells[count];
	for (size_t i = 0; i < count; i++) {
		row->cells[i] = (struct cell_size){ cells[i].length, cells[i].width };
		at = mempcpy(at, cells[i].text, cells[i].length);
		cell_release(&cells[i]);
	}
}

struct table *line_table_new(const struct report *report)
{
	struct table *table = table_new(report, report->line_columns);

	for (size_t index = 0; index < report->line_count; index++)
		add_row(table, (struct subject){ report, index, report->lines[index], NULL });
	return table;
}

struct table *access_table_new(const struct report *report, size_t first, size_t count)
{
	struct table *table = table_new(report, report->access_columns);

	for (size_t index = first; index < first + count; index++) {
		AUTOFREE const struct lm_c2c_access **accesses = report_accesses(report, index);

		for (size_t i = 0; accesses[i]; i++)
			__builtin_prefetch(accesses[i]->stats);
		for (size_t i = 0; accesses[i]; i++)
			add_row(table, (struct subject){ report, index, report->lines[index],
							 accesses[i] });
	}
	return table;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	for (size_t i = 0; i < table->block_count; i++)
		free(table->blocks[i]);
	free(table->blocks);
	free(table->scratch);
	free(table->rows);
	free(table->widths);
	free(table);
}

static void repeat(FILE *out, char character, size_t count)
{
	while (count--)
		putc_unlocked(character, out);
}

static bool is_left_aligned(const struct table *table, size_t index)
{
	return table->columns.columns[index]->kind == COLUMN_TEXT;
}

/* Spaces are owed until something follows them, so that no line ends with any. */
static void put_cell(FILE *out, const struct table *table, size_t index, const char *text,
		     size_t *owed)
{
	bool left = is_left_aligned(table, index);
	size_t padding = table->widths[index] - text_width(text);

	*owed += left ? 0 : padding;
	if (*text) {
		repeat(out, ' ', *owed);
		fputs(text, out);
		*owed = 0;
	}
	*owed += (left ? padding : 0) + GAP;
}

static void print_groups(FILE *out, const struct table *table)
{
	size_t owed = 0;

	for (size_t first = 0, span; first < table->columns.count; first += span) {
		const char *group = table->columns.columns[first]->group;
		size_t width = 0, dashes;

		span = span_of(table, first);
		if (span == 1) {
			put_cell(out, table, first, group, &owed);
			continue;
		}
		for (size_t i = first; i < first + span; i++)
			width += table->widths[i] + (i > first ? GAP : 0);
		dashes = width - MIN(width, strlen(group) + 2);
		repeat(out, ' ', owed);
		repeat(out, '-', (dashes + 1) / 2);
		if (width >= strlen(group) + 2)
			fprintf(out, " %s ", group);
		else
			fprintf(out, "%*.*s", (int)width, (int)width, group);
		repeat(out, '-', dashes / 2);
		owed = GAP;
	}
}

void print_table_head(FILE *out, const struct table *table, const char *margins[3])
{
	size_t owed = 0;

	fputs(margins[0], out);
	print_groups(out, table);
	fprintf(out, "\n%s", margins[1]);
	for (size_t i = 0; i < table->columns.count; i++)
		put_cell(out, table, i, heading_of(table, i), &owed);
	fprintf(out, "\n%s", margins[2]);
	for (size_t i = 0; i < table->columns.count; i++) {
		repeat(out, ' ', i ? GAP : 0);
		repeat(out, '.', table->widths[i]);
	}
	fputc('\n', out);
}

/* A large report has tens of thousands of cells, which are laid over a line of spaces. */
void print_table_row(FILE *out, const struct table *table, size_t index, const char *margin)
{
	const struct table_row *row = &table->rows[index];
	size_t size = row->excess + 1, start = 0, end = 0;
	const char *cell = (const char *)&row->cells[table->columns.count];
	AUTOFREE char *line = NULL;

	for (size_t i = 0; i < table->columns.count; i++)
		size += table->widths[i] + GAP;
	line = memset(xmalloc(size), ' ', size);
	for (size_t i = 0; i < table->columns.count; i++) {
		size_t length = row->cells[i].length;
		size_t padding = table->widths[i] - row->cells[i].width;
		size_t at = start + (is_left_aligned(table, i) ? 0 : padding);

		if (length)
			end = (char *)mempcpy(line + at, cell, length) - line;
		start += length + padding + GAP;
		cell += length;
	}
	line[end] = '\n';
	fputs(margin, out);
	fwrite(line, 1, end + 1, out);
}
