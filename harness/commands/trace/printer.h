/* Chooses the tracepoints and fields that `linesman trace` prints, and prints their samples. */
#ifndef LINESMAN_COMMANDS_TRACE_PRINTER_H
#define LINESMAN_COMMANDS_TRACE_PRINTER_H

#include "cli/command.h"

#include <linesman/record.h>

struct trace_printer;

struct trace_choice {
	struct word_list events; /* globs, separated by commas; none for every tracepoint */
	struct word_list fields; /* names, likewise; none for each one's specific fields */
	bool json;
};

/* Fails if a glob matches no tracepoint of @recording, or if none of those has a field. */
int trace_printer_new(const struct lm_context *context, const struct lm_recording *recording,
		      const struct trace_choice *choice, FILE *out, struct trace_printer **printer,
		      struct lm_error *err);
void trace_printer_free(struct trace_printer *printer);

/* Fails once @out has an error. */
struct lm_sink trace_printer_sink(struct trace_printer *printer);

/* Warns of the records that were lost, and of samples that were too short for their fields. */
void trace_printer_warn(const struct trace_printer *printer);

/* Says nothing of 0. */
void warn_of_lost_records(uint64_t count);

#endif
