/* A recording's events, and the machine that it comes from. */
#ifndef LINESMAN_COMMANDS_DUMP_HEADER_H
#define LINESMAN_COMMANDS_DUMP_HEADER_H

#include <linesman/record.h>

#include <stdio.h>

/* The text is the JSON document, flattened. */
void put_recording(FILE *out, const struct lm_recording *recording, bool json);

#endif
