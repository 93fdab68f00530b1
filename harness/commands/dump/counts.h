/* How many records a recording has of each type, and samples of each event. */
#ifndef LINESMAN_COMMANDS_DUMP_COUNTS_H
#define LINESMAN_COMMANDS_DUMP_COUNTS_H

#include <linesman/record.h>

#include <stdio.h>

/* Reads all of @reader and prints the counts. Prints nothing if the reading fails. */
int put_record_counts(FILE *out, struct lm_reader *reader, bool json, struct lm_error *err);

#endif
