/* What the machines behind result sets have in common, and what they do not. */
#ifndef LINESMAN_COMPARISON_MACHINES_H
#define LINESMAN_COMPARISON_MACHINES_H

#include "comparison/comparison.h"

/* [{"key": "mitigations.spectre_v2", "values": [one for each set, null where absent]}] */
json_t *machine_differences(const struct comparison *comparison);

/* Whether the sets seem to come from many machines at one time, not from one over time. */
bool looks_like_fleet(const struct comparison *comparison);

/* Each set's label, and where, when and how it was made. */
json_t *describe_inputs(const struct comparison *comparison);

#endif
