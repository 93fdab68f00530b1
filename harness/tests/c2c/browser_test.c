#include "recordings.h"

#include "base/memory.h"
#include "support/scratch.h"

#include <criterion/criterion.h>
#include <poll.h>
#include <pty.h>
#include <string.h>
#include <sys/wait.h>

static pid_t open_browser(const char *type, int *terminal)
{
	char *program = build_path("linesman"), *input = scratch_path("perf.data");
	pid_t child =
		forkpty(terminal, NULL, NULL, &(struct winsize){ .ws_row = 30, .ws_col = 200 });

	if (child)
		return child;
	setenv("TERM", type, 1);
	execl(program, program, "c2c", "report", "-i", input, NULL);
	_exit(127);
}

/* Types @keys, and reads until @expected is drawn. Curses draws only what changes. */
static void expect_after(int terminal, const char *keys, const char *expected)
{
	static char screen[1 << 16];
	ssize_t length = 0, got = write(terminal, keys, strlen(keys)) + 1;

	for (screen[0] = '\0'; got > 0 && !strstr(screen, expected); screen[length] = '\0') {
		got = poll(&(struct pollfd){ .fd = terminal, .events = POLLIN }, 1, 60000);
		got = got > 0 ? read(terminal, screen + length, sizeof(screen) - 1 - length) : 0;
		length += MAX(got, 0);
	}
	assert_contains(screen, expected);
}

static void expect_exit(pid_t child)
{
	int status;

	cr_assert(waitpid(child, &status, 0) == child && status == 0);
}

Test(c2c_browser, lists_opens_and_sorts_the_lines)
{
	AUTOCLOSE int terminal = -1;
	pid_t child;

	write_counters_recording(VENDOR_SKYLAKE, "second");
	child = open_browser("vt100", &terminal);
	expect_after(terminal, "", "`stats.misses`");
	expect_after(terminal, "j\n", "75.00%");
	expect_after(terminal, "nnerw", "list}");
	expect_after(terminal, "i", "Operations");
	expect_after(terminal, " lh?", "sideways");
	expect_after(terminal, "qs", "dcacheline");
	expect_after(terminal, "qq", "");
	expect_exit(child);
}

Test(c2c_browser, a_terminal_that_cannot_be_driven_gets_the_plain_report)
{
	AUTOCLOSE int terminal = -1;
	pid_t child;

	write_inferred_recording(500, 8, LM_TICK_NO_ACCESS);
	child = open_browser("dumb", &terminal);
	expect_after(terminal, "", "Pareto");
	expect_exit(child);
}
