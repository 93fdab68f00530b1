/* Tables of counts as results/stat.schema.json has them. */
#ifndef LINESMAN_COMMANDS_STAT_JSON_H
#define LINESMAN_COMMANDS_STAT_JSON_H

#include "commands/stat/table.h"

#include <jansson.h>

/* The counts of the interval that ended @seconds after the start. */
json_t *stat_json_interval(const struct stat_table *table, double seconds);

/* @intervals is NULL, or an array of the above. */
json_t *stat_json_document(const struct stat_table *table, const char *subject, json_t *intervals);

#endif
