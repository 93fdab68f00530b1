#define NCURSES_NOMACROS
#include "commands/c2c_report/terminal.h"

#include <dlfcn.h>
#include <locale.h>

/* Linking it would add a fifteenth to the time of `stat -- true`, and to every other start. */
#define LIBRARY "libncursesw.so.6"

#define ESCAPE_DELAY_MS 50

/* clang-format off */
#define EACH_SYMBOL(DO)                                                                       \
	DO(cbreak) DO(curs_set) DO(delscreen) DO(endwin) DO(getmaxx) DO(getmaxy) DO(keypad)   \
	DO(newterm) DO(noecho) DO(set_escdelay) DO(stdscr) DO(tigetstr) DO(waddnstr)          \
	DO(wattrset) DO(werase) DO(wgetch) DO(whline) DO(wmove)
/* clang-format on */

#define DECLARE(symbol) __typeof__(symbol) *(symbol);

static struct {
	EACH_SYMBOL(DECLARE)
	SCREEN *screen;
	WINDOW *window;
} curses;

/* A static program cannot load libraries, so the bundle's is linked with this one. */
#define WEAKEN(symbol) extern __typeof__(symbol)(symbol) __attribute__((weak));
EACH_SYMBOL(WEAKEN)

#define BIND(symbol) &&(curses.symbol = library ? dlsym(library, #symbol) : (void *)&(symbol))

static bool load_library(void)
{
	void *library = newterm ? NULL : dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

	return true EACH_SYMBOL(BIND);
}

bool terminal_open(void)
{
	/* Only so that curses knows the terminal's encoding. Numbers keep the C locale. */
	setlocale(LC_CTYPE, "");
	curses.screen = load_library() ? curses.newterm(NULL, stdout, stdin) : NULL;
	if (!curses.screen)
		return false;
	if (!curses.tigetstr("cup")) {
		terminal_close();
		return false;
	}
	curses.window = *curses.stdscr;
	curses.cbreak();
	curses.noecho();
	curses.keypad(curses.window, TRUE);
	curses.set_escdelay(ESCAPE_DELAY_MS);
	curses.curs_set(0);
	return true;
}

void terminal_close(void)
{
	curses.endwin();
	curses.delscreen(curses.screen);
}

int terminal_rows(void)
{
	return curses.getmaxy(curses.window);
}

int terminal_columns(void)
{
	return curses.getmaxx(curses.window);
}

void terminal_clear(void)
{
	curses.werase(curses.window);
}

void terminal_put(size_t y, char filler, const char *text, size_t length, attr_t attributes)
{
	if (curses.wmove(curses.window, (int)y, 0) == ERR)
		return;
	curses.wattrset(curses.window, (int)attributes);
	curses.whline(curses.window, (unsigned char)filler | attributes, terminal_columns());
	curses.waddnstr(curses.window, text, (int)length);
}

int terminal_key(void)
{
	return curses.wgetch(curses.window);
}
