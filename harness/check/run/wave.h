/* Runs the variants of one check at once, each on cores of its own. */
#ifndef LINESMAN_CHECK_RUN_WAVE_H
#define LINESMAN_CHECK_RUN_WAVE_H

#include "check/run/execution.h"

/* Carries out a step for each of the array @entries, and completes those. */
void execute_wave(const struct execution *execution, const struct step *steps, json_t *entries);

#endif
