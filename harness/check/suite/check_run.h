/* Reads the keys of a check that say what to run. */
#ifndef LINESMAN_CHECK_SUITE_CHECK_RUN_H
#define LINESMAN_CHECK_SUITE_CHECK_RUN_H

#include "check/suite/layers.h"
#include "check/suite/suite.h"

/* Fills in @run for @check, whose suite and probe are known. Release it even if this fails. */
int check_run_read(const struct check *check, const struct layers *layers, struct check_run *run,
		   struct lm_error *err);
void check_run_release(struct check_run *run);

#endif
