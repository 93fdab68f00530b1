/* What the tracepoint files share. */
#ifndef LM_EVENT_TRACEPOINT_H
#define LM_EVENT_TRACEPOINT_H

#include "language.h"
#include "record/packer.h"

#include <linesman/tracepoint.h>

DEFINE_AUTO(lm_tracefs);
DEFINE_AUTO(lm_tracepoint);

/* Appends the file events/@file to @contents. */
int lm_tracefs_read(const struct lm_tracefs *tracefs, const char *file, struct lm_packer *contents,
		    struct lm_error *err);

/* Appends @file of the folder of "SYSTEM:EVENT". */
int lm_tracefs_read_event(const struct lm_tracefs *tracefs, const char *name, const char *file,
			  struct lm_packer *contents, struct lm_error *err);

/* The text of a `format` file, and the machine that it describes. */
struct lm_tracepoint_format {
	const char *system;
	struct lm_bytes text;
	bool swap;
	unsigned int long_size;
};

int lm_tracepoint_parse(const struct lm_tracepoint_format *format,
			struct lm_tracepoint **tracepoint, struct lm_error *err);

#endif
