/* The sentences under a table of counts, which say what is missing or estimated, and why. */
#ifndef LINESMAN_COMMANDS_STAT_NOTES_H
#define LINESMAN_COMMANDS_STAT_NOTES_H

#include "commands/stat/table.h"

#include <stdio.h>

void stat_put_notes(FILE *out, const struct stat_table *table);

/* For the forms that have no notes: says on standard error if only user space was counted. */
void stat_mention_fallback(const struct stat_table *table);

#endif
