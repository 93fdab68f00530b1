/*
 * Names from recordings, suites and programs are arbitrary bytes. Each output format has one
 * function here that keeps them text. Control characters and invalid UTF-8 become \n, \t or \xNN.
 */
#ifndef LINESMAN_BASE_ESCAPE_H
#define LINESMAN_BASE_ESCAPE_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* One printable line. Free it with free(). */
char *escape_text(const char *bytes);

/* Terminals and KTAP: one printable line. */
void put_text(FILE *out, const char *bytes);
void put_text_sized(FILE *out, const char *bytes, size_t length);

/* XML and HTML, in text or in a quoted attribute. Line breaks stay line breaks. */
void put_markup(FILE *out, const char *bytes);

/* Markdown, in a table cell or within a line: no markup, links or mentions. */
void put_markdown(FILE *out, const char *bytes);

/* One CSV field, quoted if it holds @separator or a quote, and never a spreadsheet formula. */
void put_csv(FILE *out, const char *bytes, const char *separator);

/* One word of a command line that a shell reads back as exactly these bytes. */
void put_shell_word(FILE *out, const char *bytes);

/* A JSON string, or null for NULL. Only invalid UTF-8 is escaped: JSON can hold the rest. */
json_t *json_text(const char *bytes);
json_t *json_text_sized(const char *bytes, size_t length);

/* "0x7f00": a JSON number cannot hold every address. */
json_t *json_address(uint64_t address);

/* An integer where @value is one, and null where it is not finite. */
json_t *json_measure(double value);

/* Writes an indented document and a newline. */
void put_json(FILE *out, const json_t *document);

/* Writes a value on one line, for JSON lines. */
void put_json_line(FILE *out, const json_t *value);

#endif
