/* Tracepoint samples as lines of text or JSON. */
#ifndef LINESMAN_OUTPUT_TRACE_LINE_H
#define LINESMAN_OUTPUT_TRACE_LINE_H

#include <linesman/tracepoint.h>

#include <stdio.h>

/* What is printed of one tracepoint. */
struct trace_columns {
	const char *event;
	const struct lm_tracepoint_field **fields;
	size_t field_count;
};

/* @comm may be NULL. Returns false if the payload lacked a field, which is then null or "?". */
bool put_trace_line(FILE *out, bool json, const struct trace_columns *columns,
		    const struct lm_sample *sample, const char *comm);

#endif
