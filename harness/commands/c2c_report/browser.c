/* The terminal browser. Each page is text that the plain report's own functions wrote. */
#include "base/memory.h"
#include "commands/c2c_report/table.h"
#include "commands/c2c_report/terminal.h"

#include <string.h>

#define ESCAPE_KEY 27
#define SIDEWAYS_STEP 16
#define TABLE_HEAD_ROWS 3
#define PREVIEW_ROWS 9

DEFINE_AUTO(table);

enum view {
	VIEW_LINES,
	VIEW_DETAIL,
	VIEW_FINDINGS,
	VIEW_STATISTICS,
	VIEW_HELP
};

struct page {
	char *text;
	size_t length;
	char **rows;
	size_t row_count;
};

struct browser {
	struct report *report;
	enum view view;
	struct page page;
	size_t line; /* the selected one */
	size_t top; /* the first row shown of those that scroll */
	size_t left;
	size_t sort; /* a line column's index plus one; 0 is the report's own order */
	bool call_graphs;
};

static const char help[] =
	"Up, Down, j, k    move\n"
	"PgUp, PgDn, Space a page at a time\n"
	"Home, End         the first and the last\n"
	"Left, Right, h, l scroll sideways\n"
	"Enter, d          open the line: its offsets and call graphs\n"
	"s, S              sort the lines by the next column, or the one before\n"
	"e                 show or hide call graphs\n"
	"n                 nodes, with CPU counts and shares, with CPU lists\n"
	"r                 show or hide the accesses that only hit in a cache\n"
	"w                 show symbols whole, or cut\n"
	"f                 the findings, worst first\n"
	"i                 the verdict and the statistics\n"
	"q, Esc            back; from the list, quit\n";

static void page_release(struct page *page)
{
	free(page->text);
	free(page->rows);
	*page = (struct page){ 0 };
}

static FILE *page_begin(struct page *page)
{
	page_release(page);
	return xmemstream(&page->text, &page->length);
}

static void page_end(struct page *page, FILE *out)
{
	fclose(out);
	for (char *rest = page->text; rest && *rest;)
		*APPEND(page->rows, page->row_count) = strsep(&rest, "\n");
}

/* Takes @made over. */
static void write_table(FILE *out, const struct browser *browser, struct table *made)
{
	AUTO(table) *table = made;

	print_table_head(out, table, (const char *[]){ "", "", "" });
	for (size_t row = 0; row < table->row_count; row++) {
		const struct lm_c2c_access *access = table->rows[row].subject.access;

		print_table_row(out, table, row, "");
		if (access && browser->call_graphs)
			print_call_graph(out, access, &browser->report->style.call_graph, "   | ");
	}
}

static void write_page(struct browser *browser)
{
	const struct report *report = browser->report;
	FILE *out = page_begin(&browser->page);

	switch (browser->view) {
	case VIEW_LINES:
		write_table(out, browser, line_table_new(report));
		break;
	case VIEW_DETAIL:
		print_finding_of_line(out, report, browser->line);
		fputc('\n', out);
		write_table(out, browser, access_table_new(report, browser->line, 1));
		break;
	case VIEW_FINDINGS:
		print_verdict(out, report);
		print_findings(out, report);
		break;
	case VIEW_STATISTICS:
		print_verdict(out, report);
		print_statistics(out, report);
		break;
	case VIEW_HELP:
		fputs(help, out);
		break;
	}
	page_end(&browser->page, out);
}

static void open_view(struct browser *browser, enum view view)
{
	browser->view = view;
	browser->top = browser->left = 0;
	write_page(browser);
}

static const char *skip_characters(const char *text, size_t count)
{
	for (; *text && count; count--) {
		do
			text++;
		while ((*text & 0xc0) == 0x80);
	}
	return text;
}

static void draw_row(size_t y, const char *text, size_t left, attr_t attributes)
{
	const char *start = skip_characters(text, left);

	terminal_put(y, ' ', start, skip_characters(start, terminal_columns()) - start, attributes);
}

static size_t fixed_rows(const struct browser *browser)
{
	return browser->view == VIEW_LINES ? TABLE_HEAD_ROWS : 0;
}

/* The selected line's finding stands under the list, on a screen that has room for both. */
static size_t preview_rows(const struct browser *browser)
{
	return browser->view == VIEW_LINES && terminal_rows() >= 2 * PREVIEW_ROWS ? PREVIEW_ROWS
										  : 0;
}

static size_t scrolling_rows(const struct browser *browser)
{
	return MAX(terminal_rows() - 2 - (int)(fixed_rows(browser) + preview_rows(browser)), 1);
}

static void draw_preview(const struct browser *browser, size_t y)
{
	struct page page = { 0 };
	FILE *out = page_begin(&page);

	print_finding_of_line(out, browser->report, browser->line);
	page_end(&page, out);
	terminal_put(y, '-', "", 0, A_NORMAL);
	for (size_t i = 0; i < MIN(page.row_count, PREVIEW_ROWS - 1); i++)
		draw_row(y + 1 + i, page.rows[i], browser->left, i ? A_NORMAL : A_BOLD);
	page_release(&page);
}

