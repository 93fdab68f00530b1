/* The whole terminal, as rows of text. */
#ifndef LINESMAN_C2C_REPORT_TERMINAL_H
#define LINESMAN_C2C_REPORT_TERMINAL_H

#include <curses.h> /* for its keys and attributes only */

/* False where the terminal cannot place its cursor, or ncurses is not installed. */
bool terminal_open(void);
void terminal_close(void);

int terminal_rows(void);
int terminal_columns(void);

void terminal_clear(void);
/* Fills row @y with @filler, and puts @length bytes of @text at its start. */
void terminal_put(size_t y, char filler, const char *text, size_t length, attr_t attributes);

/* Shows what was put, and waits for a key. ERR when the terminal is gone. */
int terminal_key(void);

#endif
