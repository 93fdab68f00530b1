/*
 * The two passes over runs of hardware samples: see record/skim.h. Whether a sample matters is a
 * coin toss, so each pass first sifts a run without branching, and then takes what is left.
 */
#ifndef LM_C2C_SKIM_H
#define LM_C2C_SKIM_H

#include "c2c/passes/aggregate.h"

struct lm_skimmer lm_c2c_survey_skimmer(void);
struct lm_skimmer lm_c2c_count_skimmer(void);

#endif
