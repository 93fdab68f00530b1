/* What the memory events need to know of a source beyond the public header. */
#ifndef LM_SAMPLE_MEMORY_SOURCE_H
#define LM_SAMPLE_MEMORY_SOURCE_H

#include "language.h"

#include <linesman/sample.h>

DEFINE_AUTO(lm_memory_source);

/* The PMUs that provide @source: one for each kind of core. NULL past the last. */
struct lm_pmu *lm_memory_source_pmu(const struct lm_memory_source *source, size_t index);

bool lm_pmu_is_spe(struct lm_pmu *pmu);

#endif