static const struct column *sort_key(const struct browser *browser)
{
	return browser->sort ? browser->report->line_columns.columns[browser->sort - 1] : NULL;
}

static void draw(const struct browser *browser)
{
	const struct report *report = browser->report;
	const struct page *page = &browser->page;
	size_t fixed = fixed_rows(browser), room = scrolling_rows(browser);
	AUTOFREE char *title = xasprintf(
		" linesman c2c: %zu line%s, %s%s evidence, sorted by %s", report->line_count,
		report->line_count == 1 ? "" : "s", report->totals->generated ? "generated " : "",
		lm_c2c_evidence_name(report->totals->evidence),
		browser->sort ? sort_key(browser)->name : report->style.sort ?: "cost");

	terminal_clear();
	draw_row(0, title, 0, A_REVERSE);
	for (size_t i = 0; i < fixed; i++)
		draw_row(1 + i, page->rows[i], browser->left, A_BOLD);
	for (size_t i = 0; i < room && fixed + browser->top + i < page->row_count; i++) {
		bool selected = fixed && browser->top + i == browser->line;

		draw_row(1 + fixed + i, page->rows[fixed + browser->top + i], browser->left,
			 selected ? A_REVERSE : A_NORMAL);
	}
	if (preview_rows(browser))
		draw_preview(browser, 1 + fixed + room);
	draw_row(terminal_rows() - 1,
		 fixed ? " Enter open   s sort   f findings   i statistics   ? keys   q quit"
		       : " e call graphs   n nodes   r readers   ? keys   q back",
		 0, A_REVERSE);
}

/* Moves the selection in the list, and the page anywhere else. */
static void move_by(struct browser *browser, long rows)
{
	size_t room = scrolling_rows(browser), count = browser->page.row_count;

	if (browser->view != VIEW_LINES) {
		browser->top = MAX(MIN((long)browser->top + rows, (long)count - (long)room), 0);
		return;
	}
	browser->line =
		MAX(MIN((long)browser->line + rows, (long)browser->report->line_count - 1), 0);
	browser->top = MIN(browser->top, browser->line);
	if (browser->line >= browser->top + room)
		browser->top = browser->line - room + 1;
}

static void change_sort(struct browser *browser, int step)
{
	size_t choices = browser->report->line_columns.count + 1;

	do
		browser->sort = (browser->sort + choices + step) % choices;
	while (browser->sort && !strcmp(sort_key(browser)->name, "cl_idx"));
	report_sort(browser->report, sort_key(browser));
	browser->line = 0;
	open_view(browser, VIEW_LINES);
}

static bool navigate(struct browser *browser, int key)
{
	long page = scrolling_rows(browser), all = browser->page.row_count;

	if (key == KEY_UP || key == 'k' || key == KEY_DOWN || key == 'j')
		move_by(browser, key == KEY_UP || key == 'k' ? -1 : 1);
	else if (key == KEY_PPAGE || key == KEY_NPAGE || key == ' ')
		move_by(browser, key == KEY_PPAGE ? -page : page);
	else if (key == KEY_HOME || key == KEY_END)
		move_by(browser, key == KEY_HOME ? -all : all);
	else if (key == KEY_LEFT || key == 'h')
		browser->left -= MIN(browser->left, SIDEWAYS_STEP);
	else if (key == KEY_RIGHT || key == 'l')
		browser->left += SIDEWAYS_STEP;
	else
		return false;
	return true;
}

/* Returns false to quit. */
static bool obey(struct browser *browser, int key)
{
	struct report_style *style = &browser->report->style;

	switch (key) {
	case 'q':
	case ESCAPE_KEY:
		if (browser->view == VIEW_LINES)
			return false;
		open_view(browser, VIEW_LINES);
		return true;
	case '\n':
	case KEY_ENTER:
	case 'd':
		open_view(browser, VIEW_DETAIL);
		return true;
	case 'f':
		open_view(browser, VIEW_FINDINGS);
		return true;
	case 'i':
	case '?':
		open_view(browser, key == 'i' ? VIEW_STATISTICS : VIEW_HELP);
		return true;
	case 's':
	case 'S':
		change_sort(browser, key == 's' ? 1 : -1);
		return true;
	case 'e':
		browser->call_graphs = !browser->call_graphs;
		break;
	case 'n':
		style->node_detail = (style->node_detail + 1) % (NODES_WITH_CPUS + 1);
		break;
	case 'r':
		style->all_accesses = !style->all_accesses;
		break;
	case 'w':
		style->full_symbols = !style->full_symbols;
		break;
	default:
		return key != ERR; /* the terminal is gone */
	}
	write_page(browser);
	return true;
}

bool browse_report(struct report *report)
{
	struct browser browser = { .report = report, .call_graphs = true };
	int key;

	if (!terminal_open())
		return false;
	open_view(&browser, VIEW_LINES);
	do {
		move_by(&browser, 0);
		draw(&browser);
		key = terminal_key();
	} while (navigate(&browser, key) || obey(&browser, key));
	page_release(&browser.page);
	terminal_close();
	return true;
}
