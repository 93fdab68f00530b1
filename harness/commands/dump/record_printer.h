/* Each record on a line, as text or JSON. */
#ifndef LINESMAN_COMMANDS_DUMP_RECORD_PRINTER_H
#define LINESMAN_COMMANDS_DUMP_RECORD_PRINTER_H

#include <linesman/symbol.h>

#include <stdio.h>

/* Starts cleared, but for its first three members. */
struct record_printer {
	FILE *out;
	bool json;
	struct lm_resolver *resolver; /* names the addresses of samples; may be NULL */
	char *line;
	size_t line_size;
};

/* The sink fails once a write to @printer->out has. */
struct lm_sink record_printer_sink(struct record_printer *printer);
void record_printer_release(struct record_printer *printer);

#endif
