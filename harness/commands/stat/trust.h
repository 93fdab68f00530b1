/* Which counts cannot be believed, and what that means for the exit status. */
#ifndef LINESMAN_COMMANDS_STAT_TRUST_H
#define LINESMAN_COMMANDS_STAT_TRUST_H

#include "commands/stat/table.h"

/* "dead", "detached" or "forbidden"; NULL for none. */
const char *stat_fault_name(enum stat_fault fault);
/* "CAUSE; REMEDY", likewise. */
const char *stat_fault_reason(enum stat_fault fault);

enum stat_fault stat_fault_of(const struct stat_source *source, const struct lm_count *count);

/* Leaves out of a recording what its reader could not know to be wrong. */
void stat_discard_faulty(const struct stat_source *source);

/* These give EXIT_NOT_MEASURED, after a message, if a row is dead; if no row has a count. */
int stat_judge_dead(const struct stat_table *table);
int stat_judge_empty(const struct stat_table *table);

#endif
