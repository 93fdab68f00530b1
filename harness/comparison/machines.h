/* What the machines behind result sets have in common, and what they do not. */
#ifndef LINESMAN_COMPARISON_MACHINES_H
#define LINESMAN_COMPARISON_MACHINES_H

#include "comparison/verdicts.h"

/* [{"key": "mitigations.spectre_v2", "values": [one for each set, null where absent]}] */
json_t *machine_differences(const struct result_table *table);

/* The distinct values of one difference: [{"value": ..., "text": ..., "inputs": [indexes]}] */
json_t *group_by_value(const json_t *difference);

/* For a fleet: a row for each fact in which a machine differs from most. */
json_t *odd_facts(const json_t *differences);

#endif
