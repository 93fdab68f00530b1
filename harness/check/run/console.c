#include "check/run/console.h"

#include "base/escape.h"
#include "base/memory.h"
#include "check/write/writers.h"
#include "input/json_fields.h"

#include <string.h>

#define NAME_WIDTH_LIMIT 50
#define ERASE_LINE "\r\033[K"
/* A line that wrapped could not be erased. */
#define WRAPPING_OFF "\033[?7l"
#define WRAPPING_ON "\033[?7h"

struct console console_begin(enum console_style style, const json_t *results)
{
	const json_t *pending = json_object_get(results, "pending");
	struct console console = { .style = style, .planned = json_array_size(pending) };

	for (size_t i = 0; style == CONSOLE_LOG && i < console.planned; i++) {
		const json_t *entry = json_array_get(pending, i);
		size_t width =
			strlen(string_at(entry, "suite")) + 1 + strlen(string_at(entry, "name"));

		console.name_width = MAX(console.name_width, (int)MIN(width, NAME_WIDTH_LIMIT));
	}
	if (style == CONSOLE_KTAP)
		write_ktap_plan(stdout, results);
	else
		write_heading(stdout, results, "");
	fflush(stdout);
	return console;
}

void console_running(const struct console *console, const json_t *entry)
{
	if (console->style == CONSOLE_KTAP) {
		/* After a panic, this is the console's only word of which check it was. */
		fputs("# running ", stdout);
		put_text(stdout, string_at(entry, "name"));
		fputc('\n', stdout);
	} else if (console->style == CONSOLE_PROGRESS) {
		printf(ERASE_LINE WRAPPING_OFF "[%zu/%zu] ", console->finished.checks + 1,
		       console->planned);
		put_text(stdout, string_at(entry, "suite"));
		fputc('/', stdout);
		put_text(stdout, string_at(entry, "name"));
		fputs(WRAPPING_ON, stdout);
	}
	fflush(stdout);
}

void console_finished(struct console *console, const json_t *entry)
{
	enum status status = entry_status(entry);

	tally_add(&console->finished, entry);
	if (console->style == CONSOLE_KTAP) {
		write_ktap_result(stdout, entry, console->finished.checks);
	} else if (console->style == CONSOLE_LOG) {
		write_check_line(stdout, entry, console->name_width);
	} else {
		fputs(ERASE_LINE, stdout);
		if (status != STATUS_PASS && status != STATUS_SKIP)
			write_check_line(stdout, entry, 0);
	}
	fflush(stdout);
}

void console_end(const struct console *console, const json_t *results)
{
	if (console->style == CONSOLE_KTAP) {
		write_ktap_rest(stdout, results, console->finished.checks);
	} else {
		fputc('\n', stdout);
		write_summary(stdout, results, "");
	}
}
