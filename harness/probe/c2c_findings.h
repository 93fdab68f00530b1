/* Turns c2c's findings into a check's metrics and notes, by kind of sharing. */
#ifndef LINESMAN_PROBE_C2C_FINDINGS_H
#define LINESMAN_PROBE_C2C_FINDINGS_H

#include "probe/probe.h"

#include <linesman/c2c.h>

/* Returns the share of the contention that is of unknown kind and that `allow` does not name. */
double report_findings(struct evaluation *evaluation, const struct lm_c2c *c2c);

#endif
